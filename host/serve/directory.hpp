// All that a server has at one moment. It never changes, so a request needs no lock to read it.
#pragma once

#include "host/serve/observer.hpp"
#include "host/serve/standing_query.hpp"

namespace millrace::serve {

struct Directory {
  struct StreamEntry {
    std::shared_ptr<Stream> stream;
    std::uint64_t number = 0;  // 0 unless clients feed it.
  };
  struct QueryEntry {
    std::shared_ptr<Query> query;
    StandingQuery* standing = nullptr;  // The same object. Null for an operator of a network.
    std::uint64_t number = 0;
    std::map<std::uint64_t, std::shared_ptr<Observer>> observers;
  };

  std::map<std::string, StreamEntry> streams;
  std::map<std::string, QueryEntry> queries;
  std::map<std::string, std::shared_ptr<const QueryDefinition>> templates;

  // These three throw a Refusal if there is none.
  [[nodiscard]] const std::shared_ptr<Stream>& stream(const std::string& iri) const;
  [[nodiscard]] const QueryEntry& query(const std::string& name) const;
  [[nodiscard]] const QueryDefinition& template_named(const std::string& name) const;

  [[nodiscard]] std::vector<const QueryEntry*> queries_in_order() const;  // Each after those that it reads.
  [[nodiscard]] std::vector<std::string> readers_of(const std::string& iri) const;
  [[nodiscard]] std::vector<std::string> instances_of(const std::string& template_name) const;
};

using DirectoryPtr = std::shared_ptr<const Directory>;

}  // namespace millrace::serve
