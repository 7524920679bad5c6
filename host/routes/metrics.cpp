// Prometheus's text format, version 0.0.4.
#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "host/routes/routes.hpp"

namespace millrace::serve {
namespace {

// The samples of a metric must stand together, whatever order they come in.
class Metrics {
 public:
  template <class Number>
  void add(const std::string& name, std::string_view help, const std::string& labels, Number value) {
    std::string& text = families_[name];
    if (text.empty())
      text =
          fmt::format("# HELP {0} {1}.\n# TYPE {0} {2}\n", name, help, name.ends_with("_total") ? "counter" : "gauge");
    text += labels.empty() ? fmt::format("{} {}\n", name, value) : fmt::format("{}{{{}}} {}\n", name, labels, value);
  }

  void add_time(const std::string& name, std::string_view help, const std::string& labels,
                std::optional<Timestamp> time) {
    if (time > Timestamp::min() && time < Timestamp::max())
      add(name, help, labels, seconds_in(time->time_since_epoch()));
  }

  static double seconds_in(Duration duration) { return std::chrono::duration<double>(duration).count(); }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [name, own] : families_) all += own;
    return all;
  }

 private:
  std::map<std::string, std::string> families_;
};

std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char byte : value) {
    if (byte == '\\' || byte == '"' || byte == '\n') text += '\\';
    text += byte == '\n' ? 'n' : byte;
  }
  return text + '"';
}

void add_stream_metrics(const Stream& stream, Metrics& all) {
  const std::string own = label("stream", stream.iri());
  const Stream::Counts counts = stream.counts();
  all.add("millrace_stream_events_total", "Events taken; for a query's stream, evaluations", own, counts.events);
  all.add("millrace_stream_rejected_total", "Messages or events refused as bad", own, counts.rejected);
  all.add("millrace_stream_kept_bytes", "Messages kept for its readers", own, stream.channel()->bytes());
  all.add_time("millrace_stream_latest_timestamp_seconds", "The highest event time", own, counts.latest);
}

void add_query_metrics(const Directory::QueryEntry& entry, Metrics& all) {
  const Query& query = *entry.query;
  const std::string own = label("query", query.name());
  const QueryStatus status = query.status();
  for (auto state = QueryState::starting; state <= QueryState::failed;
       state = QueryState(static_cast<int>(state) + 1)) {
    all.add("millrace_query_state", "1 for the state that it is in", own + ',' + label("state", name_of(state)),
            state == status.state ? 1 : 0);
  }
  all.add("millrace_query_events_total", "Events admitted to its windows", own, status.input.events);
  all.add("millrace_query_late_events_total", "Events left out as late", own, status.input.late);
  all.add("millrace_query_rejected_events_total", "Events left out as bad", own, status.input.rejected);
  all.add("millrace_query_missed_messages_total", "Messages dropped while it did not run", own, status.backlog.missed);
  all.add("millrace_query_evaluations_total", "Windows evaluated", own, status.output.evaluations);
  all.add("millrace_query_results_total", "Rows or triples given", own, status.output.results);
  all.add_time("millrace_query_watermark_timestamp_seconds", "No later result is earlier", own,
               status.output.watermark);
  all.add("millrace_query_lag_seconds", "The age of the oldest message that it has not taken", own,
          Metrics::seconds_in(status.backlog.age));
  all.add("millrace_query_backlog_bytes", "Messages that it has not taken", own, status.backlog.bytes);
  all.add("millrace_query_held_bytes", "Events in open windows", own, status.held_bytes);
  all.add("millrace_query_kept_bytes", "Results kept for its readers", own, query.results()->bytes());
  all.add("millrace_query_subscribers", "Clients that follow its results", own, query.subscribers()->load());
  for (const auto& [number, observer] : entry.observers) {
    const std::string both = own + ',' + label("observer", std::to_string(number));
    const Observer::Status sent = observer->status();
    all.add("millrace_observer_pending_results", "Results that it has yet to take", both,
            std::max(query.results()->start_of_last(0) - 1, sent.delivered) - sent.delivered);
    all.add("millrace_observer_missed_results_total", "Results dropped as it was too far behind", both, sent.missed);
  }
}

void add_process_metrics(Metrics& all) {
  std::uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  all.add("process_resident_memory_bytes", "Resident memory", {},
          pages * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE)));
  all.add("process_cpu_seconds_total", "CPU time", {}, static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
}

}  // namespace

std::string metrics_of(const Site& site) {
  Metrics all;
  const DirectoryPtr directory = site.directory();
  for (const auto& [iri, entry] : directory->streams) add_stream_metrics(*entry.stream, all);
  for (const auto& [name, entry] : directory->queries) add_query_metrics(entry, all);
  all.add("millrace_http_connections", "Open connections", {}, site.server.connections());
  for (const std::size_t digit : {2, 4, 5}) {
    all.add("millrace_http_replies_total", "Replies, by their status", label("status", fmt::format("{}xx", digit)),
            site.replies.at(digit).load());
  }
  add_process_metrics(all);
  return all.text();
}

}  // namespace millrace::serve
