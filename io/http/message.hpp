// Requests and replies as plain data, and the small grammars of their parts.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kernels/error.hpp"

namespace millrace::http {

using Fields = std::vector<std::pair<std::string, std::string>>;

// An error that knows its status.
class Refusal : public Error {
 public:
  Refusal(unsigned status, const std::string& message, std::string help = {})
      : Error(message, std::move(help)), status_(status) {}
  [[nodiscard]] unsigned status() const { return status_; }

 private:
  unsigned status_;
};

struct Request {
  std::string method;  // GET stands for HEAD too.
  std::string path;    // These two are still percent-encoded.
  std::string query;
  Fields headers;  // With names in lower case.
  std::string body;
  bool wants_websocket = false;

  [[nodiscard]] std::string_view header(std::string_view name) const;  // Empty if there is none.
  [[nodiscard]] std::string content_type() const;                      // In lower case, without parameters.
};

// A body without end, which leaves as Server-Sent Events or over a WebSocket.
class Subscription {
 public:
  struct Item {
    enum class Kind : std::uint8_t { message, gap, end };
    Kind kind = Kind::message;
    std::uint64_t number = 0;  // A message's id, or how many a gap has.
    std::shared_ptr<const std::string> text;
  };

  virtual ~Subscription() = default;

  // Any thread may call `wake` while this lives, once take() may have more. It must not wait.
  virtual void start(std::function<void()> wake) = 0;

  // A bounded batch of what there is now.
  virtual std::vector<Item> take() = 0;
};

struct Response {
  unsigned status = 200;
  std::string type;
  std::string body;
  Fields headers;
  std::unique_ptr<Subscription> subscription;  // In place of a body.
};

std::string_view reason_of(unsigned status);

// These two throw a Refusal unless the result is UTF-8.
std::string percent_decoded(std::string_view text);
Fields form_fields(std::string_view text);

// The offer that an Accept header likes best, and of equals the first. Nothing if it takes none.
std::optional<std::size_t> best_offer(std::string_view accept, std::span<const std::string_view> offers);

}  // namespace millrace::http
