#include "host/node/rejects.hpp"

#include <fmt/format.h>

#include "host/node/event_text.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t most_rejects_shown = 10;

std::string count_of_events(std::uint64_t count, std::string_view kind) {
  return fmt::format("{} {} {}", count, kind, count == 1 ? "event was" : "events were");
}

}  // namespace

Rejects::Rejects(std::string path, Log& log, Stats& stats, State* state, Watcher* watcher)
    : path_(std::move(path)), log_(log), stats_(stats), watcher_(watcher) {
  if (!path_.empty()) file_.emplace(path_, "", state, "rejects");
}

void Rejects::add_bad(const Fault& fault, const Event& event) {
  if (++stats_.rejected <= most_rejects_shown)
    log_.warn(Error(fault.place, "skipped an event: " + fault.message, fault.help));
  if (stats_.rejected == most_rejects_shown) log_.note("further bad events are counted, but not shown");
  record(fault, event, false);
}

void Rejects::add_late(const Fault& fault, const Event& event) {
  if (++stats_.late == 1) log_.warn(Error(fault.place, fault.message, fault.help));
  record(fault, event, true);
}

// The file is to stay a stream of events, so the patch goes in comments.
void Rejects::add_bad_update(const Fault& fault, std::string_view patch) {
  if (++stats_.rejected_kb_updates <= most_rejects_shown)
    log_.warn(Error(fault.place, "skipped an update: " + fault.message, fault.help));
  if (stats_.rejected_kb_updates == most_rejects_shown) log_.note("further bad updates are counted, but not shown");
  if (!file_) return;
  std::string text = fmt::format("# {}: {}\n", to_string(fault.place), printable(fault.message));
  while (!patch.empty()) {
    const std::string_view line = patch.substr(0, patch.find_first_of("\r\n"));
    if (!line.empty()) text += fmt::format("# {}\n", line);
    patch.remove_prefix(std::min(patch.size(), line.size() + 1));
  }
  file_->write(text);
}

void Rejects::record(const Fault& fault, const Event& event, bool is_late) {
  if (watcher_ != nullptr) watcher_->leave_out(Error(fault.place, fault.message, fault.help), is_late, text_of(event));
  if (file_) file_->write(fmt::format("# {}: {}\n{}", to_string(fault.place), printable(fault.message), event.text()));
}

void Rejects::close() {
  log_.end_progress();
  const std::string where = file_ ? "see " + path_ : "--rejects FILE keeps such events";
  if (stats_.rejected > 0)
    log_.note_files(fmt::format("{} skipped; {}", count_of_events(stats_.rejected, "bad"), where));
  if (stats_.late > 0) log_.note_files(fmt::format("{} left out; {}", count_of_events(stats_.late, "late"), where));
  if (file_) file_->close();
}

}  // namespace millrace
