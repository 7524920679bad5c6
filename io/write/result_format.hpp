// The text of results. A formatter keeps nothing between evaluations, so many threads may use one.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/timestamp.hpp"

namespace millrace {

enum class ResultFormat : std::uint8_t { nquads, trig, ntriples, turtle, jsonl, table, tsv, csv };

constexpr bool is_rdf(ResultFormat format) { return format <= ResultFormat::turtle; }
std::optional<ResultFormat> format_for_extension(std::string_view extension);

// What is the same for all results of a query.
struct ResultLayout {
  struct Prefix {
    std::string name;
    std::string iri;
  };
  std::string query;                 // An IRI, or the query's file.
  std::vector<std::string> columns;  // For a graph: subject, predicate, object.
  std::vector<Prefix> prefixes;
};

// The results of one evaluation.
struct Result {
  Timestamp time{};
  std::string_view graph;                   // The spelling of the event's name.
  std::span<const std::string_view> cells;  // Spellings, row after row; empty where unbound.
  std::size_t rows = 0;
};

class ResultFormatter {
 public:
  virtual ~ResultFormatter() = default;

  // What starts a file or a message.
  [[nodiscard]] virtual std::string header() const { return {}; }
  virtual void append(const Result& result, std::string& out) const = 0;
};

std::unique_ptr<ResultFormatter> make_formatter(ResultFormat format, ResultLayout layout);

}  // namespace millrace
