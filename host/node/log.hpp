// What a node has to say besides its results. Any thread may call it; the command line decides how it is shown.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kernels/error.hpp"

namespace millrace {

struct Progress {
  std::string_view source;
  std::optional<double> share;  // Of the source that has been read, if that is known.
  std::uint64_t count = 0;
  std::string_view unit;
};

class Log {
 public:
  virtual ~Log() = default;
  virtual void warn(const Error& warning) = 0;
  virtual void note(const std::string& news) = 0;
  virtual void show(const std::string& lines) = 0;

  // Notes that mean more, or nothing, where a run is a part of another program.
  virtual void note_files(const std::string& news) { note(news); }  // Where its state or its rejects are kept.
  virtual void note_loss(const std::string& news) { note(news); }   // What a stop has discarded.

  // Each report replaces the last one.
  virtual void progress(const Progress& progress) = 0;
  virtual void end_progress() = 0;
};

}  // namespace millrace
