// The rules of the query grammar, for recursive descent. Each starts at its first token and ends after its last.
// They call one another in a cycle, so they are one class; each parse_*.cpp holds one family of them.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "host/query/group_builder.hpp"
#include "host/query/parameters.hpp"
#include "host/query/query_reader.hpp"
#include "host/query/rule_parser.hpp"
#include "host/query/solution_modifiers.hpp"
#include "host/query/update.hpp"

namespace millrace::algebra {

class Grammar : private QueryReader {
 public:
  using QueryReader::QueryReader;

  void whole_query(const Filling& filling);
  std::vector<WrittenRule> whole_rule_file();
  std::vector<UpdateOperation> whole_update(std::uint64_t most_bytes);

 private:
  // parser.cpp: the forms of a query, and their clauses.
  void select_query(Clauses& clauses);
  void construct_query(Clauses& clauses);
  void construct_where(Clauses& clauses);
  void describe_query(Clauses& clauses);
  [[noreturn]] void fail_at_form() const;
  PatternPtr subquery();
  void select_clause(Clauses& clauses, bool is_outermost);
  [[nodiscard]] bool at_function_name() const;
  Clauses::Item column(Clauses& clauses);
  void dataset_clauses();
  void where_clause(Clauses& clauses);
  void modifier_clauses(Clauses& clauses);
  Clauses::Item group_key();
  OrderBy::Key order_key();
  Expression variable_or_constraint();
  void slice_clauses(Clauses& clauses);
  std::uint64_t slice_count();

  // parse_parameters.cpp. A *setting* is a parameter that names a stream or a graph, or gives a size.
  void declarations();
  void parameter_declaration();
  Parameter& add_parameter(Parameter parameter);
  void fill(Parameter& parameter) const;
  std::string setting(const std::string& name, SourceRange range, std::string_view type);
  std::string iri_or_setting(std::string_view expected);
  std::optional<std::string> size_setting(std::string_view type);
  std::chrono::nanoseconds duration_setting();
  std::uint64_t count_setting();
  std::string keep_open_size();

  // parse_rules.cpp.
  WrittenRule rule();
  std::vector<TriplePattern> rule_head();

  // parse_updates.cpp.
  void load_operation(std::size_t begin);
  UpdateOperation update_operation();
  UpdateOperation graph_operation(UpdateOperation::Kind kind);
  GraphsNamed graph_or_default();
  UpdateOperation modify_operation();
  std::vector<TemplateQuad> update_quads();
  std::vector<TemplateQuad> deleted_quads();
  void check_data(const std::vector<TemplateQuad>& quads);
  void using_and_where(UpdateOperation& operation);
  void update_pattern(UpdateOperation& operation);
  void count_template_bytes(std::uint64_t bytes);
  void count_template_triple(const TriplePattern& triple);

  // parse_streams.cpp: the clauses and blocks that the stream dialects add.
  struct WrittenName {  // REGISTER may come before the prologue that gives its name a meaning.
    TokenKind kind;
    std::string prefix;
    std::string text;
    SourceRange range;
  };
  void registration_and_prologue();
  WrittenName stream_name();
  std::string resolve(const WrittenName& name);
  std::string window_name();
  bool stream_operator();
  bool window_declaration(std::size_t begin, bool named);
  void named_window(WindowDeclaration& window);
  void from_stream(WindowDeclaration& window, bool named);
  PatternPtr window_block(std::size_t begin);
  PatternPtr stream_block(std::size_t begin);
  PatternPtr group_in_window();
  void settle_windows();
  void apply_computed_every(WindowDeclaration& window);

  // parse_windows.cpp: what stands between square brackets.
  WindowShape bracketed_window(WindowForm triples_form = WindowForm::triples);
  WindowShape window_shape(WindowForm triples_form);
  void window_key(WindowShape& shape);
  void time_window_step(WindowShape& shape);
  void window_relative_to_now(WindowShape& shape, std::size_t begin);
  std::chrono::nanoseconds time_before_now();
  std::chrono::nanoseconds duration(bool after_minus = false);
  std::chrono::nanoseconds positive_duration();
  std::uint64_t positive_count();

