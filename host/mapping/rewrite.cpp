#include "host/mapping/rewrite.hpp"

#include <algorithm>
#include <array>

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
    if (mapped.row_number) table.variables.push_back(*mapped.row_number);
    table.rows.emplace_back(table.variables.size()).front() = algebra::Constant{"\"0\""};
    table_ = {std::move(table), query.pattern->range};
  }

  RewrittenMapping run() {
    if (mapped_.time) query_.selected.push_back(*mapped_.time);
    query_.pattern = rewrite(*query_.pattern, false);
    return result_;
  }

 private:
  // The modifiers of one subquery stay together.
  algebra::PatternPtr rewrite(const algebra::Pattern& pattern, bool is_under_modifier) {
    using namespace algebra;
    if (is_one_of<Bgp>(pattern)) return std::make_shared<const Pattern>(table_);
    Pattern copy = with_inputs_replaced(pattern, [&](const Pattern& input) {
      return rewrite(input, is_one_of<Distinct, Reduced, algebra::Slice>(pattern));
    });
    if (auto* const extend = std::get_if<Extend>(&copy.node)) rewrite(extend->bindings);
    if (auto* const filter = std::get_if<Filter>(&copy.node)) {
      for (Expression& condition : filter->conditions) give_text(condition);
    }
    PatternPtr made = std::make_shared<const Pattern>(std::move(copy));
    if (!is_one_of<Values>(pattern) && (is_under_modifier || modifiers_of(pattern).project == nullptr)) return made;
    return std::make_shared<const Pattern>(
        Pattern{Join{{std::make_shared<const Pattern>(table_), made}}, pattern.range});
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
      const bool is_field =
          operand.op == algebra::Operator::variable &&
          (std::ranges::count(mapped_.variables, operand.variable) > 0 || operand.variable == mapped_.row_number);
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
  algebra::Pattern table_;
  RewrittenMapping result_;
};

}  // namespace

RewrittenMapping rewrite_mapping(algebra::Query& query, const MappedFields& mapped) {
  return MappingRewriter(query, mapped).run();
}

}  // namespace millrace
