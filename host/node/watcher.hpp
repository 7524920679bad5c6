// What a run tells the program around it while it goes on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/timestamp.hpp"
#include "kernels/error.hpp"

namespace millrace {

// Counts are since this process began the run.
struct RunStatus {
  struct Input {
    std::uint64_t events = 0;
    std::uint64_t late = 0;
    std::uint64_t rejected = 0;
    std::optional<Timestamp> reached;
  };
  struct Query {
    std::uint64_t evaluations = 0;
    std::uint64_t results = 0;
    std::optional<Timestamp> watermark;
  };

  std::vector<Input> inputs;  // These two are numbered as in the Wiring.
  std::vector<Query> queries;
  std::uint64_t held_bytes = 0;
};

// It is called by one thread at a time, while the others of the run wait, so it must be quick.
class Watcher {
 public:
  virtual ~Watcher() = default;

  // About ten times a second while there is work, before each rest(), and at the end.
  // The first call shows that the KB is loaded.
  virtual void observe(const RunStatus& /*status*/) {}

  // All that the run has taken from its inputs has had its effect, and its results have been sent.
  virtual void rest() {}

  // `statements` are the event's, as N-Quads.
  virtual void leave_out(const Error& /*reason*/, bool /*is_late*/, std::string_view /*statements*/) {}
};

}  // namespace millrace
