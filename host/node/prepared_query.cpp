#include "host/node/prepared_query.hpp"

#include "host/diagnose/no_results.hpp"
#include "host/node/kb_loader.hpp"
#include "host/plan/estimates.hpp"
#include "host/query/parser.hpp"
#include "io/read/document_source.hpp"
#include "io/text/byte_source.hpp"
#include "io/text/iri.hpp"

namespace millrace {

algebra::Query read_query(const QueryOptions& options, const Limits& limits, Log& log) {
  const Document document{options.path};
  algebra::Query query = parse_query(read_text(options.path, limits.message_bytes, "--max-message"), document.name(),
                                     resolve_iri(file_iri(options.path), options.base), limits);
  for (const algebra::Warning& warning : query.warnings)
    log.warn(Error(place_of(query, warning.range), warning.message, warning.help));
  return query;
}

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
  kb_.seal();
  if (reasoner_) {
    reasoner_->close_kb({backend, resources.memory_bytes, resources.threads, optimize,
                         [&log](const Error& warning) { log.warn(warning); },
                         [&log](const std::string& news) { log.note(news); },
                         [&log](const std::string& lines) { log.show(lines); }});
  }
  kb_counts_ = count_in_kb(query_, kb_.partition());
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
