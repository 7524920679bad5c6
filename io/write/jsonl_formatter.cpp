// One SPARQL 1.1 JSON results object a line, with the evaluation's time and the query's name.
#include <fmt/format.h>

#include "io/text/spelling.hpp"
#include "io/text/unicode.hpp"
#include "io/write/formatters.hpp"
#include "kernels/error.hpp"

namespace millrace {
namespace {

// Nothing needs escaping: every escape of a canonical lexical form is JSON's too, and other terms have none.
void append_term(std::string& out, std::string_view spelling) {
  const SpellingParts parts = split_spelling(spelling);
  switch (parts.kind) {
    case SpellingKind::iri: out += R"({"type":"uri","value":")"; break;
    case SpellingKind::blank_node: out += R"({"type":"bnode","value":")"; break;
    case SpellingKind::literal: out += R"({"type":"literal","value":")"; break;
  }
  out += parts.lexical;
  if (!parts.datatype.empty()) out.append(R"(","datatype":")").append(parts.datatype);
  if (!parts.language.empty()) out.append(R"(","xml:lang":")").append(parts.language);
  out += "\"}";
}

class JsonlFormatter final : public ResultFormatter {
 public:
  explicit JsonlFormatter(const ResultLayout& layout) {
    std::string names;
    for (const std::string& column : layout.columns) {
      names += (names.empty() ? "" : ",") + json_string(column);
      keys_.push_back(json_string(column) + ':');
    }
    after_time_ = fmt::format(R"(","query":{},"head":{{"vars":[{}]}},"results":{{"bindings":[)",
                              json_string(layout.query), names);
  }

  void append(const Result& result, std::string& out) const override {
    out.append(R"({"time":")").append(format_timestamp(result.time)).append(after_time_);
    for (std::size_t row = 0; row < result.rows; ++row) {
      out += row == 0 ? "{" : ",{";
      for (std::size_t column = 0; column < keys_.size(); ++column) {
        const std::string_view term = result.cells[(row * keys_.size()) + column];
        if (term.empty()) continue;
        if (out.back() != '{') out += ',';
        out += keys_[column];
        append_term(out, term);
      }
      out += '}';
    }
    out += "]}}\n";
  }

 private:
  std::vector<std::string> keys_;
  std::string after_time_;
};

}  // namespace

std::string json_string(std::string_view text) {
  std::string quoted;
  append_literal(quoted, find_invalid_utf8(text) == std::string_view::npos ? std::string(text) : printable(text));
  return quoted;
}

std::unique_ptr<ResultFormatter> make_jsonl_formatter(const ResultLayout& layout) {
  return std::make_unique<JsonlFormatter>(layout);
}

}  // namespace millrace