  // parse_patterns.cpp: what stands between braces.
  PatternPtr group();
  GroupParts group_parts();
  bool accept_filter();
  void excuse_missing_dot();
  bool element(GroupBuilder& builder);
  void bind(GroupBuilder& builder, std::size_t begin);
  PatternPtr group_or_union();
  PatternPtr graph_block(std::size_t begin);
  PatternPtr service_block(std::size_t begin);
  PatternPtr values(std::size_t begin);

  // parse_sequences.cpp.
  PatternPtr sequence(std::size_t begin);
  Sequence::Step sequence_step();
  std::optional<Sequence::Repeats> step_repeats();
  Aggregate step_aggregate(bool is_repeated);
  PatternPtr make_sequence(Sequence node, SourceRange range);
  PatternPtr related_groups(const PatternPtr& first, std::size_t begin);
  PatternPtr where_groups();
  std::optional<IntervalRelation> infix_relation();
  PatternPtr relate(PatternPtr left, IntervalRelation relation, PatternPtr right, SourceRange range);

  // parse_triples.cpp: triples, in patterns and in templates.
  using Verb = std::variant<Variable, PathExpression>;
  [[nodiscard]] bool at_triples() const;
  [[nodiscard]] bool at_verb() const;
  void template_quads(bool allow_graphs, const std::optional<Term>& graph = {});
  Term template_graph_node();
  void triples_of_subject(TripleBlock& block);
  void property_list(TripleBlock& block, const Term& subject, std::size_t begin);
  Term graph_node(TripleBlock& block, std::string_view expected);
  Term collection(TripleBlock& block);
  Term anonymous_node();
  Term labelled_node();
  Verb verb();
  void add_path(TripleBlock& block, const Term& from, const PathExpression& path, const Term& to, SourceRange range);

  // parse_paths.cpp.
  [[nodiscard]] std::optional<PathKind> at_axis() const;
  PathExpression axis_step(PathKind axis);
  PathExpression nested_test();
  PathExpression path_list(PathKind kind);
  PathExpression path_step();
  PathExpression path_primary();
  PathExpression link(bool may_invert);

  // parse_expressions.cpp.
  Expression expression();
  Expression conjunction();
  Expression comparison();
  Expression sum();
  Expression product();
  Expression unary();
  Expression primary();
  Expression bracketed();
  [[nodiscard]] bool at_constraint() const;
  Expression constraint();
  Expression constant_or_call();
  Expression named_call();
  Expression built_in(const BuiltIn& function);
  void check_operands(const BuiltIn& function, const Expression& call) const;
  Expression exists();
  Expression aggregate(AggregateFunction function, std::size_t begin, std::string iri = {});
  std::vector<Expression> arguments(bool of_triple = false);
  bool triple_arguments(std::vector<Expression>& list);
  void fold(Expression& left, Operator op, Expression&& right, std::size_t begin) const;

  // Where aggregates go; null wherever they are not allowed.
  std::vector<Aggregate>* aggregates_ = nullptr;

  // A label belongs to one basic graph pattern (section 19.6).
  struct Label {
    Variable variable;
    std::size_t bgp;
  };
  std::unordered_map<std::string, Label> labels_;
  std::size_t current_bgp_ = 0;
  std::size_t bgps_ = 0;

  Filling filling_;
  bool is_rule_file_ = false;
  bool in_template_ = false;
  std::size_t template_nodes_ = 0;
  std::size_t template_graph_bytes_ = 0;
  std::uint64_t template_bytes_ = 0;
  std::uint64_t most_template_bytes_ = std::numeric_limits<std::uint64_t>::max();
  std::unordered_set<std::string> data_labels_;  // Of an update's earlier operations.

  bool windows_are_declared_ = false;
  bool window_used_early_ = false;
  bool in_window_ = false;
  bool speaks_of_time_ = false;

  // What the GRAPH blocks outside windows name.
  std::unordered_set<std::string> named_graphs_;
  bool has_graph_variable_ = false;
};

}  // namespace millrace::algebra
