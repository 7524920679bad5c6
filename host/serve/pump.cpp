#include "host/serve/pump.hpp"

#include <fmt/format.h>

#include "io/http/message.hpp"
#include "io/text/byte_source.hpp"

namespace millrace::serve {

Pump::Pump(Registry& registry, std::string iri, const std::string& address, const TransportOptions& transport, Log& log,
           Stop& stop)
    : registry_(registry),
      iri_(std::move(iri)),
      address_(address),
      log_(log),
      stop_(stop),
      receiver_(open_receiver({.address = address,
                               .options = transport,
                               .stop_descriptor = stop.descriptor(),
                               .tell = [&log](const std::string& news) { log.note(news); },
                               .warn = [&log](const Error& warning) { log.warn(warning); },
                               .bell = &bell_},
                              {registry.options().resources.limits.message_bytes})) {
  if (!registry.directory()->streams.contains(iri_)) registry.put_stream({iri_});
  thread_ = std::jthread([this] {
    try {
      while (!stop_.requested()) {
        const std::optional<Message> message = receiver_->receive(true);
        if (message && !message->is_notice && !is_end_message(message->text)) deliver(*message);
      }
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): it is the stop.
    } catch (...) {
      failure_ = std::current_exception();
      stop_.request();
    }
  });
}

void Pump::deliver(const Message& message) {
  for (;;) {
    try {
      registry_.post(iri_, message);
      return;
    } catch (const Error& error) {
      const auto* const refusal = dynamic_cast<const http::Refusal*>(&error);
      if (refusal != nullptr && refusal->status() == 429) continue;
      if (!stop_.requested() && !std::exchange(has_warned_, true)) {
        log_.warn(Error(fmt::format("skipped a message from {}: {}", address_, error.what()),
                        "further ones are shown only at /rejects"));
      }
      return;
    }
  }
}

void Pump::finish() {
  thread_ = {};
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace millrace::serve
