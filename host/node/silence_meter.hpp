// For how long an input has had nothing to say.
#pragma once

#include <optional>

#include "host/exec/stats.hpp"
#include "io/timestamp.hpp"

namespace millrace {

class SilenceMeter {
 public:
  void pause() { is_paused_ = true; }
  void resume() { is_paused_ = false; }

  void hear() {
    since_.reset();
    length_ = {};
  }

  void tick(Clock::time_point now) {
    if (!is_paused_) return;
    if (!since_) since_ = now;
    length_ = now - *since_;
  }

  [[nodiscard]] bool is_paused() const { return is_paused_; }

  // As of the last tick. Zero unless it is paused.
  [[nodiscard]] Duration length() const { return is_paused_ ? length_ : Duration(0); }

 private:
  bool is_paused_ = false;
  std::optional<Clock::time_point> since_;
  Duration length_{0};
};

}  // namespace millrace
