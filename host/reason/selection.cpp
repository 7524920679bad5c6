#include "host/reason/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "host/plan/bound_query.hpp"
#include "host/query/printer.hpp"

namespace millrace {
namespace {

// Each instance is some more steps in every round. Beyond this many, one join with the schema costs less.
constexpr std::size_t most_instances = 32;

using Binding = std::vector<TermId>;  // By variable.

struct Position {
  TermId constant = unbound;
  std::size_t variable = 0;

  [[nodiscard]] TermId in(const Binding& binding) const { return constant != unbound ? constant : binding[variable]; }

  bool unify(TermId term, Binding& binding) const {
    if (in(binding) == unbound) binding[variable] = term;
    return term == unbound || in(binding) == term;
  }
};
using Atom = std::array<Position, 3>;

std::vector<Atom> encode(const Atoms& atoms, Dictionary& terms) {
  std::vector<Atom> encoded(atoms.size());
  for (std::size_t i = 0; i < atoms.size(); ++i) {
    std::ranges::transform(terms_of(atoms[i]), encoded[i].begin(), [&](const algebra::Term* term) -> Position {
      if (const auto* constant = std::get_if<algebra::Constant>(term)) return {terms.intern(constant->spelling)};
      return {unbound, index_of(std::get<algebra::Variable>(*term))};
    });
  }
  return encoded;
}

Triple filled(const Atom& atom, const Binding& binding) {
  return {atom[0].in(binding), atom[1].in(binding), atom[2].in(binding)};
}

struct Candidate {
  const Rule& rule;
  std::vector<Atom> head;
  std::vector<Atom> schema;
  std::vector<Atom> reads;
  bool stays_general = false;
  std::set<Binding> instances;
};

class Selector {
 public:
  Selector(std::span<const Rule> rules, const Goals& wanted, const Schema& schema, Dictionary& terms)
      : schema_(schema),
        terms_(terms),
        goals_(wanted),
        read_(wanted),
        unmet_(wanted.all().begin(), wanted.all().end()) {
    for (const Rule& rule : rules) {
      Atoms reads = premises_of(*rule.body);
      std::ranges::copy(negated_in(*rule.body), std::back_inserter(reads));
      candidates_.push_back({rule, encode(rule.head, terms), encode(rule.schema, terms), encode(reads, terms)});
      for (const Atom& head : candidates_.back().head) {
        const Goal given = goals_.goal_of(head[1].constant, head[2].constant);
        heads_.emplace(given, std::pair(candidates_.size() - 1, head));
      }
    }
  }

  Selection select(bool with_contradictions) && {
    for (Candidate& candidate : candidates_) {
      if (with_contradictions && candidate.rule.is_contradiction) match(candidate, 0, no_binding(candidate));
    }
    for (; !unmet_.empty(); unmet_.pop_front()) {
      const Goal goal = unmet_.front();
      const auto try_heads = [&](Goal first, Goal last) {
        for (auto at = heads_.lower_bound(first); at != heads_.end() && at->first <= last; ++at)
          try_for(candidates_[at->second.first], at->second.second, goal);
      };
      constexpr TermId highest = ~TermId{0};
      if (goal.predicate != unbound) try_heads({}, {});
      if (goal.type != unbound) try_heads({goal.predicate}, {goal.predicate});
      try_heads(goal,
                {goal.predicate == unbound ? highest : goal.predicate, goal.type == unbound ? highest : goal.type});
    }
    std::vector<Rule> rules;
    for (const Candidate& candidate : candidates_) {
      if (candidate.stays_general) rules.push_back(candidate.rule);
      for (const Binding& binding : candidate.instances) rules.push_back(instance_of(candidate.rule, binding));
    }
    return {std::move(rules), std::move(goals_), read_.covers(terms_.find(owl("sameAs")), unbound)};
  }

 private:
  static Binding no_binding(const Candidate& candidate) { return Binding(candidate.rule.names->variables.size()); }

  void try_for(Candidate& candidate, const Atom& head, Goal goal) {
    if (candidate.rule.spares_classes && goal.predicate == goals_.rdf_type()) return;
    Binding binding = no_binding(candidate);
    if (!head[1].unify(goal.predicate, binding) || !head[2].unify(goal.type, binding)) return;
    if (candidate.reads.empty()) {  // It is about the schema alone, which may not be whole yet.
      candidate.stays_general = true;
    } else {
      match(candidate, 0, binding);
    }
  }

  void match(Candidate& candidate, std::size_t next, const Binding& binding) {
    if (next == candidate.schema.size()) {
      adopt(candidate, binding);
      return;
    }
    const Atom& atom = candidate.schema[next];
    const Triple wanted = filled(atom, binding);
    for (const Triple& triple : schema_.find(wanted[0], wanted[1], wanted[2])) {
      Binding more = binding;
      if (atom[0].unify(triple[0], more) && atom[2].unify(triple[2], more)) match(candidate, next + 1, more);
    }
  }

