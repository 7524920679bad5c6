#include "host/serve/durable_kb.hpp"

#include <fmt/format.h>

#include "host/serve/state_record.hpp"

namespace millrace::serve {
namespace {

constexpr std::uint64_t least_compacted_bytes = std::uint64_t{1} << 20U;

}  // namespace

// Under --state it has the same name each time, so a killed server leaves only one behind.
DurableKb::ScratchFolder::ScratchFolder(const std::filesystem::path& home) {
  if (!home.empty()) {
    path_ = home / "snapshots";
    std::filesystem::remove_all(path_);
    std::filesystem::create_directories(path_);
    return;
  }
  path_ = std::filesystem::temp_directory_path() / "millrace-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr)
    throw IoError(fmt::format("cannot make {}: {}", path_, std::generic_category().message(errno)));
}

DurableKb::ScratchFolder::~ScratchFolder() {
  std::error_code unused;
  std::filesystem::remove_all(path_, unused);
}

DurableKb::DurableKb(const RegistryOptions& options, const std::filesystem::path& folder, Log& log, Stop& stop)
    : snapshots_(folder),
      store_(options.defaults.query, options.resources, snapshots_.path(), log, stop),
      updates_(std::make_shared<Channel>(options.channels, folder.empty() ? folder : folder / "updates")) {
  if (folder.empty()) return;
  folder_.emplace(folder);
  restore();
}

void DurableKb::restore() {
  std::uint64_t next = 1;
  std::vector<std::string> changes;
  read_record(*folder_, "changes", [&](Archive& archive) { archive(next, changes); });
  for (const std::string& patch : changes) {
    store_.restore(patch);
    saved_bytes_ += patch.size();
  }
  unsaved_.emplace(updates_, next);
  if (unsaved_->front().missed > 0) throw folder_->damaged("updates", "some of the KB's updates are missing");
  Channel::Reader reader(updates_, next);
  while (const std::optional<Channel::Entry> entry = reader.front().entry) {
    store_.restore(*entry->text);
    reader.pass(entry->id);
  }
}

void DurableKb::update(std::string text, const ProtocolDataset& dataset) {
  const std::scoped_lock lock(mutex_);
  if (unsaved_) unsaved_->hold(true);
  if (unsaved_ && unsaved_->backlog().bytes > std::max(saved_bytes_, least_compacted_bytes)) compact();
  store_.update(std::move(text), dataset, [&](const std::vector<std::string>& patches) { updates_->append(patches); });
}

void DurableKb::compact() {
  store_.show_changes([&](std::vector<std::string> changes) {
    std::uint64_t next = updates_->end();
    saved_bytes_ = write_record(*folder_, "changes", [&](Archive& archive) { archive(next, changes); });
    unsaved_->go_to(next);
  });
}

void DurableKb::feed(Inbox& inbox) const {
  store_.show_changes(
      [&](const std::vector<std::string>& changes) { inbox.follow_updates(updates_, updates_->end(), changes); });
}

void DurableKb::feed_again(Inbox& inbox) const {
  inbox.follow_updates(updates_, updates_->start_of_last(~std::uint64_t{0}), {});
}

}  // namespace millrace::serve
