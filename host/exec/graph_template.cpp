#include "host/exec/graph_template.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "io/read/blank_scope.hpp"
#include "io/text/iri.hpp"
#include "io/text/spelling.hpp"
#include "io/text/unicode.hpp"

namespace millrace {
namespace {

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

std::string repeat_suffix(const Evaluation& evaluation) {
  return evaluation.repeat == 0 ? "" : fmt::format("-{}", evaluation.repeat);
}

}  // namespace

GraphTemplate::GraphTemplate(const BoundQuery& query, const ResultLayout& layout)
    : groups_by_id_(query.query().event_id),
      names_graphs_(layout.shape == ResultShape::dataset),
      is_stream_(layout.is_stream),
      event_name_start_(layout.event_name_start),
      fresh_label_start_(fmt::format("{}{:08x}", constructed_label_start, fingerprint(event_name_start_))) {
  std::vector<std::string_view> labels;
  const auto translate = [&](const algebra::Term* term) -> Term {
    if (const auto* variable = std::get_if<algebra::Variable>(term))
      return {Term::Kind::column, index_in(query.outputs(), *variable)};
    const std::string_view spelling = std::get<algebra::Constant>(*term).spelling;
    if (!spelling.starts_with('_')) return {Term::Kind::constant, query.terms().find(spelling)};
    if (index_in(labels, spelling) == labels.size()) labels.push_back(spelling);
    return {Term::Kind::fresh_node, index_in(labels, spelling)};
  };
  for (const algebra::TemplateQuad& written : query.query().construct_template) {
    Quad& quad = quads_.emplace_back();
    std::ranges::transform(terms_of(written), quad.triple.begin(), translate);
    if (written.graph) quad.graph = translate(&*written.graph);
    if (groups_by_id_) quad.graph = {Term::Kind::column, index_in(query.outputs(), *query.query().event_id)};
  }
  fresh_nodes_ = static_cast<std::uint32_t>(labels.size());
}

// Calls visit(triple, graph) for each solution and quad whose variables are bound. The own graph is `unbound`.
template <class Visit>
void GraphTemplate::for_each_instance(const Rows& rows, std::span<const std::uint32_t> selected,
                                      const Visit& visit) const {
  TermId fresh = terms_->computed.end();
  for (const std::uint32_t row : selected) {
    const auto fill_in = [&](Term term) {
      if (term.kind == Term::Kind::column) return rows.column(term.value)[row];
      return term.kind == Term::Kind::fresh_node ? fresh + term.value : term.value;
    };
    for (const Quad& quad : quads_) {
      const Triple triple{fill_in(quad.triple[0]), fill_in(quad.triple[1]), fill_in(quad.triple[2])};
      const TermId graph = fill_in(quad.graph);
      const bool has_graph = graph != unbound || quad.graph.kind == Term::Kind::own_graph || groups_by_id_;
      if (triple[0] != unbound && triple[1] != unbound && triple[2] != unbound && has_graph) visit(triple, graph);
    }
    fresh += fresh_nodes_;
  }
}

std::span<const Result::Graph> GraphTemplate::fill(const Rows& rows, std::span<const std::uint32_t> selected,
                                                   const BatchTerms& terms, const Evaluation& evaluation,
                                                   std::vector<std::string_view>& cells) {
  terms_ = &terms;
  make_names(evaluation, selected.size());
  graphs_.clear();
  if (names_graphs_) {
    fill_named_graphs(rows, selected, cells);
  } else {
    start_graph(selected.size() * quads_.size());
    for_each_instance(rows, selected, [&](const Triple& triple, TermId /*graph*/) { add(triple, cells); });
  }
  if (graphs_.empty()) graphs_.push_back({event_name_, 0, cells.size() / 3});
  return graphs_;
}

// The evaluation's own graph comes first, and the others as they first appear.
void GraphTemplate::fill_named_graphs(const Rows& rows, std::span<const std::uint32_t> selected,
                                      std::vector<std::string_view>& cells) {
  struct Content {
    std::string_view name;
    std::vector<Triple> triples;
  };
  std::vector<Content> contents{{event_name_}};
  std::unordered_map<std::string_view, std::size_t> numbers{{groups_by_id_ ? "" : std::string_view(event_name_), 0}};
  id_names_.clear();
  for_each_instance(rows, selected, [&](const Triple& triple, TermId graph) {
    const std::string_view name = graph != unbound ? text(graph) : groups_by_id_ ? "" : std::string_view(event_name_);
    if (name.starts_with('"') && !groups_by_id_) return;
    const auto [number, is_new] = numbers.try_emplace(name, contents.size());
    if (is_new) contents.push_back({groups_by_id_ ? name_for_id(graph) : name});
    contents[number->second].triples.push_back(triple);
  });
  for (const Content& content : contents) {
    const std::size_t first_row = cells.size() / 3;
    start_graph(content.triples.size());
    for (const Triple& triple : content.triples) add(triple, cells);
    if (cells.size() / 3 > first_row) graphs_.push_back({content.name, first_row, (cells.size() / 3) - first_row});
  }
}

// No two terms get the same name: only a plain string that starts with a digit loses its quotes.
std::string_view GraphTemplate::name_for_id(TermId id) {
  std::string_view spelling = text(id);
  if (spelling.ends_with('"') && spelling.size() > 2 && is_ascii_digit(spelling[1]))
    spelling = without_brackets(spelling);
  std::string& name = id_names_.emplace_back(event_name_);
  name.back() = '/';
  name += percent_encoded(spelling, "-_");
  return name += '>';
}

std::vector<QuadOrder::Term> GraphTemplate::plain_triples() const {
  std::vector<QuadOrder::Term> terms;
  for (const Quad& quad : quads_) {
    for (const Term term : quad.triple) terms.push_back({term.kind == Term::Kind::constant, term.value});
  }
  return terms;
}

std::string GraphTemplate::event_name(const Evaluation& evaluation) const {
  return fmt::format("{}{}{}>", event_name_start_, format_timestamp(evaluation.time), repeat_suffix(evaluation));
}

void GraphTemplate::make_names(const Evaluation& evaluation, std::size_t solutions) {
  const std::string repeat = repeat_suffix(evaluation);
  if (is_stream_) event_name_ = event_name(evaluation);
  const std::int64_t time = is_stream_ ? evaluation.time.time_since_epoch().count() : 0;
  fresh_labels_.resize(solutions * fresh_nodes_);
  for (std::size_t node = 0; node < fresh_labels_.size(); ++node)
    fresh_labels_[node] = fmt::format("{}t{}{}n{}", fresh_label_start_, time, repeat, node);
}

void GraphTemplate::start_graph(std::size_t most_triples) {
  seen_.assign(std::bit_ceil((most_triples * 3 / 2) + 1), Triple{});
}

inline std::string_view GraphTemplate::text(TermId term) const {
  const TermId first_fresh = terms_->computed.end();
  return term >= first_fresh ? std::string_view(fresh_labels_[term - first_fresh]) : (*terms_)[term].text();
}

void GraphTemplate::add(const Triple& triple, std::vector<std::string_view>& cells) {
  const std::size_t mask = seen_.size() - 1;
  std::size_t slot = finish_hash(hash_block(triple[0], {triple[1], triple[2]})) & mask;
  for (; seen_[slot][0] != unbound; slot = (slot + 1) & mask) {
    if (seen_[slot] == triple) return;
  }
  seen_[slot] = triple;
  const std::array<std::string_view, 3> terms{text(triple[0]), text(triple[1]), text(triple[2])};
  if (terms[0][0] != '"' && terms[1][0] == '<') cells.insert(cells.end(), terms.begin(), terms.end());
}

}  // namespace millrace
