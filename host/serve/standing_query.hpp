// A query that a client has registered. It is a run of its own, with its own threads, memory and checkpoints, so that
// nothing which happens to it touches another.
#pragma once

#include <thread>

#include "host/serve/durable_kb.hpp"
#include "host/serve/query.hpp"
#include "host/serve/query_settings.hpp"
#include "host/serve/reject_log.hpp"

namespace millrace::serve {

class StandingQuery final : public Query, Watcher, LocalEnds, NoteTaker {
 public:
  struct Surroundings {
    const RegistryOptions& options;
    DurableKb& kb;
    RejectLog& rejects;
    Log& log;
  };

  // Throws if the definition is bad. Without a folder it keeps nothing.
  static std::shared_ptr<StandingQuery> make(const QueryDefinition& definition, const Surroundings& around,
                                             const std::filesystem::path& folder, std::uint64_t first_id);
  StandingQuery(const QueryDefinition& definition, RunOptions run, const Surroundings& around,
                const std::filesystem::path& folder, std::uint64_t first_id);
  ~StandingQuery() override;

  // These go in this order. The streams are those of reads(), from their next messages unless it is restored.
  void attach(std::vector<std::shared_ptr<Stream>> streams, bool is_restored);
  void start();
  void wait_until_ready();  // Throws what keeps it from that.

  // Until then it holds no stream, since no one could pause it.
  void install();

  void pause(std::string reason = {});
  void resume();  // One that has failed starts again.
  [[nodiscard]] bool is_paused() const;

  // `drains` lets it take what has arrived. After `grace`, a running evaluation is given up. The second waits for the
  // end.
  void request_stop(bool drains, Duration grace = {});
  void join();

  [[nodiscard]] QueryStatus status() const override;

  // The streams for which it has had no room for that long.
  [[nodiscard]] std::vector<std::shared_ptr<Stream>> streams_held_for(Duration time) const;
  void forgive();  // That time starts again.

 private:
  void run();
  void settle_inbox();
  [[nodiscard]] std::string for_clients(const std::string& text) const;

  void observe(const RunStatus& status) override;
  void rest() override { inbox_.note_rest(results()->is_full()); }
  void leave_out(const Error& reason, bool is_late, std::string_view statements) override;
  std::unique_ptr<Receiver> open_receiver(const Endpoint& endpoint) override;
  std::unique_ptr<Sender> open_sender(const Endpoint& endpoint) override;
  void note(const std::string& news) override;
  void note_files(const std::string& /*news*/) override {}  // A client has nothing to do with them.

  Surroundings around_;
  RunOptions run_;
  std::vector<std::shared_ptr<Stream>> streams_;
  Inbox inbox_;
  std::condition_variable changed_;
  std::exception_ptr failure_;
  bool is_saved_ = false;  // It has a checkpoint, or needs none.
  bool is_installed_ = false;
  bool is_paused_ = false;
  bool is_cut_off_ = false;
  bool is_stopping_ = false;
  bool has_returned_ = false;
  std::atomic<Clock::time_point> abandon_at_ = Clock::time_point::max();
  std::mutex lifecycle_;  // For `thread_`.
  Stop stop_;
  std::jthread thread_;
};

}  // namespace millrace::serve
