// A channel's messages on disk, in files that are only appended to. docs/protocols.md has the format.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace millrace::serve {

// For one thread at a time.
class ChannelFiles {
 public:
  using Restore = std::function<void(std::uint64_t id, std::uint64_t stamp, std::string_view text)>;

  // Reads all that is there. What a crash cut short was never acknowledged, and is dropped; other damage is an IoError.
  ChannelFiles(std::filesystem::path folder, const Restore& restore);
  ~ChannelFiles();
  ChannelFiles(const ChannelFiles&) = delete;
  ChannelFiles& operator=(const ChannelFiles&) = delete;

  // Waits for the disk. All of them are kept, or none.
  void append(std::uint64_t first_id, std::uint64_t stamp, const std::vector<std::string>& texts);

  // The last message always stays, so that the ids go on.
  void forget_before(std::uint64_t id);

 private:
  [[nodiscard]] std::filesystem::path path_of(std::uint64_t first_id) const;
  std::uint64_t read(std::uint64_t id, bool is_last, const Restore& restore);
  void open_last();
  [[noreturn]] void fail() const;

  std::filesystem::path folder_;
  std::deque<std::uint64_t> firsts_;  // The id that each file starts with.
  int descriptor_ = -1;
  std::uint64_t size_ = 0;  // Of the last file.
};

}  // namespace millrace::serve
