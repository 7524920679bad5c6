// The log on standard error, with a progress line if that is a terminal.
#pragma once

#include <chrono>
#include <mutex>

#include "host/node/log.hpp"

namespace millrace {

class Console final : public Log {
 public:
  Console();

  void error(const Error& error) { print(render(error)); }
  void warn(const Error& warning) override { print(render(warning, "warning")); }
  void note(const std::string& news) override { print("millrace: " + printable(news) + '\n'); }
  void progress(const std::function<std::string()>& describe) override;
  void end_progress() override { print({}); }

 private:
  void print(const std::string& text);

  bool is_terminal_;
  std::mutex mutex_;
  bool progress_shown_ = false;
  std::chrono::steady_clock::time_point next_progress_;
};

}  // namespace millrace
