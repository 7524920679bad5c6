#include "io/http/conversation.hpp"

#include <fmt/format.h>

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/websocket/rfc6455.hpp>

#include "io/http/push.hpp"
#include "io/text/unicode.hpp"

namespace millrace::http {
namespace {

namespace beast = boost::beast;

constexpr std::uint32_t most_head_bytes = 60U << 10U;

Request head_of(const RawRequest& raw) {
  Request head{.method = raw.method() == beast::http::verb::head ? "GET" : std::string(raw.method_string()),
               .wants_websocket = beast::websocket::is_upgrade(raw)};
  const std::string target(raw.target());
  if (!target.starts_with('/')) throw Refusal(400, "the target of the request is not a path");
  head.path = target.substr(0, target.find('?'));
  head.query = target.substr(std::min(target.size(), head.path.size() + 1));
  for (const auto& field : raw)
    head.headers.emplace_back(ascii_lowered(std::string(field.name_string())), field.value());
  return head;
}

class RoundTrip {
 public:
  RoundTrip(Wire& wire, beast::flat_buffer& unread, const ServerOptions& options, Budget& bodies)
      : wire_(wire), unread_(unread), options_(options), bodies_(bodies) {
    parser_.header_limit(most_head_bytes);
    parser_.body_limit(options.most_body_bytes);
  }
  ~RoundTrip() { bodies_.give_back(charged_); }
  RoundTrip(const RoundTrip&) = delete;
  RoundTrip& operator=(const RoundTrip&) = delete;

  // Returns whether another may follow.
  bool run(Handler& handler) {
    Response response;
    try {
      const Wire::Clock::time_point deadline = wire_.deadline();
      while (!parser_.is_header_done()) parse_some(deadline);
      Request request = head_of(parser_.get());
      handler.admit(request);
      request.body = read_body(request);
      response = handler.answer(request);
    } catch (const HungUp&) {
      throw;
    } catch (...) {
      response = handler.explain_failure();
    }
    bodies_.give_back(std::exchange(charged_, 0));
    return reply(response);
  }

 private:
  bool reply(Response& response) {
    const RawRequest& raw = parser_.get();
    const bool is_head = raw.method() == beast::http::verb::head;
    if (response.subscription && beast::websocket::is_upgrade(raw)) {
      push_frames(wire_, raw, *response.subscription);
      return false;
    }
    const bool keeps_alive = parser_.is_done() && parser_.keep_alive() && !response.subscription && !wire_.is_leaving();
    const bool in_chunks = response.subscription && raw.version() >= 11;
    const std::string text = text_of(response, keeps_alive, in_chunks);
    wire_.write(std::string_view(text).substr(0, text.size() - (is_head ? response.body.size() : 0)));
    if (response.subscription && !is_head) {
      push_events(wire_, *response.subscription, in_chunks);
    } else if (!keeps_alive) {
      wire_.linger();
    }
    return keeps_alive;
  }

  std::string read_body(const Request& head) {
    if (parser_.is_done()) return {};
    if (const std::string coding = ascii_lowered(head.header("content-encoding"));
        !coding.empty() && coding != "identity")
      throw Refusal(415, "the body is compressed", "send it as it is");
    charge(parser_.content_length().value_or(0));
    if (ascii_lowered(head.header("expect")) == "100-continue") wire_.write("HTTP/1.1 100 Continue\r\n\r\n");
    std::string& body = parser_.get().body();
    while (!parser_.is_done()) {
      const Wire::Clock::time_point deadline = wire_.deadline();
      for (const std::size_t goal = body.size() + Wire::piece_bytes; !parser_.is_done() && body.size() < goal;)
        parse_some(deadline);
      charge(body.size());
    }
    return std::move(body);
  }

  // Small bodies are bounded by the number of connections, so large ones cannot crowd them out.
  void charge(std::uint64_t bytes) {
    if (bytes <= std::max<std::uint64_t>(charged_, Wire::piece_bytes * 4)) return;
    if (!bodies_.try_take(bytes - charged_)) throw Refusal(429, "too many large bodies are on their way at once");
    charged_ = bytes;
  }

  void parse_some(Wire::Clock::time_point deadline) {
    if (needs_more_ || unread_.size() == 0) {
      if (unread_.size() > most_head_bytes) throw Refusal(400, "the request is not HTTP: a line has no end");
      wire_.set_idle(!parser_.got_some());
      unread_.commit(wire_.read_some(unread_.prepare(Wire::piece_bytes), deadline));
      wire_.set_idle(false);
    }
    ErrorCode error;
    unread_.consume(parser_.put(unread_.data(), error));
    needs_more_ = error == beast::http::error::need_more;
    if (error == beast::http::error::header_limit)
      throw Refusal(431, "the head of the request has more than " + describe_bytes(most_head_bytes));
    if (error == beast::http::error::body_limit) {
      throw Refusal(413, "the body has more than the limit of " + describe_bytes(options_.most_body_bytes),
                    "send it in parts, or raise the limit with --max-message");
    }
    if (error && !needs_more_) throw Refusal(400, "the request is not HTTP: " + error.message());
  }

  Wire& wire_;
  beast::flat_buffer& unread_;
  const ServerOptions& options_;
  Budget& bodies_;
  beast::http::request_parser<beast::http::string_body> parser_;
  std::uint64_t charged_ = 0;
  bool needs_more_ = false;
};

}  // namespace

void converse(Wire& wire, Handler& handler, const ServerOptions& options, Budget& bodies) {
  beast::flat_buffer unread;
  while (RoundTrip(wire, unread, options, bodies).run(handler)) {
  }
}

std::string text_of(const Response& response, bool keeps_alive, bool in_chunks) {
  std::string text = fmt::format("HTTP/1.1 {} {}\r\nConnection: {}\r\n", response.status, reason_of(response.status),
                                 keeps_alive ? "keep-alive" : "close");
  if (!response.type.empty()) text += fmt::format("Content-Type: {}\r\n", response.type);
  if (in_chunks) text += "Transfer-Encoding: chunked\r\n";
  if (!response.subscription && response.status != 204)
    text += fmt::format("Content-Length: {}\r\n", response.body.size());
  for (const auto& [name, value] : response.headers) text += fmt::format("{}: {}\r\n", name, value);
  return text.append("\r\n").append(response.body);
}

}  // namespace millrace::http
