// A query as the server shows it. Any thread may call it.
#pragma once

#include "host/serve/definitions.hpp"
#include "host/serve/stream.hpp"

namespace millrace::serve {

enum class QueryState : std::uint8_t { starting, running, paused, finished, failed };

struct QueryStatus {
  QueryState state = QueryState::starting;
  RunStatus::Input input;  // Of all its streams.
  RunStatus::Query output;
  std::uint64_t held_bytes = 0;
  Channel::Reader::Backlog backlog;
  std::deque<std::string> notes;
  std::string error;
};

class Query {
 public:
  Query(QueryDefinition definition, Operator own, std::shared_ptr<Channel> results);
  virtual ~Query() = default;
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;

  [[nodiscard]] const QueryDefinition& definition() const { return definition_; }
  [[nodiscard]] const std::string& name() const { return definition_.name; }
  [[nodiscard]] const Operator& as_operator() const { return operator_; }
  [[nodiscard]] const std::vector<std::string>& reads() const { return reads_; }  // Bare IRIs.
  [[nodiscard]] bool reads(const std::string& iri) const { return std::ranges::count(reads_, iri) > 0; }
  [[nodiscard]] const std::shared_ptr<Channel>& results() const { return results_; }

  // Its results under the name that it registers. Null unless they are graphs, and have one.
  [[nodiscard]] const std::shared_ptr<Stream>& writes() const { return writes_; }

  [[nodiscard]] virtual QueryStatus status() const;
  void set_counts(const RunStatus::Input& input, const RunStatus::Query& output, std::uint64_t held_bytes);

  // They count themselves, and may outlive it.
  [[nodiscard]] const std::shared_ptr<std::atomic<std::uint64_t>>& subscribers() const { return subscribers_; }

 protected:
  void keep_stream_private() { writes_.reset(); }

  mutable std::mutex mutex_;
  QueryStatus status_;

 private:
  QueryDefinition definition_;
  Operator operator_;
  std::vector<std::string> reads_;
  std::shared_ptr<Channel> results_;
  std::shared_ptr<Stream> writes_;
  std::shared_ptr<std::atomic<std::uint64_t>> subscribers_ = std::make_shared<std::atomic<std::uint64_t>>(0);
};

void add_to(RunStatus::Input& sum, const RunStatus::Input& more);

}  // namespace millrace::serve
