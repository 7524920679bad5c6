#include <fmt/format.h>

#include <utility>

#include "host/query/grammar.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace::algebra {
namespace {

Term constant(std::string_view spelling) { return Constant{std::string(spelling)}; }

}  // namespace

bool Grammar::at_triples() const {
  return at_variable() || at_constant() || token().kind == TokenKind::blank_node || at("[") || at("(");
}

bool Grammar::at_verb() const {
  if (at_variable() || token().is_iri() || token().is_exactly("a")) return true;
  return !in_template_ && (at("^") || at("!") || at("(") || at_axis());
}

void Grammar::template_quads(bool allow_graphs, const std::optional<Term>& graph) {
  const bool was_in_template = std::exchange(in_template_, true);
  expect("{");
  while (!accept("}")) {
    if (allow_graphs && accept("GRAPH")) {
      template_quads(false, at_variable() || token().is_iri() ? read_variable_or_iri() : template_graph_node());
      accept(".");
      continue;
    }
    if (!at_triples()) fail_expecting(R"(a triple or "}")", "a template holds only triples");
    const auto* const graph_name = graph ? std::get_if<Constant>(&*graph) : nullptr;
    template_graph_bytes_ = graph_name != nullptr ? graph_name->spelling.size() : 0;
    TripleBlock block;
    triples_of_subject(block);
    for (TriplePattern& triple : block.triples) {
      query().construct_template.push_back(
          {std::move(triple.subject), std::move(triple.predicate), std::move(triple.object), graph, triple.range});
    }
    if (!accept(".") && !at("}") && !at("GRAPH")) fail_expecting(R"(".", ";", "," or "}")");
  }
  in_template_ = was_in_template;
}

Term Grammar::template_graph_node() {
  if (token().kind == TokenKind::blank_node) return labelled_node();
  if (!accept("[")) fail_expecting("the name of a graph");
  expect("]");
  return anonymous_node();
}

void Grammar::triples_of_subject(TripleBlock& block) {
  const std::size_t begin = here();
  const std::size_t before = block.triples.size() + block.paths.size();
  const Term subject = graph_node(block, "a subject");
  const bool stands_alone = block.triples.size() + block.paths.size() > before;
  if (!stands_alone || at_verb()) property_list(block, subject, begin);
}

void Grammar::property_list(TripleBlock& block, const Term& subject, std::size_t begin) {
  do {
    const Verb predicate = verb();
    do {
      const Term object = graph_node(block, "an object");
      if (const auto* const variable = std::get_if<Variable>(&predicate)) {
        block.triples.push_back({subject, *variable, object, since(begin)});
      } else if (const auto& path = std::get<PathExpression>(predicate); has_axis(path)) {
        block.paths.push_back(make(Path{subject, path, object}, since(begin)));
      } else {
        add_path(block, subject, path, object, since(begin));
      }
      if (in_template_) count_template_triple(block.triples.back());
    } while (accept(","));
    if (!at(";")) return;
    while (accept(";")) {
    }
    begin = here();
  } while (at_verb());
}

Term Grammar::graph_node(TripleBlock& block, std::string_view expected) {
  if (at_parameter()) return Constant{read_parameter()};
  if (at_variable()) return read_variable();
  if (token().kind == TokenKind::blank_node) return labelled_node();
  if (at("(")) return collection(block);
  if (!at("[")) return Constant{read_constant(expected)};

  const Level level(*this);
  advance();
  Term node = anonymous_node();
  if (!at("]")) property_list(block, node, here());
  expect("]");
  return node;
}

Term Grammar::collection(TripleBlock& block) {
  const Level level(*this);
  advance();
  Term head = at(")") ? constant(vocabulary::rdf_nil) : anonymous_node();
  for (Term cell = head; !accept(")");) {
    const std::size_t begin = here();
    Term item = graph_node(block, "an item or \")\"");
    Term next = at(")") ? constant(vocabulary::rdf_nil) : anonymous_node();
    block.triples.push_back({cell, constant(vocabulary::rdf_first), std::move(item), since(begin)});
    if (in_template_) count_template_triple(block.triples.back());
    block.triples.push_back({cell, constant(vocabulary::rdf_rest), next, since(begin)});
    if (in_template_) count_template_triple(block.triples.back());
    cell = std::move(next);
  }
  return head;
}

Term Grammar::anonymous_node() {
  if (in_template_) return Constant{fmt::format("_:-{}", ++template_nodes_)};
  return hidden_variable("blank");
}

Term Grammar::labelled_node() {
  const SourceRange range = token_range();
  std::string spelling(text_of(range));
  advance();
  if (in_template_) return Constant{std::move(spelling)};

  const auto [entry, is_new] = labels_.try_emplace(spelling);
  if (is_new) entry->second = {hidden_variable("blank"), current_bgp_};
  if (entry->second.bgp != current_bgp_) {
    fail_invalid(range, fmt::format("blank node {} is already used in another basic graph pattern", spelling),
                 "use a variable to join two patterns");
  }
  return entry->second.variable;
}

Grammar::Verb Grammar::verb() {
  if (!at_verb()) fail_expecting("a predicate");
  if (at_parameter()) return PathExpression{PathKind::link, read_parameter(true)};
  if (at_variable()) return read_variable();
  return in_template_ ? link(false) : path_list(PathKind::alternative);
}

// Section 18.2.2.4.
void Grammar::add_path(TripleBlock& block, const Term& from, const PathExpression& path, const Term& to,
                       SourceRange range) {
  if (path.kind == PathKind::link) {
    block.triples.push_back({from, Constant{path.iri}, to, range});
  } else if (path.kind == PathKind::inverse) {
    add_path(block, to, path.operands.front(), from, range);  // NOLINT(readability-suspicious-call-argument)
  } else if (path.kind == PathKind::sequence && !has_axis(path)) {
    Term start = from;
    for (const PathExpression& step : path.operands) {
      Term end = &step == &path.operands.back() ? to : hidden_variable("step");
      add_path(block, start, step, end, range);
      start = std::move(end);
    }
  } else {
    block.paths.push_back(make(Path{from, path, to}, range));
  }
}

}  // namespace millrace::algebra
