// A stored KB, mapped into memory. Opening checks its header and directory, and each block is checked as it is read.
#pragma once

#include <string>
#include <vector>

#include "kb/mapped_file.hpp"
#include "kb/snapshot_format.hpp"

namespace millrace {

// Whether it is a regular file that starts as a snapshot does.
bool is_snapshot(const std::string& path);

// Damage is an IoError. Any thread may read.
class Snapshot {
 public:
  explicit Snapshot(std::string path);

  [[nodiscard]] const std::vector<snapshot::Document>& documents() const { return documents_; }

  // The block's terms point into `room`.
  snapshot::Block read(const snapshot::Part& part, const snapshot::BlockPlace& place, std::string& room) const;

 private:
  void read_directory();
  [[nodiscard]] std::string_view checked_bytes(const snapshot::BlockPlace& place) const;
  void check_all_blocks() const;
  [[noreturn]] void refuse(const snapshot::Damage& damage) const;

  std::string path_;
  MappedFile file_;
  std::vector<snapshot::Document> documents_;
};

}  // namespace millrace
