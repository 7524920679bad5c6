#include "host/reason/derivations.hpp"

#include <algorithm>
#include <tuple>

#include "host/reason/fact_rows.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t bytes_of_node = 72;  // With what the map and the queue add.

}  // namespace

Derivations::Derivations(const Rows& stated, Instances instances, const BatchTerms& terms, const Derivations* kb,
                         std::uint64_t most_bytes)
    : instances_(std::move(instances)), terms_(terms), kb_(kb), most_bytes_(most_bytes), missing_(instances_.size()) {
  for (std::uint32_t row = 0; row < stated.size; ++row) {
    Node& node = node_of(fact_at(stated, row).triple);
    if (std::exchange(node.height, 0) != 0) reached_.push_back(&node);
  }
  for (std::uint32_t instance = 0; instance < instances_.size(); ++instance) watch_premises(instance);
  for (std::size_t next = 0; next < reached_.size();) {
    const Node& node = *reached_[next++];
    for (std::uint32_t watch = node.first_watch; watch != none; watch = watches_[watch].next) {
      const Reason reason = watches_[watch].reason;
      if (reason.premise_in_window != none || --missing_[reason.instance] == 0) conclude(reason, node.height + 1);
    }
  }
  watches_ = std::vector<Watch>();
  missing_ = std::vector<std::uint32_t>();
  reached_ = std::vector<const Node*>();
}

void Derivations::watch_premises(std::uint32_t instance) {
  const RuleLayout& layout = instances_.layout(instance);
  const auto premise = [&](std::size_t number) { return instances_.filled(layout.premises[number], instance); };
  const auto watch = [&](std::uint32_t number, Reason reason) {
    const auto place = static_cast<std::uint32_t>(watches_.size());
    watches_.push_back({reason, std::exchange(node_of(premise(number)).first_watch, place)});
  };
  const auto first = static_cast<std::uint32_t>(are_of_kb() ? 0 : layout.schema_premises);
  for (std::uint32_t number = 0; number < first; ++number) {
    if (!is_in_kb(premise(number))) return;
  }
  for (std::uint32_t number = first; number < layout.premises.size(); ++number) {
    if (is_in_kb(premise(number))) continue;
    ++missing_[instance];
    watch(number, {instance});
  }
  if (missing_[instance] > 0) return;
  if (are_of_kb() || layout.rule->is_per_window) {
    conclude({instance}, 1);
  } else {
    for (std::uint32_t number = first; number < layout.premises.size(); ++number) watch(number, {instance, number});
  }
}

void Derivations::conclude(Reason reason, std::uint32_t height) {
  const auto comes_before = [&](Reason other) {
    const std::strong_ordering order = instances_.compare(reason.instance, other.instance, terms_);
    return std::is_eq(order) ? reason.premise_in_window < other.premise_in_window : std::is_lt(order);
  };
  for (const RuleLayout::Atom& conclusion : instances_.layout(reason.instance).conclusions) {
    const Triple fact = instances_.filled(conclusion, reason.instance);
    if (std::ranges::count(fact, unbound) > 0) continue;
    Node& node = node_of(fact);
    if (node.height == none) reached_.push_back(&node);
    if (node.height == none || (node.height == height && comes_before(node.reason))) {
      node.height = height;
      node.reason = reason;
    }
  }
}

Derivations::Node& Derivations::node_of(const Triple& fact) {
  const std::uint64_t bytes = (nodes_.size() * bytes_of_node) + (watches_.size() * sizeof(Watch));
  if (bytes > most_bytes_ || watches_.size() >= none) throw OutOfMemory(bytes);
  return nodes_[fact];
}

bool Derivations::holds(const Triple& fact) const {
  const auto found = nodes_.find(fact);
  return found != nodes_.end() && found->second.height != none;
}

std::optional<Derivations::Step> Derivations::step_to(const Triple& fact) const {
  const Node& node = nodes_.at(fact);
  if (node.height == 0) return {};
  const RuleLayout& layout = instances_.layout(node.reason.instance);
  Step step{layout.rule, node.reason.instance};
  for (const RuleLayout::Atom& atom : layout.premises) {
    const Triple premise = instances_.filled(atom, step.instance);
    const bool is_of_kb = step.premises.size() != node.reason.premise_in_window && is_in_kb(premise);
    step.premises.push_back({premise, is_of_kb ? kb_ : this});
  }
  return step;
}

std::optional<Triple> Derivations::example_of(const Question& question) const {
  const auto rank = [&](const Triple& fact) {
    return std::tuple(nodes_.at(fact).height == 0, terms_[fact[0]].text(), terms_[fact[1]].text(),
                      terms_[fact[2]].text());
  };
  std::optional<Triple> best;
  for (const auto& [fact, node] : nodes_) {
    if (node.height != none && question.matches(fact, terms_) && (!best || rank(fact) < rank(*best))) best = fact;
  }
  return best;
}

}  // namespace millrace
