// What users have registered, as they gave it. It is all that the catalog keeps: see docs/protocols.md.
#pragma once

#include "host/options/settings.hpp"
#include "io/state/archive.hpp"

namespace millrace::serve {

struct StreamDefinition {
  std::string iri;
  Settings settings;
  std::string mapping;
  std::string description;  // N-Triples.

  void transfer(Archive& archive);
  bool operator==(const StreamDefinition&) const = default;
};

// Also of a template, which has only the first three.
struct QueryDefinition {
  std::string name;
  std::string text;
  Settings settings;
  std::string template_name;
  std::string instances;  // CSV.
  std::string owner;      // Of an instance: see Caller::identity.

  void transfer(Archive& archive);
  bool operator==(const QueryDefinition&) const = default;
};

struct Catalog {
  // A number names a folder, and is never used again.
  struct Stream {
    std::uint64_t number = 0;
    std::uint64_t first_id = 1;
    StreamDefinition definition;

    void transfer(Archive& archive) { archive(number, first_id, definition); }
  };
  struct Query {
    std::uint64_t number = 0;
    std::uint64_t first_id = 1;
    QueryDefinition definition;
    bool is_paused = false;
    std::map<std::uint64_t, std::string> observers;

    void transfer(Archive& archive) { archive(number, first_id, definition, is_paused, observers); }
  };

  std::string base;
  bool takes_updates = true;
  std::uint64_t last_number = 0;
  std::vector<Stream> streams;
  std::vector<QueryDefinition> templates;
  std::vector<Query> queries;  // Each after those that it reads.

  void transfer(Archive& archive) { archive(base, takes_updates, last_number, streams, templates, queries); }
};

}  // namespace millrace::serve
