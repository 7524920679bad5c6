// Successive evaluations and the events that they hold: all that an engine needs, so any engine may take it.
#pragma once

#include <cstdint>
#include <vector>

#include "io/read/chunk.hpp"

namespace millrace {

struct Evaluation {
  Timestamp time{};
  std::uint64_t repeat = 0;  // How many earlier ones had the same time.
};

struct WindowBatch {
  // A section of an event, in the evaluations [first, last).
  struct Member {
    const Chunk* chunk = nullptr;
    const Section* section = nullptr;
    std::uint32_t first = 0;
    std::uint32_t last = 0;
  };

  std::vector<Evaluation> evaluations;  // None has an empty window.
  std::vector<Member> members;          // In order of `first`.
  std::vector<ChunkPtr> chunks;         // Keeps the members alive.
  std::uint64_t overlap = 1;            // The most evaluations that one event can be in.
};

}  // namespace millrace
