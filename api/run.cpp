#include "host/node/run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "api/exchange.hpp"
#include "api/result.hpp"
#include "host/node/wiring.hpp"
#include "host/options/run_assembly.hpp"
#include "host/options/settings.hpp"

namespace millrace::v1 {

// The streams that neither an option nor a query supplies, in the order of their inboxes.
class PushedStreams {
 public:
  PushedStreams() = default;

  PushedStreams(const std::vector<Operator>& operators, const RunArguments::NamedPlaces& supplied) {
    for (const Operator& own : operators) {
      names_.emplace_back().base = own.query.base;
      names_.back().prefixes = own.query.prefixes;
      for (std::string& stream : streams_of(own.query)) {
        if (std::ranges::count(streams_, stream) == 0) streams_.push_back(std::move(stream));
      }
    }
    for (const Operator& own : operators) std::erase(streams_, own.query.name);
    for (const auto& place : supplied) {
      std::erase_if(streams_,
                    [&](const std::string& stream) { return place.first.empty() || means(place.first, stream); });
    }
  }

  [[nodiscard]] const std::vector<std::string>& all() const { return streams_; }

  [[nodiscard]] std::size_t number_of(std::string_view name) const {
    if (name.empty() && streams_.size() == 1) return 0;
    const auto found = std::ranges::find_if(streams_, [&](const std::string& stream) { return means(name, stream); });
    if (found != streams_.end()) return found - streams_.begin();
    if (streams_.empty()) throw_error(UsageError("nothing can be pushed, as every stream has its source"));
    throw_error(UsageError(name.empty() ? "there are several streams, so a push must name its own"
                                        : fmt::format("{} is not a stream that can be pushed to", name),
                           fmt::format("the streams to push to are {}", fmt::join(streams_, ", "))));
  }

 private:
  [[nodiscard]] bool means(std::string_view name, const std::string& stream) const {
    return std::ranges::any_of(names_, [&](const algebra::Query& own) { return spell_iri(name, own) == stream; });
  }

  std::vector<algebra::Query> names_;  // Only their prefixes and bases.
  std::vector<std::string> streams_;
};

// The run's thread sets it up, and the caller looks at it only once the run has started.
struct HeldRun {
  std::shared_ptr<Job> job = std::make_shared<Job>();
  Exchange exchange{job};
  PushedStreams pushed;

  void run(const std::vector<Query>& queries, const Settings& settings) {
    if (queries.empty()) throw UsageError("a run needs a query");
    RunArguments given;
    SettingsReader reader;
    given.declare(reader, "IRI");
    reader.apply(settings);
    std::vector<QuerySource> sources;
    for (const Query& query : queries) {
      const std::string name = queries.size() == 1 ? "<query>" : fmt::format("<query {}>", sources.size() + 1);
      sources.push_back({path_of(query, name), query.text});
    }
    std::vector<Operator> operators = read_operators(given, sources, *job);
    pushed = PushedStreams(operators, given.streams);
    for (const std::string& stream : pushed.all()) given.streams.emplace_back(stream, exchange.add_inbox(stream));
    RunOptions options = assemble_run(given, std::move(operators));
    connect(options);
    run_operators(std::move(options), *job, job->stop);
  }

  void connect(RunOptions& options) {
    exchange.set_limit(options.resources.memory_bytes);
    options.transport.local = &exchange;
    options.watcher = &exchange;
    options.default_output = {.sink = std::string(local_scheme) + "results", .format = ResultFormat::jsonl};
    for (StreamOptions& stream : options.streams) {
      if (!stream.source.starts_with(local_scheme)) continue;
      stream.producers = 1;
      stream.stop_at_error = stream.stop_at_error.value_or(true);
    }
    if (options.state.path.empty()) return;
    const Wiring wiring = wire(options.operators, options.streams, options.outputs, options.default_output);
    const auto is_local = [](const Wiring::Sink& sink) { return sink.options.sink.starts_with(local_scheme); };
    if (!pushed.all().empty() || std::ranges::any_of(wiring.sinks, is_local)) {
      throw UsageError("--state cannot keep pushed events or unread results",
                       "give every stream a --stream, and all results an --out");
    }
  }
};

namespace {

std::optional<Result> result_of(std::optional<std::string> line) {
  if (!line) return std::nullopt;
  return read_result(std::move(*line));
}

}  // namespace

struct __attribute__((visibility("hidden"))) Run::Parts {
  Parts(std::vector<Query> queries, Options options)
      : caller(held->job, std::move(options),
               [own = held, queries = std::move(queries)](const Settings& settings) { own->run(queries, settings); }) {}

  std::shared_ptr<HeldRun> held = std::make_shared<HeldRun>();
  Exchange& exchange = held->exchange;
  Caller caller;
};

Run::Run(std::vector<Query> queries, Options options)
    : parts_(std::make_unique<Parts>(std::move(queries), std::move(options))) {
  parts_->exchange.await_start(parts_->caller);
}

Run::Run(Run&& other) noexcept = default;
Run& Run::operator=(Run&& other) noexcept = default;
Run::~Run() = default;

void Run::push(std::string_view events, std::string_view stream) {
  parts_->exchange.push(parts_->caller, parts_->held->pushed.number_of(stream), events);
}

void Run::finish() { parts_->exchange.finish(parts_->caller); }
std::optional<Result> Run::next() { return result_of(parts_->exchange.take_result(parts_->caller, false)); }
std::optional<Result> Run::wait() { return result_of(parts_->exchange.take_result(parts_->caller, true)); }
void Run::stop() { parts_->exchange.stop(parts_->caller); }

}  // namespace millrace::v1
