// The statements of one document, with their terms, which are held back until all of it has proved to be good.
#pragma once

#include <memory_resource>
#include <string>
#include <vector>

#include "io/jsonld/json.hpp"
#include "io/text/statement.hpp"

namespace millrace::jsonld {

// Every view that it returns is a canonical spelling, and lasts until the next begin(). Throws Flaw at `cause`.
class Statements {
 public:
  explicit Statements(const Limits& limits) : limits_(limits) {}

  // `number` is in the names of anonymous nodes, and `label_scope`, unless it is 0, in those of the others.
  void begin(std::uint64_t number, std::uint64_t label_scope);

  std::string_view fresh_node(const Json& cause);
  std::string_view node(std::string_view iri_or_label, const Json& cause);

  // Empty if RDF allows no such predicate.
  std::string_view predicate(std::string_view iri, const Json& cause);

  // Of a string, a number or a boolean; with the type @json, of anything. Only a string with no type has a language.
  std::string_view literal(const Json& value, std::string_view type, std::string_view language);

  void add(std::string_view subject, std::string_view predicate, std::string_view object, std::string_view graph,
           const Json& cause);

  [[nodiscard]] const std::vector<Statement>& all() const { return statements_; }

 private:
  std::string_view keep_spelling(const Json& cause);
  void count(std::size_t bytes, const Json& cause);

  Limits limits_;
  std::vector<char> first_room_ = std::vector<char>(std::size_t{64} << 10U);
  std::pmr::monotonic_buffer_resource room_{first_room_.data(), first_room_.size()};
  std::vector<Statement> statements_;
  std::string spelling_;
  std::uint64_t number_ = 0;
  std::uint64_t label_scope_ = 0;
  std::uint64_t fresh_nodes_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace millrace::jsonld
