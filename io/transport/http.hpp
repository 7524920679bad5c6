// HTTP and HTTPS requests. Only the URL that is given is contacted: there is no proxy, and redirects are not followed.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

// In a form that can be compared and shown, which has no user, password or fragment. Nothing unless it is HTTP(S).
std::optional<std::string> bare_http_url(const std::string& url);

struct HttpReply {
  enum class Outcome : std::uint8_t { whole, too_large, broken };
  Outcome outcome = Outcome::whole;
  std::string trouble;  // Why it is broken.
  long status = 0;
  std::set<std::string> header_names;  // In lower case.
  std::string redirect;                // An absolute URL.
  std::chrono::seconds retry_after{0};
  std::string body;  // Decompressed.
};

// Keeps its connections open between requests. One thread at a time may use it.
class HttpClient {
 public:
  HttpClient(std::string_view accepted_type, std::chrono::nanoseconds timeout, std::size_t most_body_bytes);
  ~HttpClient();
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;

  // Posts a form with one field.
  HttpReply post(const std::string& url, std::string_view field, std::string_view value);

  // Each of `headers` is "Name: value". If one of them or `type` has a control character, the request is broken.
  HttpReply post_body(const std::string& url, std::string_view type, std::string_view body,
                      const std::vector<std::string>& headers);

  // Any thread may call it. The running request, and every later one, is broken at once.
  void cancel();

 private:
  struct Handles;

  std::atomic<bool> is_cancelled_ = false;
  std::unique_ptr<Handles> handles_;
  std::size_t most_body_bytes_;
};

}  // namespace millrace
