#include <fmt/format.h>

#include <array>
#include <utility>

#include "host/query/grammar.hpp"

namespace millrace {

algebra::Update parse_update(std::string text, std::string source_name, std::string base, const Limits& limits,
                             std::uint64_t most_bytes) {
  algebra::Update update{{.source = std::move(source_name), .text = std::move(text), .base = std::move(base)}};
  update.operations = algebra::Grammar(update.names, limits).whole_update(most_bytes);
  return update;
}

namespace algebra {
namespace {

using OperationKind = UpdateOperation::Kind;

template <class Visit>
void for_each_term_in(const std::vector<TemplateQuad>& quads, const Visit& visit) {
  for (const TemplateQuad& quad : quads) {
    for (const Term* term : {&quad.subject, &quad.predicate, &quad.object}) visit(*term, quad);
    if (quad.graph) visit(*quad.graph, quad);
  }
}

bool is_constant_from(const Term& term, char first) {
  const auto* const constant = std::get_if<Constant>(&term);
  return constant != nullptr && constant->spelling.starts_with(first);
}

}  // namespace

std::vector<UpdateOperation> Grammar::whole_update(std::uint64_t most_bytes) {
  windows_are_declared_ = true;
  most_template_bytes_ = most_bytes;
  std::vector<UpdateOperation> operations;
  for (read_prologue(); token().kind != TokenKind::end; read_prologue()) {
    const std::size_t begin = here();
    if (accept("LOAD")) {
      load_operation(begin);
    } else {
      operations.push_back(update_operation());
      operations.back().range = since(begin);
      count_template_bytes(sizeof(UpdateOperation) + operations.back().where.base.size());
    }
    if (!accept(";") && token().kind != TokenKind::end) fail_expecting(R"(";" or the end of the update)");
  }
  return operations;
}

// With SILENT, an operation that fails is one that does nothing.
void Grammar::load_operation(std::size_t begin) {
  const bool is_silent = accept("SILENT");
  read_iri();
  if (accept("INTO")) {
    expect("GRAPH");
    read_iri();
  }
  if (!is_silent) {
    fail_invalid(since(begin), "LOAD is refused, since a request may make the server read no file and fetch no URL",
                 "send the triples with INSERT DATA, or start the server with --kb FILE");
  }
}

UpdateOperation Grammar::update_operation() {
  static constexpr std::array<std::pair<std::string_view, OperationKind>, 6> keywords{
      {{"CLEAR", OperationKind::clear},
       {"DROP", OperationKind::drop},
       {"CREATE", OperationKind::create},
       {"ADD", OperationKind::add},
       {"COPY", OperationKind::copy},
       {"MOVE", OperationKind::move}}};
  for (const auto& [keyword, kind] : keywords) {
    if (accept(keyword)) return graph_operation(kind);
  }
  if (at("INSERT") || at("DELETE") || at("WITH")) return modify_operation();
  const bool is_query = at("SELECT") || at("CONSTRUCT") || at("ASK") || at("DESCRIBE");
  fail_expecting("INSERT, DELETE, WITH, CLEAR, DROP, CREATE, ADD, COPY or MOVE",
                 is_query ? "this is a query, and was sent as an update" : "");
}

UpdateOperation Grammar::graph_operation(OperationKind kind) {
  UpdateOperation operation{.kind = kind, .is_silent = accept("SILENT")};
  if (kind == OperationKind::add || kind == OperationKind::copy || kind == OperationKind::move) {
    operation.source = graph_or_default();
    expect("TO");
    operation.target = graph_or_default();
    return operation;
  }
  const std::size_t begin = here();
  GraphsNamed& target = operation.target;
  if (accept("GRAPH")) {
    target = {GraphsNamed::Kind::one, read_iri()};
  } else if (kind == OperationKind::create) {
    fail_expecting("GRAPH");
  } else if (accept("NAMED")) {
    target.kind = GraphsNamed::Kind::named;
  } else if (accept("ALL")) {
    target.kind = GraphsNamed::Kind::all;
  } else if (!accept("DEFAULT")) {
    fail_expecting("GRAPH, DEFAULT, NAMED or ALL");
  }
  target.range = since(begin);
  return operation;
}

GraphsNamed Grammar::graph_or_default() {
  const std::size_t begin = here();
  if (accept("DEFAULT")) return {.range = since(begin)};
  std::string name = read_iri(accept("GRAPH") ? "an IRI" : "DEFAULT, GRAPH or an IRI");
  return {GraphsNamed::Kind::one, std::move(name), since(begin)};
}

UpdateOperation Grammar::modify_operation() {
  UpdateOperation operation;
  forget_variables();
  labels_.clear();
  if (accept("WITH")) operation.with = read_iri();
  const bool may_be_short = operation.with.empty();
  const bool deletes = accept("DELETE");
  if (!deletes && !accept("INSERT")) fail_expecting("DELETE or INSERT");
  const bool is_data = may_be_short && accept("DATA");
  const bool is_pattern = may_be_short && deletes && !is_data && accept("WHERE");
  const TextPosition start = token().begin;
  std::vector<TemplateQuad>& quads = deletes ? operation.deleted : operation.inserted;
  quads = deletes ? deleted_quads() : update_quads();
  if (is_data) {
    check_data(quads);
  } else if (is_pattern) {
    go_to(start);
    update_pattern(operation);
  } else {
    if (deletes && accept("INSERT")) operation.inserted = update_quads();
    using_and_where(operation);
  }
  return operation;
}

std::vector<TemplateQuad> Grammar::update_quads() {
  template_quads(true);
  for (const TemplateQuad& quad : query().construct_template) {
    if (quad.graph && is_constant_from(*quad.graph, '_'))
      fail_syntax(quad.range, "the graph of this triple is named by a blank node", "name it with an IRI");
  }
  return std::exchange(query().construct_template, {});
}

std::vector<TemplateQuad> Grammar::deleted_quads() {
  std::vector<TemplateQuad> quads = update_quads();
  for_each_term_in(quads, [this](const Term& term, const TemplateQuad& quad) {
    if (!is_constant_from(term, '_')) return;
    fail_invalid(quad.range, "DELETE cannot have a blank node", "match it with a variable in WHERE");
  });
  return quads;
}

// A label belongs to one operation (SPARQL 1.1 Query, 19.6).
void Grammar::check_data(const std::vector<TemplateQuad>& quads) {
  std::unordered_set<std::string> labels;
  for_each_term_in(quads, [&](const Term& term, const TemplateQuad& quad) {
    if (std::holds_alternative<Variable>(term))
      fail_invalid(quad.range, "DATA cannot have a variable", "leave out DATA, and add a WHERE");
    if (is_constant_from(quad.subject, '"')) fail_invalid(quad.range, "a literal cannot be a subject");
    if (!is_constant_from(term, '_')) return;
    const std::string& label = std::get<Constant>(term).spelling;
    if (data_labels_.contains(label))
      fail_invalid(quad.range, fmt::format("blank node {} is already used in another operation", label));
    labels.insert(label);
  });
  data_labels_.merge(labels);
}

void Grammar::using_and_where(UpdateOperation& operation) {
  for (std::size_t begin = here(); accept("USING"); begin = here()) {
    const bool named = accept("NAMED");
    std::string graph = read_iri();
    operation.where.dataset.push_back({std::move(graph), named, since(begin)});
  }
  if (!accept("WHERE")) fail_expecting("WHERE", "triples with no pattern go in INSERT DATA or DELETE DATA");
  update_pattern(operation);
}

void Grammar::update_pattern(UpdateOperation& operation) {
  const std::size_t begin = here();
  Clauses clauses{.is_select = true, .where = group()};
  clauses.select_range = since(begin);
  if (!query().windows.empty() || speaks_of_time_) fail_invalid(since(begin), "an update cannot read a stream");

  Query& where = operation.where;
  std::unordered_set<Variable> selected;
  const auto select = [&](const Term& term, const TemplateQuad& quad) {
    const auto* const variable = std::get_if<Variable>(&term);
    if (variable == nullptr || !selected.insert(*variable).second) return;
    clauses.selection.push_back({.variable = *variable, .variable_range = quad.range});
    where.selected.push_back(*variable);
  };
  for_each_term_in(operation.deleted, select);
  for_each_term_in(operation.inserted, select);
  where.form_range = clauses.select_range;
  where.pattern = apply_modifiers(*this, clauses);
  where.variables = query().variables;
  where.base = query().base;
}

// A list of objects, or a long prefix, makes much of little text.
void Grammar::count_template_bytes(std::uint64_t bytes) {
  template_bytes_ += bytes;
  if (template_bytes_ <= most_template_bytes_) return;
  throw LimitError(place_of(query(), token_range()),
                   "this update needs more memory than the limit of " + describe_bytes(most_template_bytes_),
                   "send it in parts, or raise the limit with --memory");
}

void Grammar::count_template_triple(const TriplePattern& triple) {
  std::uint64_t bytes = sizeof(TemplateQuad) + template_graph_bytes_;
  for (const Term* term : {&triple.subject, &triple.predicate, &triple.object}) {
    if (const auto* const constant = std::get_if<Constant>(term)) bytes += constant->spelling.size();
  }
  count_template_bytes(bytes);
}

}  // namespace algebra
}  // namespace millrace