  void adopt(Candidate& candidate, const Binding& binding) {
    if (concludes_its_premise(candidate, binding)) return;
    const EqualityRole role = candidate.rule.equality;
    for (const Atom& atom : candidate.reads) {
      const Triple read = filled(atom, binding);
      if (goals_.add(read[1], read[2])) unmet_.push_back(goals_.goal_of(read[1], read[2]));
      if (role == EqualityRole::none || role == EqualityRole::pairs) read_.add(read[1], read[2]);
    }
    if (!candidate.stays_general) candidate.instances.insert(binding);
    if (!candidate.rule.is_built_in() ||
        (!candidate.rule.needs_instances && candidate.instances.size() > most_instances)) {
      candidate.stays_general = true;
      candidate.instances.clear();
    }
  }

  // As where a class is its own subclass.
  static bool concludes_its_premise(const Candidate& candidate, const Binding& binding) {
    const auto is_same = [&](Position a, Position b) {
      return a.in(binding) == b.in(binding) && (a.in(binding) != unbound || a.variable == b.variable);
    };
    return candidate.rule.is_built_in() && candidate.head.size() == 1 &&
           std::ranges::any_of(candidate.reads,
                               [&](const Atom& atom) { return std::ranges::equal(atom, candidate.head[0], is_same); });
  }

  [[nodiscard]] Rule instance_of(Rule rule, const Binding& binding) const {
    const auto fill = [&](algebra::TriplePattern triple) {
      for (algebra::Term* term : {&triple.subject, &triple.predicate, &triple.object}) {
        const auto* variable = std::get_if<algebra::Variable>(term);
        if (variable != nullptr && binding[index_of(*variable)] != unbound)
          *term = algebra::Constant{std::string(terms_.text(binding[index_of(*variable)]))};
      }
      return triple;
    };
    std::ranges::transform(rule.head, rule.head.begin(), fill);
    rule.body =
        rewritten(*rule.body, [&](const auto& triple) { return make_pattern(algebra::Bgp{{fill(triple)}}); }, {});
    if (const auto* filter = std::get_if<algebra::Filter>(&rule.body->node)) {
      algebra::Filter filled_in = *filter;
      for (algebra::Expression& condition : filled_in.conditions) fill_in(condition, binding);
      rule.body = make_pattern(std::move(filled_in));
    }
    std::ranges::transform(std::exchange(rule.schema, {}), std::back_inserter(rule.axioms), fill);
    return rule;
  }

  void fill_in(algebra::Expression& expression, const Binding& binding) const {
    for (algebra::Expression& operand : expression.operands) fill_in(operand, binding);
    if (expression.op != algebra::Operator::variable || binding[index_of(expression.variable)] == unbound) return;
    expression = {.constant = std::string(terms_.text(binding[index_of(expression.variable)]))};
  }

  const Schema& schema_;
  Dictionary& terms_;
  Goals goals_;
  Goals read_;  // Without what is read only to spread or to check equalities.
  std::deque<Goal> unmet_;
  std::vector<Candidate> candidates_;
  std::multimap<Goal, std::pair<std::size_t, Atom>> heads_;  // Each with its candidate, by what it can give.
};

std::string line_for(const Rule& rule, const algebra::Query& query) {
  const algebra::Query names{.prefixes = query.prefixes, .variables = rule.names->variables};
  const auto list = [&](const Atoms& atoms) {
    std::string text;
    for (const algebra::TriplePattern& atom : atoms) text += (text.empty() ? "" : " . ") + print(names, atom);
    return text;
  };
  Atoms premises = rule.schema;
  std::ranges::copy(premises_of(*rule.body), std::back_inserter(premises));
  return fmt::format("{}: {} => {}", rule.title(), list(premises), rule.is_contradiction ? "false" : list(rule.head));
}

}  // namespace

Selection select_rules(std::span<const Rule> rules, const Goals& wanted, const Schema& schema, Dictionary& terms,
                       bool with_contradictions) {
  return Selector(rules, wanted, schema, terms).select(with_contradictions);
}

Triple constants_of(const algebra::TriplePattern& atom, Dictionary& terms) {
  const Atom encoded = encode({atom}, terms).front();
  return {encoded[0].constant, encoded[1].constant, encoded[2].constant};
}

void add_goals(const Atoms& atoms, Goals& goals, Dictionary& terms) {
  for (const Atom& atom : encode(atoms, terms)) goals.add(atom[1].constant, atom[2].constant);
}

void add_reads(const Rule& rule, Goals& goals, Dictionary& terms) {
  for (const Atoms& atoms : {rule.schema, premises_of(*rule.body), negated_in(*rule.body)})
    add_goals(atoms, goals, terms);
}

std::vector<std::string> describe(const std::vector<Rule>& rules, const algebra::Query& query) {
  std::vector<std::string> lines(rules.size());
  std::ranges::transform(rules, lines.begin(), [&](const Rule& rule) { return line_for(rule, query); });
  std::ranges::sort(lines);
  return lines;
}

}  // namespace millrace
