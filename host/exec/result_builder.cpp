#include "host/exec/result_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "io/read/blank_scope.hpp"
#include "io/text/spelling.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t punctuation_bytes = 32;  // About what a format writes around a term.

// Names must be the same on every replay, so a name that resolved against the query's folder leaves the folder out.
std::string event_name_start(const algebra::Query& query) {
  if (query.name.empty()) return "<urn:millrace:result:";
  const std::string_view name = without_brackets(query.name);
  if (name.starts_with("file:")) return fmt::format("<urn:millrace:{}:", name.substr(name.find_last_of("/#") + 1));
  return fmt::format("<{}{}", name, name.ends_with('/') || name.ends_with('#') ? "" : "/");
}

// FNV-1a, which is the same everywhere. It keeps the new nodes of differently named queries apart.
std::uint32_t fingerprint(std::string_view text) {
  std::uint32_t hash = 2'166'136'261U;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 16'777'619U;
  return hash;
}

template <class Items, class Item>
std::uint32_t index_in(const Items& items, const Item& item) {
  return static_cast<std::uint32_t>(std::ranges::find(items, item) - items.begin());
}

}  // namespace

ResultLayout layout_of(const algebra::Query& query) {
  ResultLayout layout{.query = std::string(query.name.empty() ? query.source : without_brackets(query.name))};
  for (const algebra::Variable variable : query.selected)
    layout.columns.push_back(query.variables[index_of(variable)].name);
  if (query.form == algebra::QueryForm::construct) layout.columns = {"subject", "predicate", "object"};
  const auto add_prefix = [&](const std::string& name, const std::string& iri) {
    std::erase_if(layout.prefixes, [&](const ResultLayout::Prefix& prefix) { return prefix.name == name; });
    layout.prefixes.push_back({name, iri});
  };
  add_prefix("xsd", "http://www.w3.org/2001/XMLSchema#");
  add_prefix("prov", "http://www.w3.org/ns/prov#");
  for (const algebra::Prefix& prefix : query.prefixes) add_prefix(prefix.name, prefix.iri);
  return layout;
}

ResultBuilder::ResultBuilder(const BoundQuery& query, std::uint64_t most_bytes)
    : source_(query.query().source),
      most_bytes_(most_bytes),
      constructs_(query.query().form == algebra::QueryForm::construct),
      event_name_start_(event_name_start(query.query())),
      fresh_label_start_(fmt::format("{}{:08x}", constructed_label_start, fingerprint(event_name_start_))) {
  terms_.kb = query.terms().view();
  std::vector<std::string_view> labels;
  const auto translate = [&](const algebra::Term* term) -> TemplateTerm {
    if (const auto* variable = std::get_if<algebra::Variable>(term))
      return {TemplateTerm::Kind::column, index_in(query.outputs(), *variable)};
    const std::string_view text = std::get<algebra::Constant>(*term).spelling;
    if (!text.starts_with('_')) return {TemplateTerm::Kind::constant, query.terms().find(text)};
    if (index_in(labels, text) == labels.size()) labels.push_back(text);
    return {TemplateTerm::Kind::fresh_node, index_in(labels, text)};
  };
  for (const algebra::TemplateQuad& quad : query.query().construct_template) {
    std::ranges::transform(terms_of(quad), template_.emplace_back().begin(), translate);
  }
  fresh_nodes_ = static_cast<std::uint32_t>(labels.size());
}

void ResultBuilder::build(const Batch& batch, const Solutions& solutions, std::span<const Evaluation> evaluations,
                          const std::function<void(const Result&)>& emit) {
  const Rows& rows = solutions.rows;
  terms_.stream = batch.terms;
  terms_.computed = {.blocks = solutions.computed_blocks.data(),
                     .entries = solutions.computed_entries.data(),
                     .count = static_cast<std::uint32_t>(solutions.computed_entries.size()),
                     .first = batch.terms.end()};
  order_rows(rows, batch.evaluations);
  const auto by_bytes = [&](std::uint32_t a, std::uint32_t b) { return precedes(rows, a, b); };
  active_.clear();
  for (std::uint32_t number = 0; number < batch.evaluations; ++number) {
    std::erase_if(active_, [&](std::uint32_t row) { return rows.last()[row] <= number; });
    const auto arrivals =
        active_.insert(active_.end(), order_.begin() + starts_[number], order_.begin() + starts_[number + 1]);
    std::sort(arrivals, active_.end(), by_bytes);
    std::ranges::inplace_merge(active_, arrivals, by_bytes);
    if (active_.empty()) continue;
    std::uint64_t bytes = active_.size() * (constructs_ ? template_.size() * 3 : rows.width) * sizeof(std::string_view);
    check_size(bytes, evaluations[number]);
    cells_.clear();
    if (constructs_) {
      fill_graph(rows, evaluations[number]);
    } else {
      fill_table(rows);
    }
    for (const std::string_view cell : cells_) bytes += cell.size() + punctuation_bytes;
    check_size(bytes, evaluations[number]);
    const std::size_t size = constructs_ ? cells_.size() / 3 : active_.size();
    if (size > 0) emit({evaluations[number].time, event_name_, cells_, size});
  }
}

