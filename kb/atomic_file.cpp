#include "kb/atomic_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "kernels/error.hpp"

namespace millrace {

AtomicFile::AtomicFile(std::string path) : name_(std::move(path)) {
  struct stat old{};
  const bool exists = stat(name_.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode))
    throw IoError(Place{name_}, "this is not a regular file, so it cannot be replaced", "name a file");
  target_ = exists ? std::filesystem::canonical(name_) : std::filesystem::absolute(name_);
  for (unsigned attempt = 1; descriptor_ < 0; ++attempt) {
    draft_path_ = fmt::format("{}.draft{}", target_.string(), attempt);
    descriptor_ = open(draft_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0 && errno != EEXIST) fail();
  }
  if (exists) fchmod(descriptor_, old.st_mode & ACCESSPERMS);  // Not every file system has permissions.
}

AtomicFile::~AtomicFile() {
  close(descriptor_);
  if (!draft_path_.empty()) unlink(draft_path_.c_str());
}

void AtomicFile::write_at(std::uint64_t offset, std::string_view bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written =
        pwrite(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) done += static_cast<std::size_t>(written);
  }
}

void AtomicFile::commit() {
  if (fsync(descriptor_) != 0 || rename(draft_path_.c_str(), target_.c_str()) != 0) fail();
  draft_path_.clear();
  // If the folder cannot be synced, a power cut may bring back the old file, which is whole too.
  sync_to_disk(target_.parent_path());
}

int sync_to_disk(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int failure = descriptor < 0 || fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) close(descriptor);
  return failure;
}

void AtomicFile::fail() const {
  throw IoError(Place{name_}, "cannot write the file: " + std::generic_category().message(errno));
}

}  // namespace millrace
