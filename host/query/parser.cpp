#include "host/query/parser.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "host/query/grammar.hpp"
#include "host/query/settle_sequences.hpp"

namespace millrace {

algebra::Query parse_query(std::string text, std::string source_name, std::string base, const Limits& limits,
                           const algebra::Filling& filling) {
  return parse_query(algebra::Query{std::move(source_name), std::move(text), std::move(base)}, limits, filling);
}

algebra::Query parse_query(algebra::Query query, const Limits& limits, const algebra::Filling& filling) {
  query.variables = filling.variables;
  algebra::Grammar(query, limits).whole_query(filling);
  return query;
}

namespace algebra {
namespace {

const std::vector<Variable>& columns_of(const Pattern& select) {
  const Pattern* pattern = &select;
  while (!std::holds_alternative<Project>(pattern->node)) pattern = inputs_of(*pattern).front();
  return std::get<Project>(pattern->node).variables;
}

}  // namespace

void Grammar::whole_query(const Filling& filling) {
  filling_ = filling;
  registration_and_prologue();
  query().form_range = token_range();
  Clauses clauses;
  if (at("SELECT")) {
    select_query(clauses);
  } else if (accept("CONSTRUCT")) {
    construct_query(clauses);
  } else if (accept("DESCRIBE")) {
    describe_query(clauses);
  } else if (accept("ASK")) {
    query().form = QueryForm::ask;
    stream_operator();
    dataset_clauses();
    where_clause(clauses);
  } else {
    fail_at_form();
  }
  modifier_clauses(clauses);
  if (token().kind != TokenKind::end) {
    const bool out_of_order = at("GROUP") || at("HAVING") || at("ORDER") || at("FROM");
    fail_expecting("the end of the query",
                   out_of_order ? "the order is FROM, WHERE, GROUP BY, HAVING, ORDER BY, LIMIT and OFFSET" : "");
  }

  settle_windows();
  query().pattern = apply_modifiers(*this, clauses);
  if (speaks_of_time_) settle_sequences(*this);
  if (query().form == QueryForm::select) query().selected = columns_of(*query().pattern);
  if (query().form == QueryForm::describe && query().described.empty()) {
    for (const Variable variable : visible_variables(query(), *query().pattern))
      query().described.emplace_back(variable);
  }
}

void Grammar::fail_at_form() const {
  constexpr std::array updates{"INSERT", "DELETE", "LOAD", "CLEAR", "CREATE", "DROP", "COPY", "MOVE", "ADD", "WITH"};
  if (std::ranges::any_of(updates, [this](const char* keyword) { return at(keyword); })) {
    fail_invalid(token_range(), "this is an update, not a query",
                 "a query starts with SELECT, CONSTRUCT, ASK or DESCRIBE; `millrace serve` takes an update at /sparql, "
                 "as `update=` or application/sparql-update");
  }
  const bool like_turtle = at(".") || token().kind == TokenKind::language;
  fail_expecting("SELECT, CONSTRUCT, ASK or DESCRIBE",
                 like_turtle ? "a query writes \"PREFIX ex: <...>\", with no at sign and no dot" : "");
}

void Grammar::select_query(Clauses& clauses) {
  const TextPosition start = token().begin;
  select_clause(clauses, true);
  dataset_clauses();
  if (window_used_early_) {  // An EXISTS among the columns named a window, which only now can be looked up.
    const TextPosition resume = token().begin;
    clauses = {};
    labels_.clear();
    go_to(start);
    select_clause(clauses, true);
    go_to(resume);
  }
  where_clause(clauses);
}

void Grammar::construct_query(Clauses& clauses) {
  query().form = QueryForm::construct;
  stream_operator();
  const bool has_template = at("{");
  if (has_template) template_quads(true);
  dataset_clauses();
  if (has_template) {
    where_clause(clauses);
  } else {
    construct_where(clauses);
  }
}

// The short form, whose triples are both template and pattern: they are read once as each.
void Grammar::construct_where(Clauses& clauses) {
  if (!accept("WHERE")) fail_expecting("a template in braces, or WHERE");
  const TextPosition start = token().begin;
  template_quads(false);
  go_to(start);
  clauses.where = group();
}

void Grammar::describe_query(Clauses& clauses) {
  query().form = QueryForm::describe;
  stream_operator();
  if (!accept("*")) {
    do {
      query().described.push_back(read_variable_or_iri());
    } while (at_variable() || token().is_iri());
  }
  dataset_clauses();
  if (at("WHERE") || at("{")) {
    where_clause(clauses);
  } else {
    clauses.where = make(Bgp{}, query().form_range);
  }
}

PatternPtr Grammar::subquery() {
  Clauses clauses;
  select_clause(clauses, false);
  where_clause(clauses);
  modifier_clauses(clauses);
  return apply_modifiers(*this, clauses);
}

void Grammar::select_clause(Clauses& clauses, bool is_outermost) {
  const std::size_t begin = here();
  clauses.is_select = true;
  expect("SELECT");
  const bool had_operator = is_outermost && stream_operator();
  if (at("DISTINCT") || at("REDUCED")) {
    (at("DISTINCT") ? clauses.distinct : clauses.reduced) = token_range();
    advance();
    if (is_outermost && !had_operator) stream_operator();
  }
  if (at("*")) {
    clauses.star = token_range();
    advance();
  }
  while (!clauses.star && (at_variable() || at("(") || at_function_name())) {
    clauses.selection.push_back(column(clauses));
  }
  if (!clauses.star && clauses.selection.empty()) fail_expecting(R"(a variable, "(" or "*")");
  clauses.select_range = since(begin);
}

bool Grammar::at_function_name() const {
  return token().kind == TokenKind::word && (find_aggregate(token().text) || find_built_in(token().text));
}

Clauses::Item Grammar::column(Clauses& clauses) {
  Clauses::Item item;
  const SourceRange first = token_range();
  const auto fail_unbracketed = [&] {
    fail_syntax(first, "an expression in SELECT needs brackets and a name", "write (COUNT(*) AS ?n)");
  };
  if (at_parameter()) {
    const Variable variable = variable_named(std::string(token().text));
    return {variable, primary(), first, true};
  }
  bool in_brackets = accept("(");
  if (in_brackets || !at_variable()) {
    if (!in_brackets && !is_continuous()) fail_unbracketed();
    aggregates_ = &clauses.aggregates;
    item.expression = expression();
    aggregates_ = nullptr;
    if (in_brackets && is_continuous() && accept(")")) in_brackets = false;
    if (!in_brackets && !at("AS")) fail_unbracketed();
    expect("AS");
  }
  item.variable_range = token_range();
  item.variable = read_variable();
  if (in_brackets) {
    expect(")");
  } else if (item.expression) {
    warn(since(first.begin), "SPARQL puts brackets around an expression and its name", "write (COUNT(*) AS ?n)");
  }
  return item;
}

void Grammar::dataset_clauses() {
  for (std::size_t begin = here(); accept("FROM"); begin = here()) {
    const bool named = accept("NAMED");
    if (window_declaration(begin, named)) continue;
    if (is_continuous()) accept("GRAPH");  // As the community group's drafts have it.
    std::string graph = iri_or_setting(named ? "an IRI, WINDOW or STREAM" : "an IRI, NAMED or STREAM");
    query().dataset.push_back({std::move(graph), named, since(begin)});
    if (at("[")) fail_syntax(token_range(), "only a stream can have a window", "write FROM STREAM <...> [...]");
  }
  windows_are_declared_ = true;
}

void Grammar::where_clause(Clauses& clauses) {
  if (!accept("WHERE") && !at("{")) fail_expecting("WHERE", at(",") ? "columns have no commas between them" : "");
  clauses.where = where_groups();
}

void Grammar::modifier_clauses(Clauses& clauses) {
  if (const std::size_t begin = here(); accept("GROUP")) {
    expect("BY");
    do {
      clauses.group_by.push_back(group_key());
    } while (at_variable() || at_constraint());
    clauses.group_by_range = since(begin);
  }
  aggregates_ = &clauses.aggregates;
  if (accept("HAVING")) {
    do {
      clauses.having.push_back(constraint());
    } while (at_constraint());
  }
  if (const std::size_t begin = here(); accept("ORDER")) {
    expect("BY");
    do {
      clauses.order_by.push_back(order_key());
    } while (at_variable() || at_constraint() || at("ASC") || at("DESC"));
    clauses.order_by_range = since(begin);
  }
  aggregates_ = nullptr;
  slice_clauses(clauses);
  if (const std::size_t begin = here(); accept("VALUES")) clauses.values = values(begin);
}

Clauses::Item Grammar::group_key() {
  const bool in_brackets = accept("(");
  Expression value = in_brackets ? expression() : variable_or_constraint();
  const bool is_variable = value.op == Operator::variable;
  Clauses::Item key{.variable = value.variable, .variable_range = value.range};
  if (in_brackets && accept("AS")) {
    key.variable_range = token_range();
    key.variable = read_variable();
  } else if (!is_variable) {
    key.variable = hidden_variable("key");
  }
  if (in_brackets) expect(")");
  if (!is_variable || key.variable != value.variable) key.expression = std::move(value);
  return key;
}

OrderBy::Key Grammar::order_key() {
  if (accept("DESC")) return {bracketed(), true};
  if (accept("ASC")) return {bracketed(), false};
  return {variable_or_constraint(), false};
}

Expression Grammar::variable_or_constraint() { return at_variable() ? primary() : constraint(); }

void Grammar::slice_clauses(Clauses& clauses) {
  const std::size_t begin = here();
  if (accept("LIMIT")) clauses.limit = slice_count();
  if (accept("OFFSET")) clauses.offset = slice_count();
  if (!clauses.limit && accept("LIMIT")) clauses.limit = slice_count();
  clauses.slice_range = since(begin);
}

// RSP-SPIN writes `LIMIT "3"^^http://www.w3.org/2001/XMLSchema#int` in every dialect, also where it writes no stream.
std::uint64_t Grammar::slice_count() {
  const std::string_view digits = token().text;
  const bool has_bare_datatype = std::string_view(query().text).substr(token().end).starts_with("^^http://");
  if (token().kind != TokenKind::string || !has_bare_datatype || digits.empty() ||
      !std::ranges::all_of(digits, is_ascii_digit)) {
    return read_count();
  }
  const std::uint64_t count = count_of(digits);
  warn(token_range(), "SPARQL writes this count without quotes and datatype");
  do {
    advance();
  } while (touches_previous() && token().kind != TokenKind::end && !at("}"));
  return count;
}

}  // namespace algebra
}  // namespace millrace
