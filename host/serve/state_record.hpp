// A state folder that holds just one record.
#pragma once

#include "io/state/state_folder.hpp"

namespace millrace::serve {

// Returns false if nothing was ever written. Throws IoError if something else was.
inline bool read_record(StateFolder& folder, const std::string& name, const std::function<void(Archive&)>& transfer) {
  std::deque<std::string> storage;
  Checkpoint checkpoint = folder.read(storage);
  if (checkpoint.records.empty()) return false;
  if (!checkpoint.records.contains(name))
    throw IoError("this state is of another job, and not a server's", "nothing was changed; give another --state");
  try {
    Archive archive = Archive::reading(checkpoint.records[name], &checkpoint.bundle);
    transfer(archive);
    archive.require_end();
  } catch (const Malformed& cause) {
    throw folder.damaged("checkpoint", cause.what());
  }
  return true;
}

// Returns its size.
inline std::size_t write_record(StateFolder& folder, const std::string& name,
                                const std::function<void(Archive&)>& transfer) {
  Checkpoint checkpoint;
  Archive archive = Archive::writing(checkpoint.records[name], &checkpoint.bundle);
  transfer(archive);
  const std::size_t size = checkpoint.records[name].size();
  folder.write(checkpoint);
  return size;
}

}  // namespace millrace::serve
