#include "io/mqtt/session.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/text/byte_source.hpp"

namespace millrace::mqtt {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds longest_greeting = 10s;
constexpr std::chrono::milliseconds shortest_pause = 100ms;
constexpr std::chrono::milliseconds longest_pause = 2s;

}  // namespace

Session::Session(Endpoint endpoint) : endpoint_(std::move(endpoint)), address_(Address::of(endpoint_.address)) {
  const MqttSettings& settings = endpoint_.options.mqtt;
  if (!address_.has_tls && !settings.ca_file.empty())
    endpoint_.warn(Error(fmt::format("{} is not encrypted, whatever --mqtt-settings says", endpoint_.address),
                         "write mqtts:// for TLS"));
}

// Every broker must take 23 letters and digits.
std::string Session::new_client_id() { return ("millrace" + random_name()).substr(0, 23); }

void Session::start(std::string client_id, Memory memory) {
  greeting_.client_id = std::move(client_id);
  memory_ = memory;
  thread_ = std::thread([this] {
    try {
      stay_connected();
    } catch (...) {
      failure_ = std::current_exception();
      has_failed_ = true;
      news_.ring();
    }
  });
  for (news_.hush(); !was_ready_; news_.hush()) {
    throw_if_failed();
    if (!news_.wait(endpoint_.stop_descriptor)) throw Interrupted();
  }
}

void Session::stop() {
  is_closing_ = true;
  wake_.ring();
  if (thread_.joinable()) thread_.join();
}

void Session::note_ready() {
  if (std::exchange(is_ready_, true)) return;
  if (was_ready_.exchange(true)) endpoint_.tell("connected again to " + endpoint_.address);
  news_.ring();
}

void Session::throw_if_failed() const {
  if (has_failed_) std::rethrow_exception(failure_);
}

bool Session::is_stopping() const {
  pollfd stopped{endpoint_.stop_descriptor, POLLIN, 0};
  return poll(&stopped, 1, 0) > 0;
}

void Session::stay_connected() {
  std::chrono::milliseconds pause = shortest_pause;
  while (const std::optional<Trouble> trouble = converse()) {
    if (trouble->kind == Trouble::Kind::old_protocol) {
      greeting_.speaks_v5 = false;
      continue;
    }
    if (!was_ready_ || trouble->kind == Trouble::Kind::lasting)
      throw IoError(fmt::format("cannot use {}: {}", endpoint_.address, trouble->cause), trouble->help);
    if (is_ready_) {
      endpoint_.warn(Error(fmt::format("lost {}, and will keep trying: {}", endpoint_.address, trouble->cause)));
      pause = shortest_pause;
    }
    const Clock::time_point until = Clock::now() + pause;
    for (wake_.hush(); !is_closing_ && (Clock::now() < until || !wants_input()); wake_.hush())
      static_cast<void>(wake_.wait(-1, shortest_pause.count()));
    if (is_closing_) return;
    pause = std::min(2 * pause, longest_pause);
  }
}

// Nothing once it is closed. A session of MQTT 3.1.1 never expires, so none is left behind that no run will take up.
std::optional<Trouble> Session::converse() {
  const bool lasts = memory_ == Memory::between_runs;
  greeting_.expiry = lasts ? 24h : memory_ == Memory::while_running && greeting_.speaks_v5 ? 1h : 0h;
  is_ready_ = false;
  BrokerConnection connection(address_, endpoint_.options.mqtt, greeting_, *this);
  const Clock::time_point limit = Clock::now() + longest_greeting;
  while (!connection.trouble()) {
    wake_.hush();
    if (is_closing_) {
      connection.close(!lasts);
      return std::nullopt;
    }
    if (is_ready_) work(connection);
    connection.step(wake_.descriptor(), [this] { return !is_ready_ || wants_input(); });
    if (!is_ready_ && Clock::now() > limit) {
      connection.give_up({fmt::format("no answer in {} seconds", longest_greeting.count()), Trouble::Kind::passing,
                          "check that a broker listens there"});
    }
  }
  return connection.trouble();
}

}  // namespace millrace::mqtt
