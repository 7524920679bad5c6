// A run that its files define, shown as a server's streams and queries.
#pragma once

#include "host/node/wiring.hpp"
#include "host/serve/directory.hpp"

namespace millrace::serve {

class NetworkView final : Watcher, LocalEnds {
 public:
  // Makes the run report to it, and give it a copy of each operator's results.
  NetworkView(RunOptions& run, const ChannelLimits& limits, RejectLog& rejects);

  [[nodiscard]] const DirectoryPtr& directory() const { return directory_; }

 private:
  struct Input {
    std::shared_ptr<Stream> stream;
    std::string source;
  };

  void observe(const RunStatus& status) override;
  void leave_out(const Error& reason, bool is_late, std::string_view statements) override;
  std::unique_ptr<Receiver> open_receiver(const Endpoint& endpoint) override;
  std::unique_ptr<Sender> open_sender(const Endpoint& endpoint) override;

  Wiring wiring_;
  RejectLog& rejects_;
  std::vector<std::shared_ptr<Query>> queries_;  // These two are numbered as in the wiring.
  std::vector<Input> inputs_;
  DirectoryPtr directory_;
};

}  // namespace millrace::serve
