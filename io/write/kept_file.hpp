// An output that a resumed job goes on with. A regular file is cut back to its checkpoint, so it has everything once.
// A pipe cannot be, and gets again what came after the checkpoint.
#pragma once

#include <optional>
#include <string>

#include "io/state/file_mark.hpp"
#include "io/write/output_file.hpp"

namespace millrace {

class State;

class KeptFile {
 public:
  // `header` starts it. `state` may be null. It checks the file, and changes nothing before open().
  KeptFile(std::string path, std::string header, State* state, const std::string& record);
  KeptFile(const KeptFile&) = delete;
  KeptFile& operator=(const KeptFile&) = delete;

  void open();
  void write(std::string_view text);
  void close();

  // Whether it has all that was written before the checkpoint.
  [[nodiscard]] bool is_continued() const { return mark_ && mark_->size > 0; }

 private:
  void transfer(Archive& archive);

  std::string path_;
  std::string header_;
  State* state_;
  std::size_t unsynced_bytes_ = 0;
  std::optional<FileMark> mark_;
  std::optional<OutputFile> file_;
  bool is_on_disk_ = false;  // Up to the mark.
};

}  // namespace millrace