void ResultBuilder::check_size(std::uint64_t bytes, const Evaluation& evaluation) const {
  if (bytes <= most_bytes_) return;
  throw LimitError(Place{source_},
                   fmt::format("the results at {} need {} of memory or more, and the limit is {}",
                               format_timestamp(evaluation.time), describe_bytes(bytes), describe_bytes(most_bytes_)),
                   "raise the limit with --memory");
}

void ResultBuilder::order_rows(const Rows& rows, std::uint32_t evaluations) {
  starts_.assign(std::size_t{evaluations} + 2, 0);
  for (const std::uint32_t first : std::span(rows.first(), rows.size)) ++starts_[first + 2];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  order_.resize(rows.size);
  for (std::uint32_t row = 0; row < rows.size; ++row) order_[starts_[rows.first()[row] + 1]++] = row;
}

bool ResultBuilder::precedes(const Rows& rows, std::uint32_t a, std::uint32_t b) const {
  for (std::uint32_t column = 0; column < rows.width; ++column) {
    const TermId* const terms = rows.column(column);
    if (terms[a] != terms[b]) return spelling(terms[a]) < spelling(terms[b]);
  }
  return false;
}

void ResultBuilder::fill_table(const Rows& rows) {
  for (const std::uint32_t row : active_) {
    for (std::uint32_t column = 0; column < rows.width; ++column) cells_.push_back(spelling(rows.column(column)[row]));
  }
}

void ResultBuilder::fill_graph(const Rows& rows, const Evaluation& evaluation) {
  const std::string repeat = evaluation.repeat == 0 ? "" : fmt::format("-{}", evaluation.repeat);
  event_name_ = fmt::format("{}{}{}>", event_name_start_, format_timestamp(evaluation.time), repeat);

  // New nodes get the ids after all others, for this evaluation.
  const TermId first_fresh = terms_.computed.end();
  fresh_labels_.resize(active_.size() * fresh_nodes_);
  for (std::size_t node = 0; node < fresh_labels_.size(); ++node) {
    fresh_labels_[node] =
        fmt::format("{}t{}{}n{}", fresh_label_start_, evaluation.time.time_since_epoch().count(), repeat, node);
  }
  const auto text_of = [&](TermId term) {
    return term >= first_fresh ? std::string_view(fresh_labels_[term - first_fresh]) : spelling(term);
  };

  seen_.assign(std::bit_ceil((active_.size() * template_.size() * 3 / 2) + 1), Triple{});
  TermId fresh = first_fresh;
  for (const std::uint32_t row : active_) {
    for (const auto& pattern : template_) {
      Triple triple;
      std::ranges::transform(pattern, triple.begin(), [&](TemplateTerm term) {
        if (term.kind == TemplateTerm::Kind::column) return rows.column(term.value)[row];
        return term.kind == TemplateTerm::Kind::constant ? term.value : fresh + term.value;
      });
      if (triple[0] == unbound || triple[1] == unbound || triple[2] == unbound || !is_new(triple)) continue;
      const std::array<std::string_view, 3> terms{text_of(triple[0]), text_of(triple[1]), text_of(triple[2])};
      if (terms[0][0] != '"' && terms[1][0] == '<')
        cells_.insert(cells_.end(), terms.begin(), terms.end());  // Legal RDF.
    }
    fresh += fresh_nodes_;
  }
}

bool ResultBuilder::is_new(const Triple& triple) {
  const std::size_t mask = seen_.size() - 1;
  std::size_t slot = finish_hash(hash_block(triple[0], {triple[1], triple[2]})) & mask;
  for (; seen_[slot][0] != unbound; slot = (slot + 1) & mask) {
    if (seen_[slot] == triple) return false;
  }
  seen_[slot] = triple;
  return true;
}

}  // namespace millrace
