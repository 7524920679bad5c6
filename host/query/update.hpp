// From the text of a request in SPARQL 1.1 Update to its operations.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/query/algebra.hpp"
#include "io/text/limits.hpp"

namespace millrace {

namespace algebra {

struct GraphsNamed {
  enum class Kind : std::uint8_t { one, default_graph, named, all };
  Kind kind = Kind::default_graph;
  std::string name;  // A spelling, for `one`.
  SourceRange range;
};

// INSERT DATA, DELETE DATA and DELETE WHERE are all `modify`.
struct UpdateOperation {
  enum class Kind : std::uint8_t { modify, clear, drop, create, add, copy, move };
  Kind kind = Kind::modify;
  SourceRange range;

  bool is_silent = false;
  GraphsNamed source;
  GraphsNamed target;

  std::vector<TemplateQuad> deleted;
  std::vector<TemplateQuad> inserted;
  std::string with;  // A spelling, or empty.
  // A SELECT of the templates' variables, whose dataset is that of USING. It lacks its source and text, and for DATA
  // also a pattern.
  Query where;
};

struct Update {
  Query names;  // Its source and text.
  std::vector<UpdateOperation> operations;
};

}  // namespace algebra

// Throws as parse_query() does, also for a LOAD that is not SILENT. Its templates may take `most_bytes`.
algebra::Update parse_update(std::string text, std::string source_name, std::string base, const Limits& limits,
                             std::uint64_t most_bytes);

}  // namespace millrace
