// What clients register, and the rules by which it fits together. Any thread may call it.
//
// A change is made to a copy of the directory, which is saved and only then replaces it. So one that throws, usually a
// Refusal, has changed nothing. Each `put` returns whether the thing is new.
#pragma once

#include <set>

#include "host/serve/catalog_folder.hpp"

namespace millrace::serve {

class Registry {
 public:
  // Loads the KB, and starts all that its state has.
  Registry(RegistryOptions options, const std::string& usual_base, RejectLog& rejects, Log& log, Stop& stop);
  ~Registry();
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;

  [[nodiscard]] const RegistryOptions& options() const { return options_; }
  [[nodiscard]] DurableKb& kb() { return kb_; }
  [[nodiscard]] DirectoryPtr directory() const;
  [[nodiscard]] std::string folder_of_source(const std::string& name) const { return catalog_.folder_of_source(name); }
  [[nodiscard]] bool is_stopped() const { return is_stopped_; }

  bool put_stream(const StreamDefinition& definition);
  Stream::Counts post(const std::string& iri, const Message& message, Duration longest_wait);
  void remove_stream(const std::string& iri);

  // `may_change` says whether the caller may replace or remove the query that has the name.
  using MayChange = std::function<bool(const QueryDefinition&)>;
  bool put_query(const QueryDefinition& definition, const MayChange& may_change);
  void remove_query(const std::string& name, const MayChange& may_change);
  void set_paused(const std::string& name, bool is_paused);

  // Returns its number too.
  std::pair<std::uint64_t, bool> put_observer(const std::string& query, const std::string& url);
  void remove_observer(const std::string& query, std::uint64_t number);

  bool put_template(const QueryDefinition& definition);
  void remove_template(const std::string& name);

  // Moves the clocks of streams, and pauses the queries that hold up others. To be called often.
  void tick();

  // Lets each query take what has arrived, and refuses all further changes.
  void stop();

 private:
  void restore();
  Directory::QueryEntry restore(const Catalog::Query& stored, const Directory& directory);
  [[nodiscard]] std::unique_lock<std::mutex> begin_change();
  void commit(Directory next);
  void check_room(std::size_t count, std::string_view what) const;
  std::vector<std::shared_ptr<Stream>> check_place(const Query& query, const MayChange& may_change) const;
  std::optional<Directory::QueryEntry> install(const std::shared_ptr<StandingQuery>& query, std::uint64_t number);
  std::shared_ptr<Observer> make_observer(std::uint64_t number, const std::string& url, const Query& query) const;
  void retire(const Directory::QueryEntry& entry) const;

  RegistryOptions options_;
  RejectLog& rejects_;
  Log& log_;
  CatalogFolder catalog_;
  DurableKb kb_;
  std::mutex changing_;
  std::set<StandingQuery*> starting_;
  std::atomic<bool> is_stopped_ = false;
  mutable std::mutex reading_;
  DirectoryPtr directory_;
};

}  // namespace millrace::serve
