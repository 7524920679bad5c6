#include "host/serve/query.hpp"

#include "host/plan/outputs.hpp"
#include "io/text/spelling.hpp"

namespace millrace::serve {

Query::Query(QueryDefinition definition, Operator own, std::shared_ptr<Channel> results)
    : definition_(std::move(definition)), operator_(std::move(own)), results_(std::move(results)) {
  const algebra::Query& query = operator_.query;
  for (const std::string& stream : streams_of(query)) reads_.emplace_back(without_brackets(stream));
  if (gives_graphs(query.form) && !query.name.empty())
    writes_ = std::make_shared<Stream>(std::string(without_brackets(query.name)), name(), results_);
}

QueryStatus Query::status() const {
  const std::scoped_lock lock(mutex_);
  return status_;
}

void Query::set_counts(const RunStatus::Input& input, const RunStatus::Query& output, std::uint64_t held_bytes) {
  if (writes_)
    writes_->set_counts({.events = results_->start_of_last(0) - results_->first_id(),
                         .triples = output.results,
                         .latest = output.watermark});
  const std::scoped_lock lock(mutex_);
  status_.state = results_->has_ended() ? QueryState::finished : QueryState::running;
  status_.input = input;
  status_.output = output;
  status_.held_bytes = held_bytes;
}

void add_to(RunStatus::Input& sum, const RunStatus::Input& more) {
  sum.events += more.events;
  sum.late += more.late;
  sum.rejected += more.rejected;
  sum.reached = std::max(sum.reached, more.reached);
}

}  // namespace millrace::serve
