// Turns the rows of a Jelly stream into statements of RDF 1.1. Each row builds on those before it.
#pragma once

#include <array>
#include <optional>

#include "io/jelly/fields.hpp"
#include "io/jelly/lookup.hpp"
#include "io/text/limits.hpp"
#include "io/text/statement.hpp"

namespace millrace::jelly {

class Decoder {
 public:
  // That many bytes can be read after each of a statement's terms.
  Decoder(const Limits& limits, std::size_t padding) : limits_(limits), padding_(padding) {}

  // Whether the row is a statement. Its errors have no place, and it cannot go on after one.
  bool decode(std::string_view row);

  // The last one, without a line. It lasts until the next row.
  [[nodiscard]] Statement statement() const { return {text(0), text(1), text(2), text(graph)}; }

 private:
  static constexpr unsigned graph = 3;

  struct Options {
    std::uint32_t physical_type = 0;
    std::uint32_t names = 0;
    std::uint32_t prefixes = 0;
    std::uint32_t datatypes = 0;
    std::uint32_t version = 0;
    bool operator==(const Options&) const = default;
  };

  // A position that a statement leaves out has the term that it had before.
  struct Term {
    std::string room;
    std::size_t size = 0;
    bool is_set = false;
  };

  [[nodiscard]] std::string_view text(unsigned position) const {
    return {terms_[position].room.data(), terms_[position].size};
  }

  bool decode(RowField field, std::string_view message);
  void expect(bool is_allowed, std::string_view row) const;
  void read_options(std::string_view message);
  void read_entry(std::string_view message, Lookup& table);
  void read_terms(std::string_view message, unsigned first, unsigned end);
  void read_term(unsigned position, TermField field, std::string_view message);
  std::pair<const Lookup::Entry*, const Lookup::Entry*> read_iri(std::string_view message);
  void spell_iri(std::string_view message, Term& term);
  void spell_literal(std::string_view message);
  char* resize(Term& term, std::size_t size) const;
  void check_size(std::size_t bytes) const;

  Limits limits_;
  std::size_t padding_;
  std::optional<Options> options_;
  PhysicalType type_ = PhysicalType::unspecified;
  Lookup names_{"name"};
  Lookup prefixes_{"prefix"};
  Lookup datatypes_{"datatype"};
  Lookup::Entry no_prefix_;
  std::uint32_t last_name_ = 0;
  std::uint32_t last_prefix_ = 0;
  std::array<Term, 4> terms_;
  std::string spelling_;
};

}  // namespace millrace::jelly
