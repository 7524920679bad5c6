// Posts a query's results to a URL, in order, and each until it has been taken.
#pragma once

#include <thread>

#include "host/serve/query.hpp"
#include "io/state/bell.hpp"
#include "io/state/state_folder.hpp"
#include "io/transport/http.hpp"

namespace millrace::serve {

// The URL as it will be asked, if it lies at or below one of `allowed`. Otherwise it throws a Refusal.
std::string allowed_url(const std::string& url, const std::vector<std::string>& allowed);

class Observer {
 public:
  struct Status {
    std::string url;
    std::uint64_t delivered = 0;
    std::uint64_t missed = 0;
    std::string error;
  };

  // It goes on from where the folder says, if it is given one that says so, and else from the next result.
  Observer(std::string url, const Query& query, const std::filesystem::path& folder);
  ~Observer();
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;

  void start();
  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] Status status() const;

 private:
  void run();
  bool deliver(const Channel::Entry& entry);
  void save();
  void set_error(std::string error);

  std::string url_;
  std::string query_name_;
  std::string_view type_;
  std::optional<StateFolder> folder_;
  Bell news_;
  Bell stopping_;
  std::atomic<bool> is_stopping_ = false;
  Channel::Reader reader_;
  std::uint64_t saved_ = 0;
  HttpClient client_;
  mutable std::mutex mutex_;
  std::string error_;
  std::jthread thread_;
};

}  // namespace millrace::serve
