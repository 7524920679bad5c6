// The latest events that were left out, for people to look at. Any thread may call it.
#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "io/timestamp.hpp"
#include "kernels/error.hpp"

namespace millrace::serve {

class RejectLog {
 public:
  struct Reject {
    bool is_late = false;
    std::string stream;  // Either may be empty.
    std::string query;
    std::uint64_t id = 0;
    Timestamp at{};
    std::string reason;
    std::string text;
  };

  void add(Reject reject, const Error& reason, std::string_view text) {
    reject.at = std::chrono::system_clock::now();
    reject.reason = std::string_view(reason.what()).substr(0, most_bytes);
    if (reason.place().line > 0 && !reject.is_late)
      reject.reason.insert(0, "line " + std::to_string(reason.place().line) + ": ");
    reject.text = text.substr(0, most_bytes);
    const std::scoped_lock lock(mutex_);
    reject.id = ++last_id_;
    latest_.push_back(std::move(reject));
    if (latest_.size() > most_rejects) latest_.pop_front();
  }

  [[nodiscard]] std::vector<Reject> latest() const {
    const std::scoped_lock lock(mutex_);
    return {latest_.begin(), latest_.end()};
  }

 private:
  static constexpr std::size_t most_rejects = 200;
  static constexpr std::size_t most_bytes = 2000;

  mutable std::mutex mutex_;
  std::deque<Reject> latest_;
  std::uint64_t last_id_ = 0;
};

}  // namespace millrace::serve
