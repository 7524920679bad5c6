#include "host/serve/standing_query.hpp"

#include <fmt/format.h>

#include "host/node/run.hpp"
#include "host/serve/result_sender.hpp"
#include "io/http/message.hpp"
#include "kernels/interruption.hpp"

namespace millrace::serve {
namespace {

// Neither is an IRI, so no stream has such an address.
const std::string updates_address = std::string(local_scheme) + "the KB's updates";
const std::string results_address = std::string(local_scheme) + "the results";

std::string without_scheme(std::string text) {
  for (std::size_t at = 0; (at = text.find(local_scheme, at)) != std::string::npos;)
    text.erase(at, local_scheme.size());
  return text;
}

}  // namespace

std::shared_ptr<StandingQuery> StandingQuery::make(const QueryDefinition& definition, const Surroundings& around,
                                                   const std::filesystem::path& folder, std::uint64_t first_id) {
  NoteTaker first;
  const auto query = std::make_shared<StandingQuery>(definition, read_definition(definition, around.options, first),
                                                     around, folder, first_id);
  for (const std::string& news : first.notes) query->note(news);
  return query;
}

StandingQuery::StandingQuery(const QueryDefinition& definition, RunOptions run, const Surroundings& around,
                             const std::filesystem::path& folder, std::uint64_t first_id)
    : Query(definition, run.operators[0],
            std::make_shared<Channel>(around.options.channels, folder.empty() ? folder : folder / "results", first_id)),
      around_(around),
      run_(std::move(run)),
      inbox_(around.options.channels),
      is_saved_(folder.empty()) {
  // Instances would all register the same stream, unless its name is a parameter.
  if (!definition.template_name.empty() &&
      read_as_template(definition, around.options).name == as_operator().query.name)
    keep_stream_private();
  if (!folder.empty()) run_.state = {folder / "run", around.options.state.interval};
  run_.resources.limits.message_bytes *= intake_growth;
  run_.default_output.sink = results_address;
  if (around.options.takes_updates) run_.kb_updates.source = updates_address;
  run_.ignores_silent_updates = true;
  run_.transport.local = this;
  run_.watcher = this;
  run_.diagnoses_early = true;
}

StandingQuery::~StandingQuery() {
  request_stop(false);
  join();
}

void StandingQuery::attach(std::vector<std::shared_ptr<Stream>> streams, bool is_restored) {
  streams_ = std::move(streams);
  for (const std::shared_ptr<Stream>& stream : streams_) {
    run_.streams.push_back(stream->reading());
    inbox_.add_stream(stream->channel(), stream->channel()->start_of_last(is_restored ? ~std::uint64_t{0} : 0));
  }
  if (is_restored && around_.options.takes_updates) around_.kb.feed_again(inbox_);
  is_saved_ = is_saved_ || is_restored;
}

void StandingQuery::start() {
  const std::scoped_lock lifecycle(lifecycle_);
  bool has_checkpoint = false;
  {
    const std::scoped_lock lock(mutex_);
    if (is_stopping_ || (thread_.joinable() && !failure_)) return;
    has_checkpoint = is_saved_ && !run_.state.path.empty();
  }
  thread_ = {};
  if (!has_checkpoint && around_.options.takes_updates) around_.kb.feed(inbox_);
  const std::scoped_lock lock(mutex_);
  if (is_stopping_) return;
  stop_.withdraw();
  failure_ = nullptr;
  has_returned_ = false;
  status_.state = QueryState::starting;
  settle_inbox();
  thread_ = std::jthread([this] { run(); });
}

void StandingQuery::run() {
  std::exception_ptr failure;
  std::string error;
  try {
    const Interruption interruption([this] {
      if (stop_.requested() && Clock::now() >= abandon_at_.load()) throw Error("it took too long to stop");
    });
    run_operators(run_, *this, stop_);
  } catch (const Error& cause) {
    failure = std::current_exception();
    error = for_clients(summary_of(cause));
  } catch (const std::exception& cause) {
    failure = std::current_exception();
    error = cause.what();
  }
  const std::scoped_lock lock(mutex_);
  if (failure && is_installed_ && !(is_stopping_ && is_cut_off_))
    around_.log.warn(Error(fmt::format("the query {} has failed: {}", name(), error)));
  failure_ = failure;
  has_returned_ = true;
  status_.error = error;
  status_.state = failure ? QueryState::failed : QueryState::finished;
  status_.held_bytes = 0;
  settle_inbox();
  changed_.notify_all();
}

void StandingQuery::wait_until_ready() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock,
                [&] { return has_returned_ || is_stopping_ || (status_.state != QueryState::starting && is_saved_); });
  if (failure_) std::rethrow_exception(failure_);
  if (is_stopping_) throw http::Refusal(503, "the server is stopping");
}

