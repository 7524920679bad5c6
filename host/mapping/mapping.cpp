#include "host/mapping/mapping.hpp"

#include <algorithm>
#include <set>

#include "host/plan/planner.hpp"
#include "host/query/parser.hpp"
#include "io/records/values.hpp"
#include "io/text/byte_source.hpp"
#include "io/text/iri.hpp"

namespace millrace {

std::string text_of_mapping(const MappingOptions& options, const Limits& limits) {
  return options.text.empty() ? read_text(options.path, limits.message_bytes, "--max-message") : options.text;
}

Mapping::Mapping(MappingOptions options, const Limits& limits, bool needs_time)
    : options_(std::move(options)),
      time_name_(!needs_time                   ? ""
                 : options_.time_field.empty() ? "time"
                                               : records::name_for(options_.time_field)),
      query_(read(limits), constants_.dictionary()) {
  if (needs_time && time_name_.empty()) throw UsageError("--time-field needs a name with a letter or a digit");
  static_cast<void>(records::ValueReader(options_.records));  // It checks them.
  constants_.seal();
  compile();
}

algebra::Query Mapping::read(const Limits& limits) {
  const bool has_path = !options_.path.empty();
  algebra::Query query = parse_query(text_of_mapping(options_, limits), has_path ? options_.path : "the mapping",
                                     has_path ? file_iri(options_.path) : "file:///", limits);
  if (OriginVariable::named(time_name_) &&
      std::ranges::none_of(query.variables, [&](const auto& variable) { return variable.name == time_name_; }))
    query.variables.push_back({time_name_});
  mapped_ = fields_of(query, time_name_);
  rewritten_ = rewrite_mapping(query, mapped_);
  return query;
}

// VALUES holds in every evaluation, and a plain query's BNODE() is the same in each. Here neither is wanted.
void Mapping::compile() {
  Plan plan = make_plan(query_, {}, true);
  std::set<TableNumber> of_records;
  for (std::size_t step = 0; step < plan.size(); ++step) {
    const auto* const values = std::get_if<plan::Values>(&plan[step].kind);
    const auto* const filter = std::get_if<plan::Filter>(&plan[step].kind);
    auto* const pair = std::get_if<plan::Pair>(&plan[step].kind);
    const bool is_table =
        values != nullptr && !values->variables.empty() && values->variables[0] == index_of(rewritten_.row);
    if (is_table) table_steps_.push_back(step);
    if (is_table || (filter != nullptr && of_records.contains(filter->input))) of_records.insert(step + 1);
    if (pair != nullptr && of_records.contains(pair->right)) pair->right_is_timeless = false;
  }
  program_ = lower(plan, query_);
  for (Instruction& instruction : program_.code.instructions) {
    if (instruction.opcode != Opcode::entropy) continue;
    instruction.detail = 1;
    draws_by_chance_ = true;
  }
}

std::unique_ptr<Backend> Mapping::make_backend(std::uint64_t budget_bytes) const {
  return make_cpu_backend(constants_.partition(), budget_bytes);
}

}  // namespace millrace
