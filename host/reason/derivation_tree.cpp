#include "host/reason/derivation_tree.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "host/query/printer.hpp"
#include "host/reason/conditions.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace {
namespace {

constexpr std::size_t most_lines = 500;
constexpr std::size_t most_term_bytes = 300;

class TreePrinter {
 public:
  TreePrinter(const algebra::Query& names, const EventOf& event_of) : names_(names), event_of_(event_of) {}

  std::string print(const Triple& fact, const Derivations& derivations) && {
    add_fact(fact, derivations, 1);
    if (is_full()) text_ += fmt::format("  The rest is left out: a derivation gets {} lines at most.\n", most_lines);
    return std::move(text_);
  }

 private:
  [[nodiscard]] bool is_full() const { return lines_ > most_lines; }

  void add_line(std::size_t depth, std::string_view content, std::string_view remark) {
    if (++lines_ > most_lines) return;
    text_ += fmt::format("{:{}}{}", "", depth * 2, content);
    text_ += remark.empty() ? "\n" : fmt::format("  [{}]\n", remark);
  }

  void add_fact(const Triple& fact, const Derivations& source, std::size_t depth) {
    if (is_full()) return;
    const auto term = [&](unsigned position) {
      const std::string_view spelling = source.terms()[fact.at(position)].text();
      return position == 1 && spelling == vocabulary::rdf_type ? "a" : print_briefly(names_, spelling);
    };
    const std::string triple = fmt::format("{} {} {}", term(0), term(1), term(2));
    const std::optional<Derivations::Step> step = source.step_to(fact);
    if (!step) {
      add_line(depth, triple, "stated in " + (source.are_of_kb() ? "the KB" : event_of_(fact)));
      return;
    }
    const bool is_new = shown_.emplace(fact, source.are_of_kb()).second;
    add_line(depth, triple, fmt::format("by {}{}", step->rule->title(), is_new ? "" : ", as above"));
    if (!is_new) return;
    for (const Derivations::Premise& premise : step->premises) add_fact(premise.fact, *premise.source, depth + 1);
    if (step->rule->is_built_in()) return;  // Their filters only spare work.
    for (const Condition& condition : conditions_of(*step->rule))
      add_line(depth + 1, condition.text, values_in(condition, *step, source));
  }

  [[nodiscard]] std::string values_in(const Condition& condition, const Derivations::Step& step,
                                      const Derivations& source) const {
    std::vector<std::string> values;
    for (const algebra::Variable variable : condition.variables) {
      const TermId value = source.instances().value_of(variable, step.instance);
      values.push_back(algebra::print(*step.rule->names, algebra::Term(variable)) +
                       (value == unbound ? " unbound" : " = " + print_briefly(names_, source.terms()[value].text())));
    }
    return values.empty() ? "" : fmt::format("with {}", fmt::join(values, ", "));
  }

  const algebra::Query& names_;
  const EventOf& event_of_;
  std::string text_;
  std::size_t lines_ = 0;  // With those that did not fit.
  std::set<std::pair<Triple, bool>> shown_;
};

}  // namespace

std::string print_derivation(const Triple& fact, const Derivations& derivations, const algebra::Query& names,
                             const EventOf& event_of) {
  return TreePrinter(names, event_of).print(fact, derivations);
}

std::string print_briefly(const algebra::Query& names, std::string_view spelling) {
  std::string text = print_spelling(names, spelling);
  if (text.size() <= most_term_bytes) return text;
  std::size_t end = most_term_bytes;
  while ((static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80U) --end;  // Inside a character.
  return text.substr(0, end) + "...";
}

}  // namespace millrace
