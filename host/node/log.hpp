// What a node has to say besides its results. Any thread may call it; the command line decides how it is shown.
#pragma once

#include <functional>
#include <string>

#include "kernels/error.hpp"

namespace millrace {

class Log {
 public:
  virtual ~Log() = default;
  virtual void warn(const Error& warning) = 0;
  virtual void note(const std::string& news) = 0;

  // A line that the next one replaces. `describe` is called only if it is to be shown.
  virtual void progress(const std::function<std::string()>& describe) = 0;
  virtual void end_progress() = 0;
};

}  // namespace millrace
