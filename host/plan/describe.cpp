// A plan for people.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "host/plan/plan.hpp"
#include "host/query/printer.hpp"

namespace millrace {
namespace {

struct Describer {
  const BoundQuery& query;

  std::string operator()(const plan::Probe& probe) const {
    const char* side = probe.in_kb ? "KB" : "window";
    return fmt::format("Join #{} with {}  in the {}", probe.input,
                       print(query.query(), *query.leaves()[probe.leaf].pattern),
                       probe.in_window && probe.in_kb ? "window and KB" : side);
  }
  std::string operator()(const plan::Filter& filter) const { return fmt::format("Filter #{}", filter.input); }
  std::string operator()(const plan::Union& both) const {
    return fmt::format("Union of #{}", fmt::join(both.inputs, ", #"));
  }
  std::string operator()(const plan::Number& number) const {
    return fmt::format("Number the rows of #{}", number.input);
  }
  std::string operator()(const plan::Unmatched& unmatched) const {
    return fmt::format("Rows of #{} with no match in #{}", unmatched.input, unmatched.matches);
  }
  std::string operator()(const plan::Extend& extend) const { return fmt::format("Extend #{}", extend.input); }
  std::string operator()(const plan::Project& project) const { return fmt::format("Project #{}", project.input); }
  std::string operator()(const plan::Distinct& distinct) const { return fmt::format("Distinct #{}", distinct.input); }
  std::string operator()(const plan::Group& group) const { return fmt::format("Group #{}", group.input); }
};

}  // namespace

std::string describe(const Plan& plan, const BoundQuery& query) {
  std::string text = fmt::format("  {:>4}  {:>8}  {}\n", "", "rows", "operation");
  text += fmt::format("  {:>4}  {:>8}  {}\n", "#0", 1, "The empty solution");
  for (std::size_t i = 0; i < plan.size(); ++i) {
    text += fmt::format("  {:>4}  {:>8.6g}  {}{}{}\n", fmt::format("#{}", i + 1), std::ceil(plan[i].rows),
                        std::visit(Describer{query}, plan[i].kind), plan[i].note.empty() ? "" : ": ", plan[i].note);
  }
  return text;
}

}  // namespace millrace
