// Reads a block of N-Quads or N-Triples lines, and checks all of each.
//
// A line that is already in the canonical spelling is only scanned, and its terms are handed on where they lie.
// Any other line, valid or not, goes to LineParser.
#pragma once

#include <cstdint>
#include <string_view>

#include "io/read/chunk_builder.hpp"

namespace millrace {

enum class InstructionSet : std::uint8_t { portable, avx2 };

// The best that this processor has, unless the environment has MILLRACE_SIMD=portable.
InstructionSet chosen_instruction_set();
std::string_view name_of(InstructionSet instructions);

struct BlockOptions {
  bool allow_graph = true;
  bool stop_at_fault = true;
  InstructionSet instructions = chosen_instruction_set();
};

struct BlockSummary {
  std::uint64_t lines = 0;
  bool faulty = false;
};

// `text` is empty or ends with a line feed, and text_padding readable bytes follow it. Lines count from 1.
BlockSummary read_block(std::string_view text, const BlockOptions& options, ChunkBuilder& builder);

}  // namespace millrace
