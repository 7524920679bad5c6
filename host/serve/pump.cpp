#include "host/serve/pump.hpp"

#include <fmt/format.h>

#include "io/http/message.hpp"
#include "io/text/byte_source.hpp"

namespace millrace::serve {
namespace {

// After a stop, what has arrived is still taken for this long.
constexpr std::chrono::seconds draining_time{2};

StateOptions state_of_source(const Registry& registry, const PumpOptions& options) {
  if (transport_of(options.address) != Transport::mqtt) return {};
  return {registry.folder_of_source(options.stream.iri + ' ' + options.address)};
}

// The state may have the stream already, with readers that no one can remove before the server is up.
void provide_stream(Registry& registry, const PumpOptions& options, Log& log) {
  const StreamDefinition& stream = options.stream;
  const DirectoryPtr restored = registry.directory();
  if (restored->streams.contains(stream.iri)) {
    if (restored->stream(stream.iri)->channel()->has_ended()) {
      log.warn(
          Error(fmt::format("the stream <{}> has ended, so what comes from {} is skipped", stream.iri, options.address),
                "DELETE its readers and the stream, and start the server again"));
      return;
    }
    if (stream == StreamDefinition{stream.iri}) return;
  }
  try {
    registry.put_stream(stream);
  } catch (const http::Refusal& refusal) {
    if (!restored->streams.contains(stream.iri)) throw;
    throw IoError(Place{registry.options().state.path},
                  fmt::format("these options would replace a stream, but {}", refusal.what()),
                  "start the server as before, and remove what is in the way");
  }
}

}  // namespace

Pump::Pump(Registry& registry, PumpOptions options, const TransportOptions& transport, Log& log, Stop& stop)
    : registry_(registry),
      options_(std::move(options)),
      log_(log),
      stop_(stop),
      connections_(transport, state_of_source(registry, options_), nullptr, log, stop) {
  provide_stream(registry, options_, log);
  receiver_ = connections_.open_receiver(connections_.endpoint(options_.address, false, "peers"),
                                         {registry.options().resources.limits.message_bytes});
  connections_.begin();
  if (State* const state = connections_.state(); state != nullptr && state->is_resumed()) state->take();
  thread_ = std::jthread([this] {
    try {
      run();
    } catch (...) {
      failure_ = std::current_exception();
      stop_.request();
    }
  });
}

void Pump::run() {
  try {
    while (!stop_.requested()) {
      if (const std::optional<Message> message = receiver_->receive(true)) deliver(*message);
    }
  } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): it is the stop.
  }
  const Clock::time_point end = Clock::now() + draining_time;
  for (std::optional<Message> message; Clock::now() < end && (message = receiver_->receive(false));) deliver(*message);
}

// A message that is not at fault is never skipped: it waits, or its loss ends the server.
void Pump::deliver(const Message& message) {
  if (message.is_notice || is_end_message(message.text)) return;
  for (;;) {
    try {
      registry_.post(options_.stream.iri, message, draining_time);
      return;
    } catch (const IoError&) {
      throw;
    } catch (const Error& error) {
      const auto* const refusal = dynamic_cast<const http::Refusal*>(&error);
      const bool has_no_room = refusal != nullptr && refusal->status() == 429;
      if (has_no_room && !stop_.requested()) continue;
      if (has_no_room) throw IoError(fmt::format("a message from {} is lost: {}", options_.address, error.what()));
      if (!std::exchange(has_warned_, true)) {
        log_.warn(Error(fmt::format("skipped a message from {}: {}", options_.address, error.what()),
                        "further ones are shown only at /rejects"));
      }
      return;
    }
  }
}

void Pump::finish() {
  if (!thread_.joinable()) return;
  thread_.join();
  connections_.finish(Connections::Outcome::stopped);
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace millrace::serve
