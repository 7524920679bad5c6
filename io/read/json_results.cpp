#include "io/read/json_results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "io/text/iri.hpp"
#include "io/text/spelling.hpp"
#include "io/text/unicode.hpp"
#include "kernels/error.hpp"

namespace millrace {
namespace {

using Json = nlohmann::json;

constexpr int solution_depth = 3;  // In the document, in "results", in "bindings".
constexpr int deepest = 32;

bool is_language(std::string_view tag) {
  const std::string_view first = tag.substr(0, tag.find('-'));
  return !first.empty() && std::ranges::all_of(first, is_ascii_letter) && !tag.ends_with('-') &&
         tag.find("--") == std::string_view::npos &&
         std::ranges::all_of(tag, [](char c) { return is_ascii_letter(c) || is_ascii_digit(c) || c == '-'; });
}

// Takes each solution out of the document as soon as it has been parsed, so that the document stays small.
class Reader {
 public:
  Reader(std::span<const std::string> variables, std::size_t term_bytes)
      : variables_(variables), term_bytes_(term_bytes) {}

  bool operator()(int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > deepest) throw SyntaxError("it is nested too deeply");
    if (event == Json::parse_event_t::key && depth < solution_depth) path_.at(depth - 1) = parsed.get<std::string>();
    if (event != Json::parse_event_t::object_end || depth != solution_depth || path_[0] != "results" ||
        path_[1] != "bindings") {
      return true;
    }
    std::vector<std::string>& row = rows_.emplace_back();
    for (const std::string& variable : variables_) {
      const auto term = parsed.find(variable);
      row.push_back(term == parsed.end() ? "" : spell(*term, variable));
      if (row.back().size() > term_bytes_)
        throw LimitError(fmt::format("a value of ?{} is longer than {}", variable, describe_bytes(term_bytes_)),
                         "raise the limit with --max-term");
    }
    return false;
  }

  std::vector<std::vector<std::string>> take() { return std::move(rows_); }

 private:
  std::string spell(const Json& term, const std::string& variable) {
    const auto check = [&](bool holds, std::string_view what) {
      if (!holds) throw SyntaxError(fmt::format("?{} has {} in solution {}", variable, what, rows_.size()));
    };
    const auto member = [&](const char* name) -> std::string_view {
      const auto found = term.find(name);
      if (found == term.end()) return {};
      check(found->is_string(), "no RDF 1.1 term");
      return found->get_ref<const std::string&>();
    };
    const std::string_view type = member("type");
    const std::string_view value = member("value");
    const std::string_view language = member("xml:lang");
    const std::string_view datatype = language.empty() ? member("datatype") : "";
    check(term.contains("value") && !term.contains("its:dir"), "no RDF 1.1 term");
    if (type == "bnode")
      return fmt::format("_:{}", labels_.try_emplace(std::string(value), labels_.size()).first->second);
    std::string spelling;
    if (type == "uri") {
      check(is_valid_iri(value), "an IRI that is relative or not valid");
      append_iri(spelling, value);
      return spelling;
    }
    check(type == "literal" || type == "typed-literal", "no RDF 1.1 term");  // The second is from the format's draft.
    check(datatype.empty() || is_valid_iri(datatype), "a datatype that is relative or not valid");
    check(language.empty() || is_language(language), "a language tag that is not valid");
    append_literal(spelling, value, datatype);
    if (!language.empty()) append_language(spelling, language);
    return spelling;
  }

  std::span<const std::string> variables_;
  std::size_t term_bytes_;
  std::array<std::string, solution_depth - 1> path_;
  std::unordered_map<std::string, std::size_t> labels_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace

std::vector<std::vector<std::string>> read_json_results(std::string_view text, std::span<const std::string> variables,
                                                        std::size_t term_bytes) {
  Reader reader(variables, term_bytes);
  try {
    const Json rest = Json::parse(text, std::ref(reader));
    if (!rest.is_object() || rest.value(Json::json_pointer("/results/bindings"), Json()) != Json::array())
      throw SyntaxError("it has no list of solutions");
  } catch (const Json::parse_error& error) {
    throw SyntaxError(error.byte > text.size() ? "it ends too soon"
                                               : fmt::format("it is not JSON, at byte {}", error.byte));
  } catch (const Json::exception&) {
    throw SyntaxError("it has no list of solutions");
  }
  return reader.take();
}

}  // namespace millrace
