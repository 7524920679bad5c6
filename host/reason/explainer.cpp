#include "host/reason/explainer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "host/exec/batch_encoder.hpp"
#include "host/query/printer.hpp"
#include "host/reason/equality_rules.hpp"
#include "host/reason/fact_rows.hpp"

namespace millrace {
namespace {

// The first evaluation, of those from `begin` on that are not void, in which one of the facts matches.
std::optional<std::uint32_t> first_match(const Question& question, const Rows& facts, const BatchTerms& terms,
                                         const WindowBatch& windows, std::uint32_t begin) {
  std::optional<std::uint32_t> first;
  for (std::uint32_t row = 0; row < facts.size; ++row) {
    const TimedFact fact = fact_at(facts, row);
    if (!question.matches(fact.triple, terms)) continue;
    for (std::uint32_t at = begin + fact.first; at < begin + fact.last && (!first || at < *first); ++at) {
      if (!windows.evaluations[at].is_void) first = at;
    }
  }
  return first;
}

}  // namespace

Explainer::Explainer(const Reasoning& reasoning, const RuleBook& book, BoundQuery& query, Dictionary& terms)
    : reasoning_(reasoning),
      book_(book),
      query_(query),
      terms_(terms),
      goals_(book.schema_kinds().rdf_type()),
      views_(WindowView::all_of(query)) {
  if (!book.has_entailment() && reasoning.rules.empty())
    throw UsageError("--why needs --entail or --rules", "without them, no fact is derived");
  for (const std::string& text : reasoning.why) {
    const Triple& constants = questions_.emplace_back(text, query.query(), reasoning.rules, terms).constants();
    goals_.add(constants[1], constants[2]);
  }
}

void Explainer::close_kb(const Rows& asserted, const ReasoningMeans& means) {
  means_ = means;
  means_.backend = BackendChoice::cpu;
  means_.optimize = true;
  obstacle_ = attempt([&] { prepare(asserted); });
}

void Explainer::prepare(const Rows& asserted) {
  Goals wanted = book_.schema_kinds();
  if (reasoning_.stream_schema) wanted.add(unbound, unbound);
  Atoms equalities;  // OWL's checks read all equalities anyway, and these need not make every pair of a class.
  for (const Question& question : questions_) {
    if (book_.has_equality() && needs_few_pairs(question.pattern())) {
      equalities.push_back(question.pattern());
    } else {
      wanted.add(question.constants()[1], question.constants()[2]);
    }
  }
  Reports unheard(query_.query(), [](const Error& /*reported_by_the_reasoner*/) {});
  ClosedKb closed = millrace::close_kb({book_, means_, terms_, unheard, nullptr, equalities}, asserted, wanted);

  Selection of_kb = book_.select(wanted, closed.schema, true);
  spare_pairs(of_kb.rules, closed.reads_equalities, equalities);
  kb_instances_.emplace(std::move(of_kb.rules), FactsOf::kb, closed, terms_);
  stated_ = rows_of(asserted, of_kb.goals);

  if (!views_.empty()) {
    Selection of_windows = book_.select_for_windows(wanted, closed.schema);
    spare_pairs(of_windows.rules, closed.reads_equalities, equalities);
    for (const Goal goal : of_windows.goals.all()) query_.keep_in_streams(goal.predicate, goal.type);
    window_closure_.emplace(of_windows.rules, book_.facts_of_windows(), terms_);
    window_instances_.emplace(std::move(of_windows.rules), book_.facts_of_windows(), closed, terms_);
  }
  closed_kb_ = std::move(closed.facts);
}

void Explainer::plan() {
  kb_instances_->plan(with_triples(no_triples_));
  if (views_.empty()) return;
  const Partition kb = with_triples(closed_kb_);
  window_closure_->plan(kb, true);
  window_instances_->plan(kb);
  backends_.emplace(kb, BackendChoice::cpu, means_.memory_bytes, means_.threads, means_.tell);
}

void Explainer::answer_for_kb() {
  if (!obstacle_) obstacle_ = attempt([&] { plan(); });
  const BatchTerms terms = all_terms(terms_, {.first = terms_.view().end()});
  const WindowBatch once{.evaluations = {{}}};
  for (const Question& question : questions_) {
    holds_in_kb_.push_back(!obstacle_ && first_match(question, closed_kb_, terms, once, 0));
    if (obstacle_) {
      means_.show(heading(question, *obstacle_));
    } else if (holds_in_kb_.back()) {
      means_.show(answer_in_kb(question));
    } else if (query_.query().windows.empty()) {
      means_.show(heading(question, ": it does not hold"));
    }
  }
  if (!obstacle_) answers_.emplace(questions_.size(), means_.show);
}

const Derivations& Explainer::derivations_of_kb() {
  const std::scoped_lock lock(kb_mutex_);
  if (kb_derivations_) return *kb_derivations_;
  Backends cpu(with_triples(no_triples_), BackendChoice::cpu, means_.memory_bytes, 1, means_.tell);
  kb_values_.reset(terms_.view().end());
  Instances instances = kb_instances_->find(closed_kb_, kb_values_, on_thread(cpu, 0));
  return kb_derivations_.emplace(stated_, std::move(instances), all_terms(terms_, kb_values_.view()), nullptr,
                                 means_.memory_bytes);
}

std::string Explainer::answer_in_kb(const Question& question) {
  std::string answer;
  const auto obstacle = attempt([&] { answer = print_example(question, derivations_of_kb(), "the KB", {}); });
  return obstacle ? heading(question, ", in the KB" + *obstacle) : answer;
}

void Explainer::answer_for_windows(std::uint64_t number, const WindowBatch& windows, unsigned thread) {
  if (!answers_ || views_.empty()) return;
  std::vector<std::size_t> questions = answers_->open();
  Answers answers;
  const Stretch evaluations{windows.has_lead_in ? 1U : 0U, static_cast<std::uint32_t>(windows.evaluations.size())};
  search(questions, windows, evaluations, thread, answers);
  answers_->add(number, std::move(answers));
}

// Takes out the questions that it answers. Evaluations that do not fit in memory together are searched in halves.
void Explainer::search(std::vector<std::size_t>& questions, const WindowBatch& windows, Stretch evaluations,
                       unsigned thread, Answers& answers) {
  const auto [begin, end] = evaluations;
  if (questions.empty() || begin >= end) return;
  std::vector<std::optional<Sighting>> firsts;
  const auto obstacle = attempt([&] { firsts = find_first(questions, windows, evaluations, thread); });
  if (obstacle && end - begin > 1) {
    search(questions, windows, {begin, std::midpoint(begin, end)}, thread, answers);
    search(questions, windows, {std::midpoint(begin, end), end}, thread, answers);
  } else if (obstacle) {
    const std::string when = ", at " + format_timestamp(windows.evaluations[begin].time);
    for (const std::size_t question : std::exchange(questions, {}))
      answers.push_back({question, heading(questions_[question], when + *obstacle)});
  } else {
    std::multimap<std::uint32_t, FirstAnswers::Answer> in_time;
    for (std::size_t place = 0; const std::size_t question : std::exchange(questions, {})) {
      if (const std::optional<Sighting> first = firsts[place++]) {
        in_time.insert(
            {first->evaluation, {question, answer_in_window(questions_[question], windows, *first, thread)}});
      } else {
        questions.push_back(question);
      }
    }
    for (auto& [evaluation, answer] : in_time) answers.push_back(std::move(answer));
  }
}

std::vector<std::optional<Explainer::Sighting>> Explainer::find_first(std::span<const std::size_t> questions,
                                                                      const WindowBatch& windows, Stretch evaluations,
                                                                      unsigned thread) {
  std::vector<std::optional<Sighting>> firsts(questions.size());
  BatchEncoder encoder(query_);
  const Batch batch = encoder.encode(windows, evaluations.begin, evaluations.end);
  for (const WindowView& view : views_) {
    Rows facts = view.triples_in(batch.sources);
    Closure::Outcome unused;
    window_closure_->derive(facts, encoder.terms(), batch, on_thread(*backends_, thread), unused);
    const BatchTerms terms = all_terms(terms_, encoder.terms().view());
    for (std::size_t place = 0; place < questions.size(); ++place) {
      const auto evaluation = first_match(questions_[questions[place]], facts, terms, windows, evaluations.begin);
      std::optional<Sighting>& first = firsts[place];
      if (evaluation && (!first || *evaluation < first->evaluation)) first = {*evaluation, &view};
    }
  }
  return firsts;
}

std::string Explainer::answer_in_window(const Question& question, const WindowBatch& windows, Sighting sighting,
                                        unsigned thread) {
  const std::string where = fmt::format("{} at {}", sighting.view->title(question.names()),
                                        format_timestamp(windows.evaluations[sighting.evaluation].time));
  std::string answer;
  const auto obstacle = attempt([&] {
    const Derivations& of_kb = derivations_of_kb();
    BatchEncoder encoder(query_);
    const Batch batch = encoder.encode(windows, sighting.evaluation, sighting.evaluation + 1);
    const Rows stated = sighting.view->triples_in(batch.sources);
    const Solve solve = on_thread(*backends_, thread);
    Rows closed = stated;
    Closure::Outcome unused;
    window_closure_->derive(closed, encoder.terms(), batch, solve, unused);
    Instances instances = window_instances_->find(closed, encoder.terms(), solve);
    const BatchTerms terms = all_terms(terms_, encoder.terms().view());
    const Derivations derivations(stated, std::move(instances), terms, &of_kb, means_.memory_bytes);
    answer = print_example(question, derivations, where, [&](const Triple& fact) {
      return sighting.view->event_of(fact, terms, windows, sighting.evaluation, question.names());
    });
  });
  return obstacle ? heading(question, ", in " + where + *obstacle) : answer;
}

void Explainer::finish() const {
  if (!answers_) return;
  for (const std::size_t question : answers_->open()) {
    std::string verdict = holds_in_kb_[question] ? ": no window held it, but only the KB" : ": it never held";
    if (views_.empty()) verdict = ": no window was searched, as the query reads only single events";
    means_.show(heading(questions_[question], verdict));
  }
}

std::optional<std::string> Explainer::attempt(const std::function<void()>& work) const {
  try {
    work();
  } catch (const OutOfMemory&) {
    return fmt::format(": finding out needs more memory than the limit of {}; raise it with --memory",
                       describe_bytes(means_.memory_bytes));
  } catch (const Error& error) {
    return fmt::format(": finding out stops at {}: {}", to_string(error.place()), error.what());
  }
  return {};
}

std::string Explainer::heading(const Question& question, std::string_view rest) const {
  return fmt::format("{}: why {}{}\n", query_.query().source, print(question.names(), question.pattern()), rest);
}

std::string Explainer::print_example(const Question& question, const Derivations& derivations, std::string_view where,
                                     const EventOf& event_of) const {
  const std::optional<Triple> fact = derivations.example_of(question);
  if (!fact) return heading(question, fmt::format(", in {}: it holds, but no derivation was found", where));
  return heading(question, fmt::format(", in {}:", where)) +
         print_derivation(*fact, derivations, question.names(), event_of);
}

}  // namespace millrace
