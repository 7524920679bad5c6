#include "host/store/transaction.hpp"

#include <fmt/format.h>

#include <map>
#include <unordered_map>

namespace millrace {
namespace {

using algebra::GraphsNamed;
using algebra::UpdateOperation;

GraphChoice choice_of(const GraphsNamed& graphs) {
  if (graphs.kind == GraphsNamed::Kind::all) return {};
  if (graphs.kind == GraphsNamed::Kind::named) return {.merged = {}};
  return {{graphs.name}, GraphChoice::Names()};
}

class Transaction {
 public:
  Transaction(const algebra::Update& update, const StoredKb& kb, const Changes& committed, std::string label_start)
      : update_(update), kb_(kb), committed_(committed), label_start_(std::move(label_start)) {}

  Layer run() && {
    for (const UpdateOperation& operation : update_.operations) {
      seen_ = committed_.under(own_);
      earlier_bytes_ = own_.bytes();
      edits_ = std::make_shared<EditSet>();
      operation_ = &operation;
      if (operation.kind == UpdateOperation::Kind::modify) {
        modify(operation);
      } else if (may_go_on(operation)) {
        manage_graphs(operation);
      }
      edits_->seal();
      own_.push(std::move(edits_));
    }
    const Layer all = own_.merged();
    const auto news = std::make_shared<EditSet>();
    for (const EditSet::Edit& edit : all->edits()) {
      if (committed_.has(all->text(edit.key)) != edit.adds()) news->copy(*all, edit);
    }
    news->seal();
    return news;
  }

 private:
  using Row = std::span<const std::string_view>;

  void modify(const UpdateOperation& operation) {
    stored_labels_.clear();
    if (!operation.where.pattern) {
      fill_templates(Result{.rows = 1});
      return;
    }
    algebra::Query where = operation.where;
    where.source = update_.names.source;
    where.text = update_.names.text;
    columns_.clear();
    for (const algebra::Variable variable : where.selected) columns_.emplace(variable, columns_.size());
    const std::string default_graph = where.dataset.empty() ? operation.with : "";
    kb_.evaluate(std::move(where), default_graph, seen_, [&](PlainEvaluation& evaluation) {
      evaluation.run([&](const Result& solutions) { fill_templates(solutions); });
    });
  }

  void fill_templates(const Result& solutions) {
    const std::size_t width = operation_->where.selected.size();
    for (const bool adds : {false, true}) {
      for (std::size_t row = 0; row < solutions.rows; ++row) {
        solution_labels_.clear();
        for (const algebra::TemplateQuad& quad : adds ? operation_->inserted : operation_->deleted)
          fill(quad, solutions.cells.subspan(row * width, width), adds);
      }
    }
  }

  // What has an unbound variable, or is not legal RDF, is left out (SPARQL 1.1 Update, 3.1.3).
  void fill(const algebra::TemplateQuad& written, Row row, bool adds) {
    const QuadText quad{term_for(written.subject, row), term_for(written.predicate, row), term_for(written.object, row),
                        written.graph ? term_for(*written.graph, row) : operation_->with};
    if (quad[0].empty() || quad[0].starts_with('"') || !quad[1].starts_with('<') || quad[2].empty()) return;
    if (written.graph && (quad[3].empty() || quad[3].starts_with('"'))) return;
    note(quad, adds);
  }

  // The labels that BNODE() and SERVICE give come again in other evaluations, so those nodes get new ones too.
  std::string_view term_for(const algebra::Term& term, Row row) {
    if (const auto* const constant = std::get_if<algebra::Constant>(&term))
      return constant->spelling.starts_with('_') ? label_for(constant->spelling, solution_labels_) : constant->spelling;
    const std::string_view value = row[columns_.at(std::get<algebra::Variable>(term))];
    return value.starts_with('_') && !value.starts_with(kb_label_start) ? label_for(value, stored_labels_) : value;
  }

  using Labels = std::map<std::string, std::string, std::less<>>;

  const std::string& label_for(std::string_view given, Labels& labels) {
    const auto known = labels.find(given);
    if (known != labels.end()) return known->second;
    return labels.emplace(given, fmt::format("{}{}", label_start_, ++new_nodes_)).first->second;
  }

  [[nodiscard]] bool exists(const GraphsNamed& graph) const {
    if (graph.kind != GraphsNamed::Kind::one) return true;
    const std::optional<bool> changed = seen_.has(itself(graph.name));
    return changed ? *changed : kb_.has_graph(graph.name);
  }

  [[nodiscard]] bool may_go_on(const UpdateOperation& operation) const {
    using Kind = UpdateOperation::Kind;
    const bool creates = operation.kind == Kind::create;
    const bool has_source = !creates && operation.kind != Kind::clear && operation.kind != Kind::drop;
    if (has_source && operation.source.name == operation.target.name) return false;
    const GraphsNamed& graph = has_source ? operation.source : operation.target;
    if (exists(graph) != creates) return true;
    if (operation.is_silent) return false;
    throw QueryError(place_of(update_.names, graph.range),
                     fmt::format("the graph {} {}", graph.name, creates ? "exists already" : "does not exist"),
                     "with SILENT this is no error");
  }

  void manage_graphs(const UpdateOperation& operation) {
    using Kind = UpdateOperation::Kind;
    const Kind kind = operation.kind;
    const std::string& target = operation.target.name;
    if (kind != Kind::create && kind != Kind::add) clear(operation.target, kind == Kind::drop);
    if (kind == Kind::clear || kind == Kind::drop) return;
    if (!target.empty()) note(itself(target), true);
    if (kind == Kind::create) return;
    kb_.scan(choice_of(operation.source), seen_, [&](const TermsView& terms, std::span<const GraphPart> parts) {
      for (const GraphPart& part : parts) {
        for (const Triple& triple : part.triples) note(text_of(terms, triple, target), true);
      }
    });
    if (kind == Kind::move) clear(operation.source, true);
  }

  void clear(const GraphsNamed& graphs, bool drops) {
    kb_.scan(choice_of(graphs), seen_, [&](const TermsView& terms, std::span<const GraphPart> parts) {
      for (const GraphPart& part : parts) {
        for (const Triple& triple : part.triples) note(text_of(terms, triple, part.graph), false);
        if (drops && !part.graph.empty()) note(itself(part.graph), false);
      }
    });
  }

  void note(const QuadText& quad, bool adds) {
    adds ? edits_->add(quad) : edits_->remove(quad);
    const std::uint64_t most_bytes = kb_.resources().memory_bytes;
    if (earlier_bytes_ + edits_->bytes() <= most_bytes) return;
    throw LimitError(place_of(update_.names, operation_->range),
                     "the changes of this update need more memory than the limit of " + describe_bytes(most_bytes),
                     "raise the limit with --memory");
  }

  const algebra::Update& update_;
  const StoredKb& kb_;
  const Changes& committed_;
  std::string label_start_;
  std::uint64_t new_nodes_ = 0;
  Changes own_;

  // Of one operation.
  const UpdateOperation* operation_ = nullptr;
  Changes seen_;
  std::uint64_t earlier_bytes_ = 0;
  std::shared_ptr<EditSet> edits_;
  std::unordered_map<algebra::Variable, std::size_t> columns_;
  Labels stored_labels_;
  Labels solution_labels_;
};

}  // namespace

Layer run_update(const algebra::Update& update, const StoredKb& kb, const Changes& committed, std::string label_start) {
  return Transaction(update, kb, committed, std::move(label_start)).run();
}

}  // namespace millrace
