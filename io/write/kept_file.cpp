#include "io/write/kept_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "io/state/state.hpp"
#include "kb/atomic_file.hpp"

namespace millrace {
namespace {

void require_on_disk(const std::string& path) {
  if (const int failure = sync_to_disk(path))
    throw IoError(fmt::format("cannot write to {}: {}", path, std::generic_category().message(failure)));
}

}  // namespace

KeptFile::KeptFile(std::string path, std::string header, State* state, const std::string& record)
    : path_(std::move(path)), header_(std::move(header)), state_(state) {
  if (state == nullptr) return;
  state->keep(record, [this](Archive& archive) { transfer(archive); });
  if (path_ == "-") mark_.reset();
  if (!mark_ || mark_->fits(path_)) return;
  throw IoError(
      Place{path_},
      fmt::format("the job in {} had written {} bytes here, and they are changed or gone", state->path(), mark_->size),
      "nothing was changed; put that file back, or remove the state to start from the beginning");
}

void KeptFile::open() {
  file_.emplace(path_, is_continued() ? std::optional(mark_->size) : std::nullopt);
  if (!is_continued()) file_->write(header_);
}

void KeptFile::write(std::string_view text) {
  constexpr std::size_t most_unsynced_bytes = std::size_t{8} << 20U;
  file_->write(text);
  unsynced_bytes_ += text.size();
  if (state_ == nullptr || !mark_ || unsynced_bytes_ < most_unsynced_bytes) return;
  unsynced_bytes_ = 0;
  state_->do_ahead(path_, [path = path_] { require_on_disk(path); });
}

void KeptFile::close() {
  if (file_) file_->close();
}

void KeptFile::transfer(Archive& archive) {
  if (!archive.is_reading() && path_ != "-") {
    file_->end_member();
    const std::optional<FileMark> last = std::exchange(mark_, FileMark::of(path_));
    if (mark_ && (mark_ != last || !is_on_disk_)) {
      archive.bundle().before_commit.emplace_back([path = path_, is_new = !std::exchange(is_on_disk_, true)] {
        require_on_disk(path);
        if (is_new) sync_to_disk(std::filesystem::absolute(path).parent_path());
      });
    }
    if (last && !mark_) throw IoError(fmt::format("cannot go on writing to {}: it has been moved or removed", path_));
  }
  archive(mark_);
}

}  // namespace millrace
