#include <poll.h>

#include <algorithm>

#include "host/node/clients.hpp"
#include "host/node/connections.hpp"
#include "host/node/event_reader.hpp"
#include "host/node/file_guard.hpp"
#include "host/node/identity.hpp"
#include "host/node/sources.hpp"
#include "host/node/steps.hpp"
#include "io/read/document_source.hpp"
#include "io/text/byte_source.hpp"
#include "io/text/iri.hpp"

namespace millrace {
namespace {

using Seconds = std::chrono::duration<double>;

class Replayer final : public EventReader {
 public:
  Replayer(const ProduceOptions& options, const ReadOptions& read_options, Sender& sender, const ReaderContext& context,
           Stop& stop)
      : EventReader(Document{options.stream.source}.name(), read_options, options.stream.sort, context),
        speed_(options.speed),
        sender_(sender),
        stop_(stop) {}

  void transfer(Archive& archive) {
    EventReader::transfer(archive);
    archive(scope_line_);
  }

 private:
  // One event to a message, because a node sorts the events of a message, and a replay must keep their order.
  void accept(Event event) override {
    const std::string text = event.text();
    if (text.empty()) return;  // It is only the time of an event that was skipped.
    if (speed_ && first_time_)
      wait_until((Seconds(event.time.time_since_epoch()) - Seconds(first_time_->time_since_epoch())) / *speed_);
    if (stop_.requested() && (speed_ || !sender_.is_numbered())) throw Interrupted();
    sender_.send(scope_line_ + text);
    if (!first_time_) {
      first_time_ = event.time;
      started_ = Clock::now();
    }
    count(event);
  }

  void wait_until(Seconds since_start) const {
    pollfd stopped{stop_.descriptor(), POLLIN, 0};
    for (double left = 0;
         !stop_.requested() && (left = (since_start - Seconds(Clock::now() - started_)).count()) > 0;) {
      const timespec pause{0, static_cast<long>(std::min(left, 0.9) * 1e9)};
      ppoll(&stopped, 1, &pause, nullptr);
    }
  }

  std::optional<double> speed_;
  Sender& sender_;
  Stop& stop_;
  std::string scope_line_ = new_scope_line();
  std::optional<Timestamp> first_time_;
  Clock::time_point started_;
};

// Reads only while the sender has room.
class Throttle final : public Work {
 public:
  Throttle(const Sender& sender, Connections& connections)
      : sender_(sender), state_(connections.state()), bell_(connections.bell_in_use()) {}

  std::optional<std::size_t> next_input(std::span<const std::size_t> ready, Lull /*lull*/) override {
    if (sender_.is_full()) return std::nullopt;
    if (state_ != nullptr) state_->note_change();
    return ready[0];
  }

  [[nodiscard]] Bell* bell() const override { return bell_; }
  [[nodiscard]] bool wants_halt() const override { return state_ != nullptr && state_->is_due(); }
  void halt() override { state_->take(); }

 private:
  const Sender& sender_;
  State* state_;
  Bell* bell_;
};

}  // namespace

void produce(const ProduceOptions& options, Log& log, Stop& stop) {
  using Outcome = Connections::Outcome;
  check_files_differ({options.stream.source, options.stream.mapping.path}, {options.rejects_path});
  const TripleFilter nothing;
  algebra::Query names;
  names.base = file_iri(".");
  ReadOptions read_options = read_options_for(options.stream, names, nothing, options.resources.limits);
  read_options.keep_text = true;
  const auto source = source_of_file(options.stream, {.document = "s"}, read_options.limits, stop.descriptor());
  Budget held(options.resources.memory_bytes);
  Connections connections(options.transport, options.state, nullptr, log, stop);
  State* const state = connections.state();
  std::optional<Bookmark> bookmark;
  if (state != nullptr) {
    Facts facts{{"the command", "produce"}, {"--to", kind_of_place(options.endpoint)}};
    if (!options.rejects_path.empty()) facts["--rejects"] = "set";
    add_facts(options.stream, {}, facts);
    keep_facts(*state, std::move(facts));
    bookmark.emplace(options.stream.source, *state, "place", [&](const Error& warning) { log.warn(warning); });
  }
  if (connections.is_finished()) return;

  const auto sender = connections.open_sender(connections.endpoint(options.endpoint, true, "peers"), {});
  Stats stats;
  Rejects rejects(options.rejects_path, log, stats, state);
  Replayer replayer(options, read_options, *sender, {held, rejects, log, stats}, stop);
  if (state != nullptr) state->keep("producer", [&](Archive& archive) { archive(replayer); });
  if (bookmark) replayer.follow(*bookmark, *source, stop);
  rejects.open();
  connections.begin();

  const PipelineInput input{*source, read_options, replayer};
  Throttle throttle(*sender, connections);
  bool complete = false;
  Steps steps;
  steps.attempt([&] {
    complete = run_pipeline({&input, 1}, throttle, {&stats, 1}, stop);
    if (complete) sender->end();
  });
  steps.attempt([&] { rejects.close(); });
  steps.attempt([&] { sender->close(); });
  steps.attempt([&] {
    connections.finish(steps.have_failed() ? Outcome::failed : complete ? Outcome::complete : Outcome::stopped);
  });
  steps.rethrow();
}

}  // namespace millrace
