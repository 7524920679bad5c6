#include "host/node/check_snapshot.hpp"

#include <fmt/format.h>

#include "kb/snapshot.hpp"

namespace millrace {

std::string check_snapshot(const std::string& path, Log& log) {
  const Snapshot snapshot(path);
  std::string report = fmt::format("{}: intact, format version {}\n", printable(path), snapshot::version);
  std::string room;
  for (const snapshot::Document& document : snapshot.documents()) {
    std::uint64_t statements = 0;
    for (const snapshot::Part& part : document.parts) {
      for (const snapshot::BlockPlace& place : part.blocks) {
        statements += snapshot.read(part, place, room).subjects.size();
        log.progress({document.name, std::nullopt, statements, "statements"});
      }
    }
    const bool is_whole = document.held.covers({});
    report += fmt::format("  {}: {} statements{}{}\n", printable(document.name), statements,
                          document.graphs == snapshot::Graphs::left_out ? ", without their graphs" : "",
                          is_whole ? "" : ", cut down to");
    if (is_whole) continue;
    for (const TripleKind& kind : document.held.all()) report += fmt::format("    {}\n", printable(kind.pattern()));
  }
  log.end_progress();
  return report;
}

}  // namespace millrace