std::string StandingQuery::for_clients(const std::string& text) const {
  return around_.kb.store().without_paths(without_scheme(text));
}

void StandingQuery::settle_inbox() {
  const bool is_open = !is_paused_ && !is_cut_off_ && !has_returned_;
  inbox_.set_open(is_open, is_open && is_installed_);
}

void StandingQuery::install() {
  const std::scoped_lock lock(mutex_);
  is_installed_ = true;
  settle_inbox();
}

void StandingQuery::pause(std::string reason) {
  const std::scoped_lock lock(mutex_);
  is_paused_ = true;
  if (!reason.empty()) status_.error = std::move(reason);
  settle_inbox();
}

void StandingQuery::resume() {
  {
    const std::scoped_lock lock(mutex_);
    is_paused_ = false;
    status_.error.clear();
    settle_inbox();
  }
  start();
}

bool StandingQuery::is_paused() const {
  const std::scoped_lock lock(mutex_);
  return is_paused_;
}

void StandingQuery::request_stop(bool drains, Duration grace) {
  abandon_at_ = Clock::now() + grace;
  const std::scoped_lock lock(mutex_);
  is_stopping_ = true;
  is_cut_off_ = is_cut_off_ || !drains;
  if (is_cut_off_) settle_inbox();
  stop_.request();
  changed_.notify_all();
}

void StandingQuery::join() {
  const std::scoped_lock lifecycle(lifecycle_);
  thread_ = {};
}

QueryStatus StandingQuery::status() const {
  QueryStatus status = Query::status();
  if (status.state <= QueryState::running && is_paused()) status.state = QueryState::paused;
  for (const Channel::Reader::Backlog& backlog : inbox_.backlogs()) {
    status.backlog.bytes += backlog.bytes;
    status.backlog.missed += backlog.missed;
    status.backlog.age = std::max(status.backlog.age, backlog.age);
  }
  if (status.state == QueryState::finished) status.backlog = {.missed = status.backlog.missed};
  return status;
}

std::vector<std::shared_ptr<Stream>> StandingQuery::streams_held_for(Duration time) const {
  std::vector<std::shared_ptr<Stream>> held;
  for (std::size_t stream = 0; const Channel::Reader::Backlog& backlog : inbox_.backlogs()) {
    if (backlog.full_for > time) held.push_back(streams_[stream]);
    ++stream;
  }
  return held;
}

void StandingQuery::forgive() {
  const std::scoped_lock lock(mutex_);
  inbox_.set_open(false, false);
  settle_inbox();
}

void StandingQuery::observe(const RunStatus& status) {
  RunStatus::Input all;
  for (const RunStatus::Input& input : status.inputs) add_to(all, input);
  set_counts(all, status.queries[0], status.held_bytes);
  changed_.notify_all();
}

void StandingQuery::leave_out(const Error& reason, bool is_late, std::string_view statements) {
  const std::string source = without_scheme(reason.place().source);
  around_.rejects.add({is_late, source.substr(0, source.find(' ')), name()}, reason, statements);
}

std::unique_ptr<Receiver> StandingQuery::open_receiver(const Endpoint& endpoint) {
  if (endpoint.address == updates_address) return inbox_.open_updates(endpoint);
  const auto stream = std::ranges::find(run_.streams, endpoint.address, &StreamOptions::source);
  return inbox_.open_stream(stream - run_.streams.begin(), endpoint);
}

std::unique_ptr<Sender> StandingQuery::open_sender(const Endpoint& endpoint) {
  return open_result_sender(*results(), around_.options.channels, endpoint, [this] {
    const std::scoped_lock lock(mutex_);
    is_saved_ = true;
    changed_.notify_all();
  });
}

void StandingQuery::note(const std::string& news) {
  const std::scoped_lock lock(mutex_);
  keep_note(status_.notes, for_clients(news));
}

}  // namespace millrace::serve
