#include "host/node/prepared_query.hpp"

#include "host/diagnose/no_results.hpp"
#include "host/node/kb_loader.hpp"
#include "host/plan/estimates.hpp"
#include "host/reason/premises.hpp"
#include "io/read/document_source.hpp"
#include "io/text/byte_source.hpp"
#include "io/text/iri.hpp"

namespace millrace {

Reasoning read_reasoning(const QueryOptions& options, const Limits& limits) {
  if (options.stream_schema && options.entailment == Entailment::none)
    throw UsageError("--stream-schema needs --entail", "add --entail rdfs or --entail owl-rl");
  Reasoning reasoning{.entailment = options.entailment, .stream_schema = options.stream_schema, .why = options.why};
  for (const std::string& path : options.rule_files) {
    std::ranges::move(rules_of(parse_rules(read_text(path, limits.message_bytes, "--max-message"),
                                           Document{path}.name(), file_iri(path), limits)),
                      std::back_inserter(reasoning.rules));
  }
  return reasoning;
}

PreparedQuery::PreparedQuery(algebra::Query query, Reasoning reasoning)
    : query_(std::move(query), kb_.dictionary()), reasoning_(std::move(reasoning)) {
  if (reasoning_.is_wanted()) reasoner_ = std::make_unique<Reasoner>(reasoning_, query_, kb_);
}

void PreparedQuery::load_dataset(const Dataset& dataset, BackendChoice backend, bool optimize,
                                 const Resources& resources, Log& log, Stop& stop) {
  read_dataset({dataset, query_, reasoning_, kb_, resources, log, stop});
  finish_loading(backend, optimize, resources, log);
}

EditableGraphs PreparedQuery::read_for_updates(const Dataset& dataset, const Resources& resources, Log& log,
                                               Stop& stop) {
  path_history_.may_change = true;
  if (reasoning_.entailment != Entailment::none) query_.keep_in_streams(unbound, unbound);
  read_dataset({dataset, query_, reasoning_, kb_, resources, log, stop, true});
  kb_.seal();
  return EditableGraphs(kb_, dataset.choice);
}

std::unique_ptr<TripleFilter> PreparedQuery::load_version(EditableGraphs& graphs, BackendChoice backend, bool optimize,
                                                          const Resources& resources, Log& log) {
  Dictionary& terms = kb_.dictionary();
  terms.truncate(constants_end_);
  if (reasoner_) {
    const auto earlier = std::exchange(reasoner_, std::make_unique<Reasoner>(reasoning_, query_, kb_));
    reasoner_->go_on_from(*earlier);
  }
  graphs.copy_named_graphs(kb_);
  auto copied = std::make_unique<TripleFilter>();
  const auto copy = [&](const TripleFilter& wanted) {
    graphs.copy_default_graph(kb_, [&](const Spelling& predicate, const Spelling& object) {
      return wanted.keeps(predicate, object) && !copied->keeps(predicate, object);
    });
    copied->add(wanted);
  };
  if (reasoning_.entailment == Entailment::none) {
    copy(query_.kb_filter());
  } else {
    const FetchTriples fetch = [&](const Goals& goals) {
      const auto text_of = [&](TermId term) { return term == unbound ? "" : terms.text(term); };
      TripleFilter wanted;
      for (const Goal goal : goals.all()) wanted.keep(text_of(goal.predicate), text_of(goal.type));
      copy(wanted);
    };
    fetch(find_premises(reasoning_, query_, kb_, fetch, resources.memory_bytes));
  }
  finish_loading(backend, optimize, resources, log);
  return copied;
}

void PreparedQuery::finish_loading(BackendChoice backend, bool optimize, const Resources& resources, Log& log) {
  kb_.seal();
  if (reasoner_) {
    reasoner_->close_kb({backend, resources.memory_bytes, resources.threads, optimize,
                         [&log](const Error& warning) { log.warn(warning); },
                         [&log](const std::string& news) { log.note(news); },
                         [&log](const std::string& lines) { log.show(lines); }});
  }
  kb_counts_ = count_in_kb(query_, kb_.partition());
  if (optimize) store_paths(query_, kb_, kb_counts_, resources.memory_bytes, path_history_);
}

TripleKinds PreparedQuery::find_partition(const Dataset& dataset, const Resources& resources, Log& log, Stop& stop) {
  return millrace::find_partition({dataset, query_, reasoning_, kb_, resources, log, stop});
}

void PreparedQuery::connect(ServiceOptions options, const Resources& resources, Log& log) {
  if (query_.remote_blocks().empty()) return;
  for (ServiceOptions::Allowed& allowed : options.allowed) allowed.iri = spell_iri(allowed.iri, query_.query());
  services_.emplace(query_, options, resources.limits, resources.memory_bytes,
                    [&log](const Error& warning) { log.warn(warning); });
  query_.connect(std::bind_front(&Services::ask, &*services_));
}

Error PreparedQuery::explain_no_results(const Dataset& dataset, const Limits& limits, const Observations& observations,
                                        const Profile& profile) const {
  return millrace::explain_no_results({query_, kb_.partition(), observations, profile.main_plan(),
                                       [&](const auto& see) { skim_dataset(dataset, query_, limits, see); }});
}

}  // namespace millrace
