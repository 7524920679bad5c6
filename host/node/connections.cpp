#include "host/node/connections.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace millrace {

Connections::Connections(TransportOptions transport, const StateOptions& state, Budget* held, Log& log, Stop& stop)
    : transport_(std::move(transport)), log_(log), stop_(stop) {
  if (state.path.empty()) return;
  state_.emplace(state, bell_, held).keep("finished", [this](Archive& archive) { archive(is_finished_); });
}

Connections::~Connections() {
  if (state_) state_->wait_for_commit();
}

bool Connections::is_finished() {
  if (is_finished_) {
    log_.note_files(fmt::format("this job has finished already; to run it again, remove {}{}", state_->path(),
                                transport_.name.empty() ? "" : " and the states of the other nodes"));
  }
  return is_finished_;
}

void Connections::warn_if_missing(const std::string& sink) {
  if (sink != "-" && !is_endpoint(sink) && !std::filesystem::exists(sink))
    log_.warn(Error(Place{sink}, "this file is not there, and a job that has finished does not write it again"));
}

Endpoint Connections::endpoint(const std::string& address, bool dials, const std::string& record,
                               const std::string& server_key) {
  Endpoint made{.address = address,
                .dials = dials,
                .options = transport_,
                .stop_descriptor = stop_.descriptor(),
                .tell = [&log = log_](const std::string& news) { log.note(news); },
                .warn = [&log = log_](const Error& warning) { log.warn(warning); },
                .bell = &bell_,
                .state = record.empty() ? nullptr : state(),
                .record = record};
  if (!server_key.empty()) made.options.keys.server = server_key;
  return made;
}

std::shared_ptr<Receiver> Connections::open_receiver(const Endpoint& endpoint, const ReceiverOptions& options) {
  std::shared_ptr<Receiver> receiver = millrace::open_receiver(endpoint, options);
  if (acknowledges(endpoint.address)) {
    lasting_.push_back(receiver);
  } else if (state_) {
    state_->set_unrepeatable();
    log_.warn(Error(fmt::format("a crash loses what has come from {} since the last checkpoint", endpoint.address),
                    "run and node get it again from link:// and kafka://"));
  }
  if (state_ && receiver->partitions() > 1) state_->set_unrepeatable();
  return receiver;
}

std::shared_ptr<Sender> Connections::open_sender(const Endpoint& endpoint, const SenderOptions& options) {
  std::shared_ptr<Sender> sender = millrace::open_sender(endpoint, options);
  if (sender->is_numbered()) lasting_.push_back(sender);
  has_numbered_sender_ = has_numbered_sender_ || sender->is_numbered();
  return sender;
}

void Connections::guard_replay(const std::function<std::string()>& circumstances) {
  if (!state_ || !has_numbered_sender_) return;
  state_->keep("replay", [this](Archive& archive) { archive(sends_ahead_in_); });
  const std::optional<std::string> before =
      std::exchange(sends_ahead_in_, state_->is_repeatable() ? std::optional(circumstances()) : std::nullopt);
  is_news_ = before != sends_ahead_in_;
  if (!before || !is_news_) return;
  throw IoError(
      Place{state_->path()},
      fmt::format("this job did not stop cleanly, so it must repeat its last results exactly, and {}",
                  sends_ahead_in_ ? "its KB has changed" : "with these options it might not"),
      "nothing was changed; run it as before until it has caught up, stop it with SIGTERM, and make the change then");
}

void Connections::begin() {
  if (!state_) return;
  state_->begin();
  if (is_news_ && state_->is_resumed()) checkpoint();
}

void Connections::checkpoint() {
  state_->take();
  state_->finish_commit();
}

// After a failure the job may stand anywhere, so the last checkpoint stays. With state, what is undelivered is in that.
void Connections::finish(Outcome outcome) {
  using Parting = Connection::Parting;
  if (state_ && outcome == Outcome::failed) return;
  sends_ahead_in_.reset();
  is_finished_ = outcome == Outcome::complete && lasting_.empty();
  if (state_ && (is_finished_ || outcome == Outcome::stopped)) checkpoint();
  while (!is_finished_) {
    const bool is_patient = outcome == Outcome::complete && !stop_.requested();
    if (state_ && !is_patient) {
      if (outcome == Outcome::complete) checkpoint();
      return;
    }
    bell_.hush();
    if (state_ && state_->is_wanted()) checkpoint();
    std::vector<Parting> partings;
    partings.reserve(lasting_.size());
    for (const auto& connection : lasting_) partings.push_back(connection->part(is_patient));
    if (std::ranges::count(partings, Parting::waiting) > 0) {
      static_cast<void>(bell_.wait(is_patient ? stop_.descriptor() : -1, 100));
      continue;
    }
    is_finished_ = std::ranges::count(partings, Parting::unsure) == 0;
    if (state_) checkpoint();
    return;
  }
}

}  // namespace millrace
