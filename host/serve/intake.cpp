#include "host/serve/intake.hpp"

#include <fmt/format.h>

#include "host/node/event_reader.hpp"
#include "host/node/event_text.hpp"
#include "host/node/sources.hpp"
#include "host/query/duration.hpp"

namespace millrace::serve {
namespace {

constexpr std::string_view scoped_label_start = "_:z_";
constexpr std::size_t most_spare_bytes = std::size_t{1} << 20U;

Timestamp present() { return std::chrono::system_clock::now(); }

class EventCollector final : public EventHandler {
 public:
  explicit EventCollector(Intake::Parsed& parsed) : parsed_(parsed) {}
  void accept(Event event) override { parsed_.events.push_back(std::move(event)); }
  void reject(const Fault& fault, const Event& /*event*/) override { fault.raise(); }
  void warn(const Error& warning) override { parsed_.warnings.push_back(warning); }

 private:
  Intake::Parsed& parsed_;
};

}  // namespace

// A receiver that has one message, or none.
class Intake::Slot final : public Receiver {
 public:
  void fill(const Message& message) { message_ = {.text = message.text, .size = message.size, .topic = message.topic}; }
  std::optional<Message> receive(bool /*may_wait*/) override { return std::exchange(message_, std::nullopt); }
  [[nodiscard]] int descriptor() const override { return -1; }

 private:
  std::optional<Message> message_;
};

Intake::Intake(const StreamOptions& stream, bool arrival_time, const Limits& limits)
    : max_ahead_(arrival_time ? std::nullopt : stream.max_ahead),
      options_(read_options_for(stream, {}, everything_, limits)),
      tag_(random_name().substr(0, 8)),
      slot_(std::make_shared<Slot>()),
      source_(source_of_messages(
          slot_, stream, {stream.shared_blank_nodes && !stream.mapping.is_given() ? "" : "h" + tag_, "hs"}, limits)) {
  everything_.keep({}, {});
  options_.stop_at_fault = options_.keep_metadata = true;
  options_.arrival_time = options_.takes_plain_triples = arrival_time;
  if (arrival_time) options_.clock = present;
}

StreamOptions Intake::reading() const {
  return {.syntax = RdfSyntax::nquads,
          .time_property = options_.arrival_time ? "" : options_.time_property,
          .time_unit = options_.time_unit,
          .shared_blank_nodes = true};
}

Intake::Parsed Intake::parse(const Message& body) {
  std::unique_lock lock(mutex_);
  std::unique_ptr<Workbench> bench = spare_bench_ ? std::move(spare_bench_) : std::make_unique<Workbench>(options_);
  slot_->fill(body);
  if (source_->take(*bench, false) != ChunkSource::Taken::block) return {};
  lock.unlock();
  Parsed parsed{.body_bytes = body.text.size()};
  EventCollector collector(parsed);
  EventAssembler assembler("the body", options_, false, collector);
  assembler.add(source_->parse(*bench));
  assembler.finish();
  if (max_ahead_ && !parsed.events.empty() && parsed.events.back().time > present() + *max_ahead_) {
    const Event& event = parsed.events.back();
    throw SyntaxError(event.place("the body"),
                      fmt::format("this event's time, {}, is more than {} ahead of the clock",
                                  format_timestamp(event.time), format_duration(*max_ahead_)),
                      "register the stream with max-ahead=off to take it");
  }
  lock.lock();
  if (body.size <= most_spare_bytes) spare_bench_ = std::move(bench);
  return parsed;
}

std::string Intake::write(const Parsed& parsed, std::optional<Timestamp> arrival) {
  std::string text;
  text.reserve(parsed.body_bytes + (parsed.body_bytes / 8));
  for (const Event& event : parsed.events) {
    if (!arrival || event.size > 0) append_event(event, arrival, text);
  }
  return text;
}

void Intake::append_term(std::string_view term, std::string& out) const {
  if (term.starts_with(scoped_label_start)) {
    term.remove_prefix(scoped_label_start.size());
    if (term.starts_with('h') && term.substr(1).starts_with(tag_)) term.remove_prefix(tag_.size() + 1);
    out.append("_:").append(tag_).append(term);
  } else {
    out += term;
  }
  out += ' ';
}

void Intake::append_event(const Event& event, std::optional<Timestamp> arrival, std::string& out) {
  const std::string name = event.first.name().starts_with(plain_event_label_start)
                               ? fmt::format("<urn:millrace:event:{}-{}>", tag_, ++plain_events_)
                               : std::string(event.first.name());
  const std::uint64_t most_bytes = options_.limits.message_bytes * intake_growth;
  const auto append = [&](std::string_view subject, std::string_view predicate, std::string_view object,
                          bool is_metadata) {
    append_term(subject, out);
    append_term(predicate, out);
    append_term(object, out);
    if (!is_metadata) append_term(name, out);
    out += ".\n";
    if (out.size() > most_bytes) {
      throw LimitError(fmt::format("as N-Quads, these events have more than {}", describe_bytes(most_bytes)),
                       "send them in parts, or raise the limit with --max-message");
    }
  };
  bool has_time = false;
  for_each_statement(event, [&](auto subject, std::string_view predicate, auto object, std::string_view graph) {
    const bool is_usual_time =
        graph.empty() && (predicate == vocabulary::prov_generated_at_time || predicate == vocabulary::prov_at_time);
    if (arrival && is_usual_time) return;
    has_time = has_time || is_usual_time || (!arrival && predicate == options_.time_property);
    append(subject, predicate, object, graph.empty());
  });
  if (has_time) return;
  append(name, vocabulary::prov_generated_at_time,
         fmt::format("\"{}\"^^<http://www.w3.org/2001/XMLSchema#dateTime>",
                     format_timestamp(arrival.value_or(event.time))),
         true);
}

}  // namespace millrace::serve
