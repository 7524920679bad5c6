#include "io/http/wire.hpp"

#include <array>

namespace millrace::http {
namespace {

constexpr std::chrono::seconds parting_time{1};

}  // namespace

void Wire::start_tls(const TlsContext& context) {
  socket_.native_non_blocking(true);
  tls_.emplace(context, socket_.native_handle());
  complete([&](Done done) { start_tls_step([this] { return tls_->shake_hands(); }, std::move(done)); }, deadline());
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

void Wire::say_goodbye() {
  if (tls_ && socket_.is_open()) tls_->say_goodbye();
}

void Wire::linger() {
  const Clock::time_point limit = Clock::now() + parting_time;
  if (tls_) {
    complete([&](Done done) { start_tls_step([this] { return tls_->say_goodbye(); }, std::move(done)); }, limit);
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
  tls_ ? start_tls_step([this, into] { return tls_->read_some(into.data(), into.size()); }, std::move(done))
       : socket_.async_read_some(into, std::move(done));
}

void Wire::start_write(asio::const_buffer bytes, Done done) {
  tls_ ? start_tls_step([this, bytes] { return tls_->write_some(bytes.data(), bytes.size()); }, std::move(done))
       : socket_.async_write_some(bytes, std::move(done));
}

// Once the socket is closed, its number may be another client's.
void Wire::start_tls_step(std::function<TlsSession::Step()> attempt, Done done) {
  using Outcome = TlsSession::Outcome;
  const TlsSession::Step step = socket_.is_open() ? attempt() : TlsSession::Step{Outcome::ended};
  if (step.outcome == Outcome::done || step.outcome == Outcome::ended) {
    const ErrorCode error = step.outcome == Outcome::done ? ErrorCode() : asio::error::eof;
    asio::post(loop_, [error, bytes = step.bytes, done = std::move(done)] { done(error, bytes); });
    return;
  }
  socket_.async_wait(
      step.outcome == Outcome::needs_input ? asio::socket_base::wait_read : asio::socket_base::wait_write,
      [this, attempt = std::move(attempt), done = std::move(done)](ErrorCode error) mutable {
        error ? done(error, 0) : start_tls_step(std::move(attempt), std::move(done));
      });
}

}  // namespace millrace::http
