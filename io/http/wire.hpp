// One client's socket, with or without TLS, and the loop that its thread runs while it waits.
#pragma once

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/beast/core/role.hpp>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "io/http/tls.hpp"

namespace millrace::http {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

// The client has gone, or has been too slow.
struct HungUp : std::exception {};

// It is the one type of stream that Beast is compiled for. Only wake() and ask_to_leave() are for other threads.
class Wire {
 public:
  using Clock = std::chrono::steady_clock;
  using Done = std::function<void(ErrorCode, std::size_t)>;
  using executor_type = asio::io_context::executor_type;

  explicit Wire(Clock::duration timeout) : timeout_(timeout) {}
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  ~Wire() = default;

  asio::ip::tcp::socket& socket() { return socket_; }
  void start_tls(const TlsContext& context);

  void wake();
  void ask_to_leave();
  [[nodiscard]] bool is_leaving() const { return is_leaving_; }

  // Whether wake() has been called since the last time that this was.
  bool take_wake() { return is_woken_.exchange(false); }

  [[nodiscard]] Clock::time_point deadline() const { return Clock::now() + timeout_; }

  // Runs the loop. Returns false at the deadline, which is at most a second after ask_to_leave().
  bool run_until(const std::function<bool()>& holds, Clock::time_point deadline);

  // Starts an operation and waits for its end. Throws HungUp if it fails or is late.
  std::size_t complete(const std::function<void(Done)>& start, Clock::time_point deadline);

  // While it is idle, ask_to_leave() gives it no time at all.
  void set_idle(bool is_idle) { is_idle_ = is_idle; }

  std::size_t read_some(asio::mutable_buffer into, Clock::time_point deadline);
  void write(std::string_view bytes);

  // Tells a client over TLS that nothing was cut off, if its socket has room for that.
  void say_goodbye();

  // Lets the client read the last reply, which closing with unread input would destroy.
  void linger();

  // Ends every operation, and calls their handlers.
  void close() noexcept;

  // The rest is what Beast asks of a stream.
  executor_type get_executor() { return loop_.get_executor(); }

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    asio::mutable_buffer first;
    for (auto each = asio::buffer_sequence_begin(buffers);
         first.size() == 0 && each != asio::buffer_sequence_end(buffers); ++each)
      first = *each;
    start_read(first, copyable(std::forward<Handler>(handler)));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    gathered_.resize(std::min(asio::buffer_size(buffers), piece_bytes));
    asio::buffer_copy(asio::buffer(gathered_), buffers);
    start_write(asio::buffer(gathered_), copyable(std::forward<Handler>(handler)));
  }

  template <class Handler>
  friend void async_teardown(boost::beast::role_type /*role*/, Wire& wire, Handler&& handler) {
    wire.say_goodbye();
    asio::post(wire.loop_, [done = std::forward<Handler>(handler)]() mutable { done(ErrorCode()); });
  }
  friend void beast_close_socket(Wire& wire) {
    ErrorCode ignored;
    wire.socket_.close(ignored);  // NOLINT(bugprone-unused-return-value): it is the same code again.
  }

  static constexpr std::size_t piece_bytes = std::size_t{64} << 10U;

 private:
  template <class Handler>
  static Done copyable(Handler&& handler) {
    return [own = std::make_shared<std::decay_t<Handler>>(std::forward<Handler>(handler))](
               ErrorCode error, std::size_t bytes) { (*own)(error, bytes); };
  }

  void start_read(asio::mutable_buffer into, Done done);
  void start_write(asio::const_buffer bytes, Done done);
  void start_tls_step(std::function<TlsSession::Step()> attempt, Done done);

  Clock::duration timeout_;
  asio::io_context loop_{1};
  asio::executor_work_guard<executor_type> waits_for_wakes_{loop_.get_executor()};
  asio::ip::tcp::socket socket_{loop_};
  std::optional<TlsSession> tls_;
  std::string gathered_;
  std::atomic<bool> is_woken_ = false;
  std::atomic<bool> is_leaving_ = false;
  bool is_idle_ = false;
  std::optional<Clock::time_point> leaves_at_;
};

}  // namespace millrace::http
