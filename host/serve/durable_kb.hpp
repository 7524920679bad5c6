// The server's KB with the channel of its updates, which standing queries follow and which outlasts a restart.
#pragma once

#include "host/serve/inbox.hpp"
#include "host/serve/options.hpp"
#include "host/store/kb_store.hpp"
#include "io/state/state_folder.hpp"

namespace millrace::serve {

class DurableKb {
 public:
  // Without a folder, nothing is kept.
  DurableKb(const RegistryOptions& options, const std::filesystem::path& folder, Log& log, Stop& stop);

  KbStore& store() { return store_; }
  void update(std::string text, const ProtocolDataset& dataset);

  // From the KB as it is now, or for a query that has a checkpoint, from all that is kept.
  void feed(Inbox& inbox) const;
  void feed_again(Inbox& inbox) const;

 private:
  // It is made anew, and removed with all in it.
  class ScratchFolder {
   public:
    explicit ScratchFolder(const std::filesystem::path& home);
    ~ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    [[nodiscard]] const std::string& path() const { return path_; }

   private:
    std::string path_;
  };

  void restore();
  void compact();

  ScratchFolder snapshots_;
  KbStore store_;
  std::shared_ptr<Channel> updates_;
  std::mutex mutex_;
  std::optional<StateFolder> folder_;  // Has the changes up to where `unsaved_` stands.
  std::optional<Channel::Reader> unsaved_;
  std::uint64_t saved_bytes_ = 0;
};

}  // namespace millrace::serve
