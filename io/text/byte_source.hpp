// Bytes from a file, a pipe or memory, as UTF-8 text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace millrace {

// Thrown by a read that was waiting when its stop descriptor became readable.
struct Interrupted : std::exception {};

// A range of a regular file that any thread may read with pread, for as long as its source lives.
struct FileRange {
  int descriptor = -1;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Waits for at least one byte, and returns how many it stored: 0 at the end.
  virtual std::size_t read(std::span<char> into) = 0;

  // Whether read() would return without waiting for another process. Always true of a regular file.
  virtual bool ready() = 0;

  // The next bytes without consuming them. Waits for the first, then takes what is ready, up to `most`.
  virtual std::string_view peek(std::size_t most) = 0;

  // The whole text's place in its file, if that is regular and needs no decoding.
  [[nodiscard]] virtual std::optional<FileRange> file_range() const = 0;

  // The share of the underlying file that has been consumed, from 0 to 1, if its size is known.
  [[nodiscard]] virtual std::optional<double> progress() const = 0;

  // What to poll while it is not ready.
  [[nodiscard]] virtual int descriptor() const { return -1; }
};

// Opens a file, or standard input for "-". It undoes gzip and zstd (known by their content, with any number of
// members), turns UTF-16 and UTF-32 into UTF-8, and drops a byte order mark. Opening a pipe does not wait.
// A wait ends with Interrupted once `stop_descriptor`, if given, is readable.
std::unique_ptr<ByteSource> open_text(const std::string& path, int stop_descriptor = -1);

// The same, but it undoes only the compression.
std::unique_ptr<ByteSource> open_binary(const std::string& path, int stop_descriptor = -1);

// Borrows `text`, and gives it as it is.
std::unique_ptr<ByteSource> text_in_memory(std::string_view text);

// All of a small file, decoded like open_text. Throws LimitError, naming `option`, past `most_bytes`.
std::string read_text(const std::string& path, std::size_t most_bytes, std::string_view option);

}  // namespace millrace
