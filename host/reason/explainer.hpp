// Answers --why: for each question, one derivation in the KB, and one in the first window that has such a fact.
//
// It reasons apart from the query, on the CPU, and without merging equal terms, so that each step is a rule as its
// author wrote it. Nothing that it finds reaches the results, and where it meets a limit, it says so and the run goes
// on.
#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "host/reason/closure.hpp"
#include "host/reason/derivation_tree.hpp"
#include "host/reason/first_answers.hpp"
#include "host/reason/kb_closure.hpp"
#include "host/reason/window_view.hpp"

namespace millrace {

class Explainer {
 public:
  // It borrows all, and adds the questions' constants to `terms`. Throws SyntaxError.
  Explainer(const Reasoning& reasoning, const RuleBook& book, BoundQuery& query, Dictionary& terms);

  // The kinds of triple that are asked about.
  [[nodiscard]] const Goals& goals() const { return goals_; }

  // Adds terms, and widens the query's filter for streams.
  void close_kb(const Rows& asserted, const ReasoningMeans& means);

  // Call it once no more terms are added.
  void answer_for_kb();

  // For each batch, numbered from 0. Any thread may call it.
  void answer_for_windows(std::uint64_t number, const WindowBatch& windows, unsigned thread);

  // Names the questions that no window has answered.
  void finish() const;

 private:
  using Answers = FirstAnswers::Answers;

  // Of a batch's evaluations.
  struct Stretch {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
  };

  struct Sighting {
    std::uint32_t evaluation = 0;
    const WindowView* view = nullptr;
  };

  void prepare(const Rows& asserted);
  void plan();
  [[nodiscard]] Partition with_triples(const Rows& kb) const { return {kb, no_quads_, no_triples_, terms_.view()}; }
  const Derivations& derivations_of_kb();
  std::string answer_in_kb(const Question& question);
  std::vector<std::optional<Sighting>> find_first(std::span<const std::size_t> questions, const WindowBatch& windows,
                                                  Stretch evaluations, unsigned thread);
  std::string answer_in_window(const Question& question, const WindowBatch& windows, Sighting sighting,
                               unsigned thread);
  void search(std::vector<std::size_t>& questions, const WindowBatch& windows, Stretch evaluations, unsigned thread,
              Answers& answers);

  // What kept `work` from being done, if anything did.
  [[nodiscard]] std::optional<std::string> attempt(const std::function<void()>& work) const;
  [[nodiscard]] std::string heading(const Question& question, std::string_view rest) const;
  [[nodiscard]] std::string print_example(const Question& question, const Derivations& derivations,
                                          std::string_view where, const EventOf& event_of) const;

  const Reasoning& reasoning_;
  const RuleBook& book_;
  BoundQuery& query_;
  Dictionary& terms_;
  ReasoningMeans means_;
  std::vector<Question> questions_;
  Goals goals_;
  std::optional<std::string> obstacle_;  // Why no question can be answered.

  Rows stated_;
  Rows closed_kb_;
  std::optional<InstanceFinder> kb_instances_;
  std::mutex kb_mutex_;
  Dictionary kb_values_;  // Those that BIND computes, and that no fact has.
  std::optional<Derivations> kb_derivations_;
  std::vector<bool> holds_in_kb_;  // By question.

  std::vector<WindowView> views_;
  Rows no_triples_{.width = 3};
  Rows no_quads_{.width = 4};
  std::optional<Closure> window_closure_;
  std::optional<InstanceFinder> window_instances_;
  std::optional<Backends> backends_;
  std::optional<FirstAnswers> answers_;
};

}  // namespace millrace
