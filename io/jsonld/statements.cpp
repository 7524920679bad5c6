#include "io/jsonld/statements.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/jsonld/lexical.hpp"
#include "io/read/event.hpp"
#include "io/text/iri.hpp"
#include "io/text/lexer.hpp"
#include "io/text/spelling.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace::jsonld {
namespace {

constexpr std::string_view rdf_json = "http://www.w3.org/1999/02/22-rdf-syntax-ns#JSON";

// A long prefix that is used often makes a small document stand for very much.
constexpr std::size_t most_growth = 16;

void check_iri(std::string_view iri, const Json& cause) {
  if (is_valid_iri(iri)) return;
  if (is_absolute_iri(iri) || iri.empty() || iri.starts_with('@') || iri.starts_with("_:")) {
    throw Flaw(cause.source, fmt::format("\"{}\" is not a valid IRI", shortened(iri.empty() ? cause.text : iri)),
               is_absolute_iri(iri) ? R"(write spaces and <>"{}|^`\ in percent encoding, such as %20)" : "");
  }
  throw Flaw(cause.source, fmt::format("the IRI \"{}\" is relative, and there is no base", shortened(iri)),
             "write it in full, or give the context a @base, or for a type a @vocab");
}

}  // namespace

void Statements::begin(std::uint64_t number, std::uint64_t label_scope) {
  statements_.clear();
  room_.release();
  number_ = number;
  label_scope_ = label_scope;
  fresh_nodes_ = bytes_ = 0;
}

std::string_view Statements::fresh_node(const Json& cause) {
  spelling_ = fmt::format("_:-{}_{}", number_, ++fresh_nodes_);
  return keep_spelling(cause);
}

std::string_view Statements::node(std::string_view iri_or_label, const Json& cause) {
  spelling_.clear();
  if (iri_or_label.starts_with("_:")) {
    append_any_blank_node(spelling_, iri_or_label.substr(2));
    if (label_scope_ > 0) spelling_.insert(2, fmt::format("-{}-", label_scope_));
  } else {
    check_iri(iri_or_label, cause);
    append_iri(spelling_, iri_or_label);
  }
  return keep_spelling(cause);
}

std::string_view Statements::predicate(std::string_view iri, const Json& cause) {
  count(iri.size(), cause);
  if (!is_valid_iri(iri)) return {};
  spelling_.clear();
  append_iri(spelling_, iri);
  return keep_spelling(cause);
}

std::string_view Statements::literal(const Json& value, std::string_view type, std::string_view language) {
  const auto type_or = [type](std::string_view usual) { return type.empty() ? without_brackets(usual) : type; };
  if (!type.empty() && type != "@json") check_iri(type, value);
  spelling_.clear();
  if (type == "@json") {
    std::string text;
    append_canonical(text, value);
    append_literal(spelling_, text, rdf_json);
  } else if (value.is_string()) {
    append_literal(spelling_, value.text, type);
    if (type.empty() && !language.empty()) append_language(spelling_, language);
  } else if (value.kind == Json::Kind::boolean) {
    append_literal(spelling_, value.text, type_or(vocabulary::xsd_boolean));
  } else if (const auto integer = integer_form(value); integer && type != without_brackets(vocabulary::xsd_double)) {
    append_literal(spelling_, *integer, type_or(vocabulary::xsd_integer));
  } else {
    append_literal(spelling_, double_form(value), type_or(vocabulary::xsd_double));
  }
  return keep_spelling(value);
}

void Statements::add(std::string_view subject, std::string_view predicate, std::string_view object,
                     std::string_view graph, const Json& cause) {
  count(sizeof(Statement) + subject.size() + predicate.size() + object.size() + graph.size(), cause);
  statements_.push_back({subject, predicate, object, graph, cause.position.line, cause.position.column});
}

std::string_view Statements::keep_spelling(const Json& cause) {
  if (spelling_.size() > limits_.term_bytes + 2) throw Flaw(cause.source, term_too_long({}, limits_.term_bytes));
  count(spelling_.size(), cause);
  auto* const kept = static_cast<char*>(room_.allocate(spelling_.size(), 1));
  return {kept, spelling_.copy(kept, spelling_.size())};
}

void Statements::count(std::size_t bytes, const Json& cause) {
  const std::size_t most = most_growth * std::max<std::size_t>(limits_.message_bytes, 1U << 20U);
  bytes_ += bytes;
  if (bytes_ <= most) return;
  throw Flaw(cause.source,
             LimitError(fmt::format("the statements of this document need more than {}", describe_bytes(most)),
                        "raise the limit with --max-message"));
}

}  // namespace millrace::jsonld
