// The account of the events and updates that are left out, from all inputs.
#pragma once

#include <optional>
#include <string>

#include "host/exec/stats.hpp"
#include "host/node/log.hpp"
#include "host/node/watcher.hpp"
#include "io/read/event.hpp"
#include "io/write/kept_file.hpp"

namespace millrace {

class Rejects {
 public:
  // They are counted in `stats`, and kept at `path` unless that is empty.
  Rejects(std::string path, Log& log, Stats& stats, State* state, Watcher* watcher = nullptr);

  // Only now is the file changed.
  void open() {
    if (file_) file_->open();
  }

  void add_bad(const Fault& fault, const Event& event);
  void add_late(const Fault& fault, const Event& event);
  void add_bad_update(const Fault& fault, std::string_view patch);

  // Sums them up, and closes the file.
  void close();

 private:
  void record(const Fault& fault, const Event& event, bool is_late);

  std::string path_;
  Log& log_;
  Stats& stats_;
  Watcher* watcher_;
  std::optional<KeptFile> file_;
};

}  // namespace millrace
