// A file that appears whole or not at all: it is written as a draft beside its place, and then renamed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace millrace {

// Of a file or a folder. Returns the error, or 0.
int sync_to_disk(const std::string& path);

class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  ~AtomicFile();  // Removes a draft that was not committed.
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write_at(std::uint64_t offset, std::string_view bytes);

  // Waits for the disk, and replaces any file of that name.
  void commit();

  [[nodiscard]] const std::string& draft_path() const { return draft_path_; }

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::filesystem::path target_;  // With links followed.
  std::string draft_path_;
  int descriptor_ = -1;
};

}  // namespace millrace
