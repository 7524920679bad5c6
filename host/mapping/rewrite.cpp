#include "host/mapping/rewrite.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "host/plan/scoping.hpp"
#include "host/query/traversal.hpp"

namespace millrace {
namespace {

bool takes_only_text(algebra::Operator op) {
  using enum algebra::Operator;
  constexpr std::array all{concat, encode_for_uri, iri,     strdt,    strlang, strlen,  substr,    ucase,
                           lcase,  strstarts,      strends, contains, regex,   replace, strbefore, strafter,
                           md5,    sha1,           sha256,  sha384,   sha512,  bnode};
  return std::ranges::count(all, op) > 0;
}

class MappingRewriter {
 public:
  MappingRewriter(algebra::Query& query, const MappedFields& mapped) : query_(query), mapped_(mapped) {
    result_.row = add_variable();
    algebra::Values table{{result_.row}};
    table.variables.insert(table.variables.end(), mapped.variables.begin(), mapped.variables.end());
    for (const OriginVariable& origin : mapped.origins) table.variables.push_back(origin.variable);
    for_each_pattern(*query.pattern, [&](const algebra::Pattern& pattern) {
      if (!algebra::is_one_of<algebra::Project>(pattern)) return;
      std::vector<std::size_t> fields = fields_in(pattern);
      if (fields.empty()) return;
      result_.subqueries.push_back(std::move(fields));
      table.variables.push_back(own_rows_[&pattern] = add_variable());
    });
    table.rows.emplace_back(table.variables.size()).front() = algebra::Constant{"\"0\""};
    whole_table_ = std::make_shared<const algebra::Pattern>(algebra::Pattern{std::move(table), query.pattern->range});
  }

  RewrittenMapping run() {
    if (mapped_.time) query_.selected.push_back(*mapped_.time);
    query_.pattern = rewrite(*query_.pattern, whole_table_, false);
    return result_;
  }

 private:
  [[nodiscard]] std::vector<std::size_t> fields_in(const algebra::Pattern& subquery) const {
    using namespace algebra;
    std::set<Variable> named;
    for_each_expression(subquery, [&](const Expression& each) {
      if (each.op == Operator::variable) named.insert(each.variable);
    });
    for_each_pattern(subquery, [&](const Pattern& each) {
      if (const auto* own = std::get_if<Project>(&each.node))
        named.insert(own->variables.begin(), own->variables.end());
      if (const auto* own = std::get_if<Group>(&each.node)) named.insert(own->keys.begin(), own->keys.end());
      if (const auto* own = std::get_if<Values>(&each.node)) named.insert(own->variables.begin(), own->variables.end());
    });
    std::vector<std::size_t> fields;
    for (std::size_t field = 0; field < mapped_.variables.size(); ++field) {
      if (named.contains(mapped_.variables[field])) fields.push_back(field);
    }
    return fields;
  }

  [[nodiscard]] algebra::PatternPtr rows_where(algebra::Variable column) const {
    using namespace algebra;
    const Expression is_bound{.op = Operator::bound, .operands = {{.op = Operator::variable, .variable = column}}};
    return std::make_shared<const Pattern>(Pattern{Filter{whole_table_, {is_bound}}, whole_table_->range});
  }

  // The modifiers of one subquery stay together.
  algebra::PatternPtr rewrite(const algebra::Pattern& pattern, const algebra::PatternPtr& table,
                              bool is_under_modifier) {
    using namespace algebra;
    const auto copy_of = [](const PatternPtr& own) { return std::make_shared<const Pattern>(*own); };
    if (is_one_of<Bgp>(pattern)) return copy_of(table);
    const PatternPtr inner = own_rows_.contains(&pattern) ? rows_where(own_rows_.at(&pattern)) : table;
    Pattern copy = with_inputs_replaced(pattern, [&](const Pattern& input) {
      return rewrite(input, inner, is_one_of<Distinct, Reduced, algebra::Slice>(pattern));
    });
    if (auto* const extend = std::get_if<Extend>(&copy.node)) rewrite(extend->bindings);
    if (auto* const filter = std::get_if<Filter>(&copy.node)) {
      for (Expression& condition : filter->conditions) give_text(condition);
    }
    PatternPtr made = std::make_shared<const Pattern>(std::move(copy));
    if (!is_one_of<Values>(pattern) && (is_under_modifier || modifiers_of(pattern).project == nullptr)) return made;
    return std::make_shared<const Pattern>(Pattern{Join{{copy_of(table), made}}, pattern.range});
  }

  // IRI() fails on a space, and SPARQL would then drop the record's triples without a word.
  void rewrite(std::vector<algebra::Extend::Binding>& bindings) {
    for (algebra::Extend::Binding& binding : std::exchange(bindings, {})) {
      give_text(binding.expression);
      if (binding.expression.op == algebra::Operator::iri) {
        algebra::Expression& operand = binding.expression.operands.front();
        const algebra::Variable text = add_variable();
        bindings.push_back({text, std::exchange(operand, {.op = algebra::Operator::variable, .variable = text})});
        query_.selected.insert(query_.selected.end(), {text, binding.variable});
        ++result_.checked_iris;
      }
      bindings.push_back(std::move(binding));
    }
  }

  // So that a number of JSON serves where the same cell of a table would.
  void give_text(algebra::Expression& expression) const {
    for (algebra::Expression& operand : expression.operands) {
      const bool is_field = operand.op == algebra::Operator::variable &&
                            (std::ranges::count(mapped_.variables, operand.variable) > 0 ||
                             std::ranges::count(mapped_.origins, operand.variable, &OriginVariable::variable) > 0);
      const bool is_position = expression.op == algebra::Operator::substr && &operand != expression.operands.data();
      if (!is_field) {
        give_text(operand);
      } else if (takes_only_text(expression.op) && !is_position) {
        operand = {.op = algebra::Operator::str, .operands = {operand}, .range = operand.range};
      }
    }
  }

  algebra::Variable add_variable() {
    query_.variables.push_back({"record." + std::to_string(query_.variables.size()), true});
    return static_cast<algebra::Variable>(query_.variables.size() - 1);
  }

  algebra::Query& query_;
  const MappedFields& mapped_;
  algebra::PatternPtr whole_table_;
  std::map<const algebra::Pattern*, algebra::Variable> own_rows_;  // By subquery.
  RewrittenMapping result_;
};

}  // namespace

RewrittenMapping rewrite_mapping(algebra::Query& query, const MappedFields& mapped) {
  return MappingRewriter(query, mapped).run();
}

}  // namespace millrace
