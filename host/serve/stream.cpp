#include "host/serve/stream.hpp"

#include <fmt/format.h>

#include "host/options/mapping_options.hpp"
#include "host/options/run_options.hpp"
#include "host/serve/query_settings.hpp"
#include "io/http/message.hpp"
#include "io/text/iri.hpp"
#include "io/text/unicode.hpp"

namespace millrace::serve {
namespace {

std::string spelled_setting(const std::string& name, const std::string& iri) {
  if (iri.empty()) return {};
  if (!is_absolute_iri(iri) || !std::ranges::all_of(iri, [](unsigned char byte) { return is_iri_character(byte); }))
    throw UsageError(fmt::format("{} takes a whole IRI, not \"{}\"", name, iri));
  return '<' + iri + '>';
}

}  // namespace

std::vector<std::string> stream_setting_names(bool has_mapping) {
  std::vector<std::string> names{"time-property", "time-unit",          "metadata-graph",
                                 "max-ahead",     "shared-blank-nodes", "arrival-time"};
  SettingsReader more;
  MappingOptions unused;
  if (has_mapping) add_mapping_options(more, unused);
  for (const Option& option : more.options()) names.push_back(option.name.substr(2));
  return names;
}

Stream::Stream(StreamDefinition definition, const RegistryOptions& options) : definition_(std::move(definition)) {
  StreamOptions stream{.contexts = options.defaults.query.contexts};
  SettingsReader reader;
  add_stream_options(reader, stream);
  reader.group({}).flag("--arrival-time", {}, arrival_time_);
  stream.mapping.text = definition_.mapping;
  for (const auto& [name, value] : definition_.settings) {
    const bool is_of_mapping =
        std::ranges::count(stream_setting_names(true), name) > std::ranges::count(stream_setting_names(false), name);
    if (is_of_mapping && definition_.mapping.empty()) throw UsageError(name + " needs a mapping, as the body");
  }
  reader.apply(definition_.settings, stream_setting_names(!definition_.mapping.empty()));
  stream.time_property = spelled_setting("time-property", stream.time_property);
  stream.metadata_graph = spelled_setting("metadata-graph", stream.metadata_graph);
  stream.read_from(std::string(local_scheme) + iri());
  intake_.emplace(stream, arrival_time_, options.resources.limits);
}

Stream::Stream(std::string iri, std::string producer, std::shared_ptr<Channel> channel)
    : definition_{std::move(iri)}, producer_(std::move(producer)), channel_(std::move(channel)) {}

StreamOptions Stream::reading() const {
  StreamOptions stream = intake_ ? intake_->reading() : StreamOptions{.syntax = RdfSyntax::nquads, .is_results = true};
  stream.iri = '<' + iri() + '>';
  stream.source = std::string(local_scheme) + iri();
  stream.producers = 1;
  return stream;
}

bool Stream::can_follow(const Stream& other) const {
  return reading().time_property == other.reading().time_property && reading().time_unit == other.reading().time_unit &&
         arrival_time_ == other.arrival_time_ && !other.channel_->has_ended();
}

void Stream::require_open() const {
  if (is_refusing_) throw http::Refusal(503, "the server is stopping");
  if (!intake_) throw http::Refusal(409, fmt::format("<{}> is the results of the query {}", iri(), producer_));
  if (channel_->has_ended()) throw http::Refusal(409, fmt::format("the stream <{}> has ended", iri()));
}

Stream::Counts Stream::post(const Message& message, Clock::time_point deadline) {
  require_open();
  while (!channel_->wait_for_room(Clock::now() + std::chrono::milliseconds(100))) {
    require_open();
    if (Clock::now() < deadline) continue;
    throw http::Refusal(429, fmt::format("the queries that read <{}> are too far behind", iri()),
                        "nothing was taken; send it again");
  }
  try {
    const Counts added = add(message);
    const std::scoped_lock lock(counting_);
    counts_.events += added.events;
    counts_.triples += added.triples;
    counts_.latest = std::max(counts_.latest, added.latest);
    for (const std::string& note : added.notes) keep_note(counts_.notes, note);
    return added;
  } catch (const http::Refusal&) {
    throw;
  } catch (const Error&) {
    const std::scoped_lock lock(counting_);
    ++counts_.rejected;
    throw;
  }
}

// A stamp is given under the lock, so that no message is earlier than one before it.
Stream::Counts Stream::add(const Message& body) {
  const bool is_end = is_end_message(body.text);
  const Intake::Parsed parsed = is_end ? Intake::Parsed{} : intake_->parse(body);
  Counts added;
  for (const Error& warning : parsed.warnings) added.notes.push_back(summary_of(warning));
  if (!is_end && parsed.events.empty()) {
    added.notes.emplace_back(definition_.mapping.empty()
                                 ? "a message had no event and no timestamp; curl needs --data-binary to keep line ends"
                                 : "the mapping gave no triple for any record of a message");
  }
  for (const Event& event : parsed.events) {
    added.events += event.size > 0 ? 1 : 0;
    added.triples += event.size;
    added.latest = event.time;
  }
  std::unique_lock lock(appending_, std::defer_lock);
  if (arrival_time_) {
    lock.lock();
    added.latest = read_clock();
  }
  std::vector<std::string> message(1, std::string(end_message));
  if (!is_end) message[0] = intake_->write(parsed, arrival_time_ ? added.latest : std::nullopt);
  if (!lock) lock.lock();
  require_open();
  if (!message[0].empty()) channel_->append(std::move(message));
  return added;
}

void Stream::refuse_posts() {
  const std::scoped_lock lock(appending_);
  is_refusing_ = true;
}

Timestamp Stream::read_clock() { return clock_ = std::max<Timestamp>(clock_, std::chrono::system_clock::now()); }

void Stream::tick() {
  const std::unique_lock lock(appending_, std::try_to_lock);
  if (arrival_time_ && lock && !channel_->has_ended()) channel_->promise(read_clock());
}

Stream::Counts Stream::counts() const {
  const std::scoped_lock lock(counting_);
  return counts_;
}

void Stream::set_counts(const Counts& counts) {
  const std::scoped_lock lock(counting_);
  counts_ = counts;
}

}  // namespace millrace::serve
