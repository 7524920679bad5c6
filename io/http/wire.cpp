#include "io/http/wire.hpp"

#include <array>

namespace millrace::http {
namespace {

constexpr std::chrono::seconds parting_time{1};

}  // namespace

void Wire::start_tls(asio::ssl::context& context) {
  tls_.emplace(socket_, context);
  complete(
      [&](Done done) {
        tls_->async_handshake(asio::ssl::stream_base::server,
                              [done = std::move(done)](ErrorCode error) { done(error, 0); });
      },
      deadline());
}

void Wire::wake() {
  if (!is_woken_.exchange(true)) asio::post(loop_, [] {});
}

void Wire::ask_to_leave() {
  is_leaving_ = true;
  asio::post(loop_, [] {});
}

bool Wire::run_until(const std::function<bool()>& holds, Clock::time_point deadline) {
  while (!holds()) {
    if (is_leaving_ && is_idle_) return false;
    if (is_leaving_ && !leaves_at_) leaves_at_ = Clock::now() + parting_time;
    if (loop_.run_one_until(std::min(deadline, leaves_at_.value_or(deadline))) == 0) return false;
  }
  return true;
}

std::size_t Wire::complete(const std::function<void(Done)>& start, Clock::time_point deadline) {
  const auto outcome = std::make_shared<std::optional<std::pair<ErrorCode, std::size_t>>>();
  start([outcome](ErrorCode error, std::size_t bytes) { outcome->emplace(error, bytes); });
  if (run_until([&] { return outcome->has_value(); }, deadline) && !(*outcome)->first) return (*outcome)->second;
  close();
  throw HungUp();
}

std::size_t Wire::read_some(asio::mutable_buffer into, Clock::time_point deadline) {
  return complete([&](Done done) { start_read(into, std::move(done)); }, deadline);
}

void Wire::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const Clock::time_point limit = deadline();
    std::string_view piece = bytes.substr(0, piece_bytes);
    bytes.remove_prefix(piece.size());
    while (!piece.empty())
      piece.remove_prefix(complete([&](Done done) { start_write(asio::buffer(piece), std::move(done)); }, limit));
  }
}

void Wire::linger() {
  const Clock::time_point limit = Clock::now() + parting_time;
  if (tls_) {
    complete([&](Done done) { tls_->async_shutdown([done = std::move(done)](ErrorCode /*any*/) { done({}, 0); }); },
             limit);
    tls_.reset();
  }
  ::shutdown(socket_.native_handle(), SHUT_WR);
  for (std::array<char, 4096> unread{}; Clock::now() < limit;) read_some(asio::buffer(unread), limit);
}

void Wire::close() noexcept {
  beast_close_socket(*this);
  try {
    loop_.poll();
  } catch (...) {  // NOLINT(bugprone-empty-catch): only a lack of memory can, and the loop does not run again.
  }
}

void Wire::start_read(asio::mutable_buffer into, Done done) {
  tls_ ? tls_->async_read_some(into, std::move(done)) : socket_.async_read_some(into, std::move(done));
}

void Wire::start_write(asio::const_buffer bytes, Done done) {
  tls_ ? tls_->async_write_some(bytes, std::move(done)) : socket_.async_write_some(bytes, std::move(done));
}

}  // namespace millrace::http
