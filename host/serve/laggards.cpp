#include "host/serve/laggards.hpp"

#include <fmt/format.h>

#include "host/query/duration.hpp"

namespace millrace::serve {
namespace {

// A query that cannot hand on its results is not the one to blame.
void blame(StandingQuery& query, const Directory& directory, const std::string& reason, Log& log) {
  bool is_held = false;
  for (const auto& [name, entry] : directory.queries) {
    if (!query.writes() || std::ranges::count(entry.standing->streams_held_for(Duration(0)), query.writes()) == 0)
      continue;
    is_held = true;
    blame(*entry.standing, directory, reason, log);
  }
  if (is_held) {
    query.forgive();
    return;
  }
  query.pause(reason);
  log.warn(Error(fmt::format("the query {}: {}", query.name(), reason), "--patience sets that time"));
}

}  // namespace

void pause_laggards(const Directory& directory, Duration patience, Log& log) {
  for (const auto& [name, entry] : directory.queries) {
    for (const std::shared_ptr<Stream>& stream : entry.standing->streams_held_for(patience)) {
      if (!stream->channel()->has_hungry_reader()) continue;
      blame(*entry.standing, directory,
            fmt::format("it was paused, because it held up the other readers of <{}> for {}", stream->iri(),
                        format_duration(patience)),
            log);
    }
  }
}

}  // namespace millrace::serve
