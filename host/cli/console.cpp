#include "host/cli/console.hpp"

#include <unistd.h>

#include <cstdio>
#include <utility>

namespace millrace {
namespace {

constexpr std::chrono::milliseconds progress_interval{200};
constexpr const char* clear_line = "\r\033[K";

// There is nowhere to report that standard error cannot be written.
void put(const std::string& text) { static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr)); }

}  // namespace

Console::Console()
    : is_terminal_(isatty(STDERR_FILENO) == 1), next_progress_(std::chrono::steady_clock::now() + progress_interval) {}

void Console::progress(const std::function<std::string()>& describe) {
  if (!is_terminal_) return;
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now < next_progress_) return;
  next_progress_ = now + progress_interval;
  progress_shown_ = true;
  put(clear_line + printable(describe().substr(0, 78)));
}

void Console::print(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  put((std::exchange(progress_shown_, false) ? clear_line : "") + text);
}

}  // namespace millrace
