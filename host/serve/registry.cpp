#include "host/serve/registry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/serve/laggards.hpp"
#include "io/http/message.hpp"
#include "io/text/iri.hpp"

namespace millrace::serve {
namespace {

using http::Refusal;

constexpr std::size_t most_observers = 16;
constexpr std::chrono::seconds time_to_stop{10};

void require_unread(const Directory& directory, const std::string& iri) {
  const std::vector<std::string> readers = directory.readers_of(iri);
  if (!readers.empty())
    throw Refusal(409, fmt::format("<{}> is read by {}", iri, fmt::join(readers, ", ")), "remove its readers first");
}

void require_fed(const Stream& stream) {
  if (!stream.producer().empty())
    throw Refusal(409, fmt::format("<{}> is the results of the query {}", stream.iri(), stream.producer()));
}

void require_no_instances(const Directory& directory, const std::string& name) {
  const std::vector<std::string> instances = directory.instances_of(name);
  if (!instances.empty()) {
    throw Refusal(409, fmt::format("the template {} has the instances {}", name, fmt::join(instances, ", ")),
                  "remove them first");
  }
}

void require_removable(const Directory& directory, const Query& query, const Registry::MayChange& may_change) {
  if (!may_change(query.definition())) throw Refusal(409, fmt::format("the name {} is another query's", query.name()));
  if (query.writes()) require_unread(directory, query.writes()->iri());
}

void take_out(Directory& directory, const Query& query) {
  if (query.writes()) directory.streams.erase(query.writes()->iri());
  directory.queries.erase(query.name());
}

void put_in(Directory& directory, Directory::QueryEntry entry) {
  const Query& query = *entry.query;
  if (query.writes()) directory.streams[query.writes()->iri()] = {query.writes()};
  directory.queries[query.name()] = std::move(entry);
}

std::vector<std::shared_ptr<Stream>> streams_for(const Query& query, const Directory& directory) {
  std::vector<std::shared_ptr<Stream>> streams;
  for (const std::string& iri : query.reads()) {
    if (!directory.streams.contains(iri)) {
      throw Refusal(409, fmt::format("this query reads <{}>, and there is no such stream", iri),
                    fmt::format("first PUT /streams/{}, or the query that registers it", percent_encoded(iri)));
    }
    streams.push_back(directory.stream(iri));
  }
  return streams;
}

}  // namespace

Registry::Registry(RegistryOptions options, const std::string& usual_base, RejectLog& rejects, Log& log, Stop& stop)
    : options_(std::move(options)),
      rejects_(rejects),
      log_(log),
      catalog_(options_, usual_base),
      kb_(options_, catalog_.folder_of_kb(), log, stop) {
  options_.defaults.query = kb_.store().options();
  restore();
}

Registry::~Registry() { stop(); }

// Every reader is in its place before anything runs, so no channel forgets what one of them still needs.
void Registry::restore() {
  Directory restored;
  const Catalog& catalog = catalog_.restored();
  std::string what;
  try {
    for (const auto& [number, first_id, definition] : catalog.streams) {
      what = fmt::format("the stream <{}>", definition.iri);
      const auto stream = std::make_shared<Stream>(definition, options_);
      stream->set_channel(std::make_shared<Channel>(options_.channels, catalog_.folder_of(number), first_id));
      restored.streams[definition.iri] = {stream, number};
    }
    for (const QueryDefinition& definition : catalog.templates)
      restored.templates[definition.name] = std::make_shared<QueryDefinition>(definition);
    for (const Catalog::Query& stored : catalog.queries) {
      what = "the query " + stored.definition.name;
      put_in(restored, restore(stored, restored));
    }
  } catch (const IoError&) {
    throw;
  } catch (const Error& error) {
    throw IoError(Place{options_.state.path}, fmt::format("{} does not fit these options: {}", what, summary_of(error)),
                  "start the server as before, and remove or replace it");
  }
  for (const auto& [name, entry] : restored.queries) entry.standing->start();
  directory_ = std::make_shared<Directory>(std::move(restored));
}

Directory::QueryEntry Registry::restore(const Catalog::Query& stored, const Directory& directory) {
  const auto query = StandingQuery::make(stored.definition, {options_, kb_, rejects_, log_},
                                         catalog_.folder_of(stored.number), stored.first_id);
  query->attach(streams_for(*query, directory), true);
  if (stored.is_paused) query->pause();
  query->install();
  Directory::QueryEntry entry{query, query.get(), stored.number};
  for (const auto& [number, url] : stored.observers) entry.observers[number] = make_observer(number, url, *query);
  return entry;
}

// One that is no longer allowed stays, but is sent nothing.
std::shared_ptr<Observer> Registry::make_observer(std::uint64_t number, const std::string& url,
                                                  const Query& query) const {
  auto observer = std::make_shared<Observer>(url, query, catalog_.folder_of(number));
  try {
    allowed_url(url, options_.observer_urls);
    observer->start();
  } catch (const Refusal& refusal) {
    log_.warn(Error(fmt::format("an observer of {} gets nothing: {}", query.name(), refusal.what())));
  }
  return observer;
}

DirectoryPtr Registry::directory() const {
  const std::scoped_lock lock(reading_);
  return directory_;
}

std::unique_lock<std::mutex> Registry::begin_change() {
  std::unique_lock lock(changing_);
  if (is_stopped_) throw Refusal(503, "the server is stopping");
  return lock;
}

void Registry::commit(Directory next) {
  catalog_.save(next);
  DirectoryPtr fresh = std::make_shared<Directory>(std::move(next));
  const std::scoped_lock lock(reading_);
  directory_.swap(fresh);
}

void Registry::check_room(std::size_t count, std::string_view what) const {
  if (count < options_.most_queries) return;
  throw Refusal(409, fmt::format("the server has its limit of {} {}", options_.most_queries, what),
                "remove one, or raise the limit with --max-queries");
}

bool Registry::put_stream(const StreamDefinition& definition) {
  const auto stream = std::make_shared<Stream>(definition, options_);
  const auto lock = begin_change();
  Directory next = *directory_;
  const Directory::StreamEntry old = next.streams[definition.iri];
  if (old.stream) require_fed(*old.stream);
  if (old.stream && stream->can_follow(*old.stream)) {
    if (old.stream->definition() == definition) return false;
    stream->set_channel(old.stream->channel());
    stream->set_counts(old.stream->counts());
    next.streams[definition.iri].stream = stream;
    commit(std::move(next));
    return false;
  }
  require_unread(next, definition.iri);
  if (!old.stream)
    check_room(std::ranges::count_if(next.streams, [](const auto& each) { return each.second.number > 0; }), "streams");
  const std::uint64_t number = catalog_.new_number();
  stream->set_channel(std::make_shared<Channel>(options_.channels, catalog_.folder_of(number),
                                                old.stream ? old.stream->channel()->first_id_of_successor() : 1));
  next.streams[definition.iri] = {stream, number};
  commit(std::move(next));
  if (!old.stream) return true;
  old.stream->channel()->close();
  catalog_.remove_folder(old.number);
  return false;
}

Stream::Counts Registry::post(const std::string& iri, const Message& message, Duration longest_wait) {
  try {
    const std::shared_ptr<Stream> stream = directory()->stream(iri);
    return stream->post(message, Clock::now() + longest_wait);
  } catch (const Error& error) {
    const auto* const refusal = dynamic_cast<const Refusal*>(&error);
    if (refusal == nullptr || refusal->status() != 429) rejects_.add({.stream = iri}, error, message.text);
    throw;
  }
}

void Registry::remove_stream(const std::string& iri) {
  const auto lock = begin_change();
  Directory next = *directory_;
  require_fed(*next.stream(iri));
  require_unread(next, iri);
  const Directory::StreamEntry old = next.streams.extract(iri).mapped();
  commit(std::move(next));
  old.stream->channel()->close();
  catalog_.remove_folder(old.number);
}

// Returns the streams that it would read.
std::vector<std::shared_ptr<Stream>> Registry::check_place(const Query& query, const MayChange& may_change) const {
  Directory next = *directory_;
  if (next.queries.contains(query.name())) {
    const std::shared_ptr<Query> old = next.query(query.name()).query;
    require_removable(next, *old, may_change);
    take_out(next, *old);
  }
  check_room(next.queries.size(), "queries");
  const std::string& owner = query.definition().owner;
  const auto is_owned = [&](const auto& each) { return each.second.query->definition().owner == owner; };
  if (const std::uint64_t quota = (options_.most_queries + 3) / 4;
      !owner.empty() && static_cast<std::uint64_t>(std::ranges::count_if(next.queries, is_owned)) >= quota)
    throw Refusal(409, fmt::format("this token has its limit of {} instances", quota),
                  "remove one, or send many as a table");
  if (query.writes() && next.streams.contains(query.writes()->iri())) {
    throw Refusal(409, fmt::format("this query registers <{}>, and there is such a stream", query.writes()->iri()),
                  "give it another name after REGISTER");
  }
  if (const std::string& name = query.definition().template_name;
      !name.empty() && next.template_named(name).text != query.definition().text)
    throw Refusal(409, "its template has been replaced meanwhile");
  return streams_for(query, next);
}

// It loads its KB while other changes go on, so its place is checked a second time.
bool Registry::put_query(const QueryDefinition& definition, const MayChange& may_change) {
  std::uint64_t first_id = 1;
  if (const DirectoryPtr now = directory(); now->queries.contains(definition.name)) {
    const Query& old = *now->query(definition.name).query;
    if (old.definition() == definition && old.status().state <= QueryState::paused) return false;
    first_id = old.results()->first_id_of_successor();
  }
  const std::uint64_t number = catalog_.new_number();
  std::shared_ptr<StandingQuery> query;
  std::optional<Directory::QueryEntry> old;
  try {
    query = StandingQuery::make(definition, {options_, kb_, rejects_, log_}, catalog_.folder_of(number), first_id);
    auto lock = begin_change();
    check_room(starting_.size(), "queries that are starting");
    const std::vector<std::shared_ptr<Stream>> streams = check_place(*query, may_change);
    query->attach(streams, false);
    starting_.insert(query.get());
    lock.unlock();
    query->start();
    query->wait_until_ready();
    lock = begin_change();
    starting_.erase(query.get());
    if (check_place(*query, may_change) != streams)
      throw Refusal(409, "one of its streams has been replaced meanwhile");
    old = install(query, number);
  } catch (...) {
    {
      const std::scoped_lock lock(changing_);
      starting_.erase(query.get());
    }
    query.reset();
    catalog_.remove_folder(number);
    throw;
  }
  if (old) retire(*old);
  return !old;
}

// Returns what it has replaced, whose observers it takes over.
std::optional<Directory::QueryEntry> Registry::install(const std::shared_ptr<StandingQuery>& query,
                                                       std::uint64_t number) {
  Directory next = *directory_;
  Directory::QueryEntry entry{query, query.get(), number};
  std::optional<Directory::QueryEntry> old;
  if (next.queries.contains(query->name())) {
    old = next.query(query->name());
    take_out(next, *old->query);
    for (const auto& [unused, observer] : old->observers) {
      const std::uint64_t own = catalog_.new_number();
      entry.observers[own] = make_observer(own, observer->url(), *query);
    }
  }
  put_in(next, std::move(entry));
  commit(std::move(next));
  query->install();
  return old;
}

void Registry::retire(const Directory::QueryEntry& entry) const {
  entry.standing->request_stop(false);
  entry.standing->join();
  entry.query->results()->close();
  for (const auto& [number, observer] : entry.observers) catalog_.remove_folder(number);
  catalog_.remove_folder(entry.number);
}

void Registry::remove_query(const std::string& name, const MayChange& may_change) {
  auto lock = begin_change();
  Directory next = *directory_;
  const Directory::QueryEntry old = next.query(name);
  require_removable(next, *old.query, may_change);
  take_out(next, *old.query);
  commit(std::move(next));
  lock.unlock();
  retire(old);
}

void Registry::set_paused(const std::string& name, bool is_paused) {
  const auto lock = begin_change();
  StandingQuery& query = *directory_->query(name).standing;
  const auto set = [&](bool pauses) { pauses ? query.pause() : query.resume(); };
  const bool was_paused = query.is_paused();
  set(is_paused);
  try {
    catalog_.save(*directory_);
  } catch (...) {
    set(was_paused);
    throw;
  }
}

std::pair<std::uint64_t, bool> Registry::put_observer(const std::string& query, const std::string& url) {
  const auto lock = begin_change();
  const Directory::QueryEntry& entry = directory_->query(query);
  const std::string bare = allowed_url(url, options_.observer_urls);
  for (const auto& [number, observer] : entry.observers) {
    if (observer->url() == bare) return {number, false};
  }
  if (entry.observers.size() == most_observers)
    throw Refusal(409, fmt::format("a query can have {} observers", most_observers));
  const std::uint64_t number = catalog_.new_number();
  Directory next = *directory_;
  next.queries[query].observers[number] = make_observer(number, bare, *entry.query);
  commit(std::move(next));
  return {number, true};
}

void Registry::remove_observer(const std::string& query, std::uint64_t number) {
  const auto lock = begin_change();
  if (!directory_->query(query).observers.contains(number))
    throw Refusal(404, fmt::format("the query {} has no observer {}", query, number));
  Directory next = *directory_;
  const std::shared_ptr<Observer> old = next.queries[query].observers.extract(number).mapped();
  commit(std::move(next));
  catalog_.remove_folder(number);
}

bool Registry::put_template(const QueryDefinition& definition) {
  if (read_as_template(definition, options_).windows.empty())
    throw QueryError("this template reads no stream", "give it FROM STREAM or FROM NAMED WINDOW");
  const auto lock = begin_change();
  Directory next = *directory_;
  const bool is_new = !next.templates.contains(definition.name);
  if (!is_new && next.template_named(definition.name) == definition) return false;
  if (is_new) check_room(next.templates.size(), "templates");
  require_no_instances(next, definition.name);
  next.templates[definition.name] = std::make_shared<QueryDefinition>(definition);
  commit(std::move(next));
  return is_new;
}

void Registry::remove_template(const std::string& name) {
  const auto lock = begin_change();
  require_no_instances(*directory_, directory_->template_named(name).name);
  Directory next = *directory_;
  next.templates.erase(name);
  commit(std::move(next));
}

void Registry::tick() {
  const DirectoryPtr now = directory();
  for (const auto& [iri, entry] : now->streams) entry.stream->tick();
  if (options_.patience) pause_laggards(*now, *options_.patience, log_);
}

// Those that feed others go first, so that their last results are taken too.
void Registry::stop() {
  {
    const std::scoped_lock lock(changing_);
    if (is_stopped_.exchange(true)) return;
    for (StandingQuery* const query : starting_) query->request_stop(false);
  }
  for (const auto& [iri, entry] : directory_->streams) entry.stream->refuse_posts();
  const Clock::time_point deadline = Clock::now() + time_to_stop;
  for (const Directory::QueryEntry* const entry : directory_->queries_in_order()) {
    entry->standing->request_stop(options_.state.path.empty(),
                                  std::max<Duration>(deadline - Clock::now(), time_to_stop / 10));
    entry->standing->join();
  }
}

}  // namespace millrace::serve
