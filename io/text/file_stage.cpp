#include "io/text/file_stage.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "kernels/error.hpp"

namespace millrace {

FileStage::FileStage(const std::string& path, int stop_descriptor)
    : name_(path == "-" ? "<stdin>" : path), owned_(path != "-"), stop_descriptor_(stop_descriptor) {
  descriptor_ = owned_ ? ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK) : STDIN_FILENO;
  if (descriptor_ < 0) fail("open");

  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) return;  // The first read says what is wrong.
  if (S_ISDIR(status.st_mode)) {
    if (owned_) ::close(descriptor_);
    throw IoError(Place{name_}, "this is a directory, not a file", "name the files in it");
  }
  const off_t begin = ::lseek(descriptor_, 0, SEEK_CUR);  // Standard input may have been read in part.
  if (S_ISREG(status.st_mode) && begin >= 0 && begin < status.st_size) {
    range_ = FileRange{descriptor_, static_cast<std::uint64_t>(begin), static_cast<std::uint64_t>(status.st_size)};
  }
}

FileStage::~FileStage() {
  if (owned_) ::close(descriptor_);
}

std::optional<std::size_t> FileStage::pull(std::span<char> into, bool may_wait) {
  while (true) {
    if (!range_ && !readable(may_wait)) return std::nullopt;
    const ssize_t bytes = ::read(descriptor_, into.data(), into.size());
    if (bytes >= 0) {
      bytes_pulled_.fetch_add(static_cast<std::uint64_t>(bytes), std::memory_order_relaxed);
      return static_cast<std::size_t>(bytes);
    }
    if (errno != EINTR && errno != EAGAIN) fail("read");
  }
}

bool FileStage::readable(bool may_wait) const {
  std::array<pollfd, 2> watched{{{descriptor_, POLLIN, 0}, {stop_descriptor_, POLLIN, 0}}};
  while (::poll(watched.data(), watched.size(), may_wait ? -1 : 0) < 0) {
    if (errno != EINTR) fail("wait for");
  }
  if (watched[0].revents != 0) return true;
  if (may_wait) throw Interrupted();
  return false;
}

void FileStage::fail(const char* action) const {
  const std::string reason = std::generic_category().message(errno);
  throw IoError(Place{name_}, fmt::format("cannot {} the file: {}", action, reason));
}

}  // namespace millrace
