#include "host/node/update_feed.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace millrace {

UpdateFeed::UpdateFeed(Options options, std::vector<ChangingKb*> readers, const ReaderContext& context)
    : options_(std::move(options)), readers_(std::move(readers)), context_(context) {
  know_before(options_.is_waited_for ? reached_ : Timestamp::max());
}

void UpdateFeed::consume(std::shared_ptr<Chunk> chunk, std::optional<double> /*progress*/) {
  silence_.hear();
  if (!context_.held.try_take(chunk->bytes())) {
    throw LimitError(Place{options_.source_name},
                     fmt::format("the updates that wait for an evaluation need more memory than the limit of {}",
                                 describe_bytes(context_.held.limit())),
                     "raise the limit with --memory");
  }
  chunk->budget = &context_.held;
  for (const Section& section : chunk->sections) {
    if (section.fault == no_fault) {
      pass_on(chunk, section);
    } else if (options_.is_endpoint) {
      context_.rejects.add_bad_update(chunk->faults[section.fault], chunk->text);
    } else {
      chunk->faults[section.fault].raise();
    }
  }
}

void UpdateFeed::pass_on(const ChunkPtr& chunk, const Section& section) {
  const Timestamp time = section.stamp.parsed.time;
  if (time < resumed_at_) return;
  const bool is_repeated = time == resumed_at_;
  const Place place{
      chunk->messages.empty() ? options_.source_name : name_of_message(options_.source_name, chunk->messages[0].number),
      section.line};
  context_.stats.kb_changes += section.triples_end - section.triples_begin;
  const bool has_fallen = time < reached_ && section.triples_end > section.triples_begin;
  reached_ = std::max(reached_, time);
  bool is_late = false;
  for (ChangingKb* reader : readers_) is_late = reader->add(reached_, chunk, section) || is_late;
  if (time != Timestamp::min() && !is_repeated && (is_late || has_fallen) && ++context_.stats.late_kb_updates == 1) {
    const std::string cause = has_fallen ? "an earlier one was for" : "a query has passed";
    context_.log.warn(Error(place, fmt::format("this update is late: {} {}", cause, format_timestamp(reached_)),
                            "it takes effect as soon as it can; further late ones are only counted"));
  }
  // A server gives each query the updates that are meant for all.
  const auto reads_it = [&](const ChangingKb* reader) { return reader->has_graph(chunk->spelling(section.name)); };
  if (section.name != unbound && !options_.source_name.starts_with(local_scheme) && !readers_.empty() &&
      std::ranges::none_of(readers_, reads_it) && !std::exchange(has_told_of_graphs_, true)) {
    context_.log.warn(Error(place, fmt::format("no query reads {} as a named graph", chunk->spelling(section.name)),
                            "leave out the name to change the default graph, which FROM makes up too"));
  }
  if (options_.is_waited_for) know_before(reached_);
}

void UpdateFeed::tick(Clock::time_point now) {
  silence_.tick(now);
  if (options_.idle && silence_.is_paused() && silence_.length() >= *options_.idle) know_before(Timestamp::max());
}

// A file or a pipe is read again from its start. The changes of the last time are applied again, which does no harm.
void UpdateFeed::transfer(Archive& archive) {
  archive(reached_);
  if (!archive.is_reading() || !options_.is_waited_for) return;
  if (!options_.is_endpoint) resumed_at_ = reached_;
  know_before(reached_);
}

bool UpdateFeed::is_read_ahead() const {
  return readers_.empty() || (options_.is_live && context_.held.used() < context_.held.limit() / 2);
}

void UpdateFeed::know_before(Timestamp time) {
  for (ChangingKb* reader : readers_) reader->know_before(time);
}

}  // namespace millrace
