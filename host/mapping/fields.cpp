#include "host/mapping/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/plan/scoping.hpp"
#include "host/query/traversal.hpp"

namespace millrace {
namespace {

using FieldKind = records::Field::Kind;

void refuse_unless_mapping(const algebra::Query& query) {
  using namespace algebra;
  const auto refuse = [&](SourceRange range, const std::string& message, const char* help) {
    throw QueryError(place_of(query, range), message, help);
  };
  const char* const only_fields =
      "its variables are the fields of a record; the query that reads the stream can join them with more";
  if (query.form != QueryForm::construct)
    refuse(query.form_range, "a mapping is a CONSTRUCT query", "its template is the event that each record becomes");
  if (!query.windows.empty()) refuse(query.windows.front().range, "a mapping has no window", only_fields);
  if (!query.dataset.empty())
    refuse(query.dataset.front().range, "a mapping has no FROM", "--stream names the records");
  for (const TemplateQuad& quad : query.construct_template) {
    if (quad.graph) refuse(quad.range, "a mapping's template has no GRAPH", "each record becomes one event");
  }
  for_each_pattern(*query.pattern, [&](const Pattern& pattern) {
    const auto* const bgp = std::get_if<Bgp>(&pattern.node);
    if (bgp != nullptr && !bgp->triples.empty()) refuse(pattern.range, "a mapping matches no triples", only_fields);
    if (is_one_of<Path, Graph, Window, Service, Sequence, Related>(pattern))
      refuse(pattern.range, fmt::format("a mapping cannot have {}", name_of(pattern)), only_fields);
  });
  for_each_expression(*query.pattern, [&](const Expression& expression) {
    if (expression.op != algebra::Operator::now && expression.op < algebra::Operator::timestamp) return;
    refuse(expression.range, fmt::format("a mapping cannot have {}()", name_of(expression.op)),
           "a record gives the same event on every replay; --arrival-time stamps events as they come");
  });
}

FieldKind kind_for_datatype(std::string_view spelling) {
  constexpr std::string_view xsd = "<http://www.w3.org/2001/XMLSchema#";
  if (!spelling.starts_with(xsd)) return FieldKind::text;
  const std::string_view name = spelling.substr(xsd.size(), spelling.size() - xsd.size() - 1);
  if (name == "double" || name == "float") return FieldKind::floating;
  if (name == "decimal") return FieldKind::decimal;
  if (name == "boolean") return FieldKind::boolean;
  if (name == "date") return FieldKind::date;
  if (name == "dateTime") return FieldKind::date_time;
  const bool is_integer = name == "integer" || name.ends_with("Integer") || name.starts_with("unsigned") ||
                          name == "long" || name == "int" || name == "short" || name == "byte";
  return is_integer ? FieldKind::integer : FieldKind::text;
}

// What the expressions do with each variable.
class FieldUses {
 public:
  struct Use {
    std::set<FieldKind> casts;
    bool is_guarded = false;  // A cast of it may fail on purpose.
    bool may_be_absent = false;
    bool is_looked_up = false;
    bool is_bound = false;
  };

  explicit FieldUses(const algebra::Query& query) : query_(query), uses_(query.variables.size()) {
    for_each_pattern(*query.pattern, [this](const algebra::Pattern& pattern) { see(pattern); });
  }

  const Use& operator[](std::size_t variable) const { return uses_[variable]; }

 private:
  struct Context {
    FieldKind cast = FieldKind::text;
    bool is_guarded = false;
    bool may_be_absent = false;
  };

  void see(const algebra::Pattern& pattern) {
    for (const algebra::Expression* expression : expressions_of(pattern)) see(*expression, {});
    if (const auto* values = std::get_if<algebra::Values>(&pattern.node)) {
      for (const algebra::Variable variable : values->variables) uses_[index_of(variable)].is_looked_up = true;
    }
    const auto* const extend = std::get_if<algebra::Extend>(&pattern.node);
    if (extend == nullptr) return;
    for (const auto& [variable, expression] : extend->bindings) {
      uses_[index_of(variable)].is_bound = true;
      if (!mentioned_variables(expression).contains(variable)) continue;
      throw QueryError(
          place_of(query_, expression.range),
          fmt::format("?{} cannot be both a field and what is made of it", query_.variables[index_of(variable)].name),
          "give the result another name");
    }
  }

  void see(const algebra::Expression& expression, Context context) {
    using enum algebra::Operator;
    if (expression.op == variable) {
      Use& use = uses_[index_of(expression.variable)];
      use.may_be_absent = use.may_be_absent || context.may_be_absent;
      if (context.cast == FieldKind::text) return;
      use.casts.insert(context.cast);
      use.is_guarded = use.is_guarded || context.is_guarded;
      return;
    }
    Context inner{FieldKind::text, context.is_guarded, context.may_be_absent};
    if (expression.op == call) inner.cast = kind_for_datatype(expression.constant);
    if (expression.op == strdt) inner.cast = kind_for_datatype(expression.operands.back().constant);
    if (expression.op == str || expression.op == coalesce || expression.op == if_then_else) inner.cast = context.cast;
    if (expression.op == coalesce || expression.op == if_then_else) inner.is_guarded = true;
    if (expression.op == bound) inner.may_be_absent = true;
    for (const algebra::Expression& operand : expression.operands) {
      const bool is_fallible = expression.op == coalesce && operand.op == variable;
      see(operand, {inner.cast, inner.is_guarded, inner.may_be_absent || is_fallible});
    }
  }

  const algebra::Query& query_;
  std::vector<Use> uses_;
};

// The widest of one family. A field that is cast to several stays as it is written.
FieldKind common_kind(const std::set<FieldKind>& casts) {
  if (casts.empty()) return FieldKind::text;
  const FieldKind first = *casts.begin();
  const FieldKind last = *casts.rbegin();
  if (last <= FieldKind::integer) return first == last ? first : FieldKind::decimal;
  return first == last || first == FieldKind::date ? last : FieldKind::text;
}

}  // namespace

MappedFields fields_of(const algebra::Query& query, const std::string& time_name) {
  refuse_unless_mapping(query);
  const FieldUses uses(query);
  MappedFields mapped;
  bool names_time = time_name.empty();
  for (std::size_t number = 0; number < query.variables.size(); ++number) {
    const std::string& name = query.variables[number].name;
    const auto variable = static_cast<algebra::Variable>(number);
    const FieldUses::Use& use = uses[number];
    const bool is_time = name == time_name;
    names_time = names_time || is_time;
    if (query.variables[number].hidden) continue;
    if (const std::optional<OriginVariable> origin = OriginVariable::named(name); use.is_bound || origin) {
      if (is_time) mapped.time = variable;
      const records::Field field{name, common_kind(use.casts), !use.is_guarded, !use.may_be_absent};
      if (origin && !use.is_bound) mapped.origins.push_back({origin->kind, origin->level, variable, field});
      continue;
    }
    mapped.variables.push_back(variable);
    const bool is_required = is_time || (!use.may_be_absent && !use.is_looked_up);
    mapped.fields.push_back({name, common_kind(use.casts), !use.is_guarded, is_required, is_time});
  }
  if (!names_time) mapped.fields.push_back({.name = time_name, .is_required = true, .is_time = true});
  return mapped;
}

}  // namespace millrace
