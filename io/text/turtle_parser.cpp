#include "io/text/turtle_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "io/text/iri.hpp"
#include "io/text/lexer.hpp"
#include "io/text/namespaces.hpp"
#include "io/text/skip_broken.hpp"
#include "io/text/spelling.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace {

// Recursive descent. A rule starts at its first token and ends at the token after its last, except that a statement
// ends at its own last token. Nothing that outlives a statement changes until that token has been read.
class TurtleParser::Grammar {
 public:
  Grammar(ByteSource& source, std::string source_name, std::string base, const Limits& limits, TurtleSyntax syntax)
      : cursor_(source, std::move(source_name), limits.message_bytes),
        lexer_(cursor_, Lexer::Language::turtle, limits),
        namespaces_(std::move(base)),
        syntax_(syntax),
        most_levels_(std::min(limits.nesting, Limits::highest_nesting)),
        most_staged_bytes_(limits.message_bytes) {}

  Step step(StatementSink& sink, bool may_wait) {
    terms_.clear();
    staged_.clear();
    subject_ = {};
    levels_ = 0;
    const std::uint64_t anonymous_before = anonymous_nodes_;
    cursor_.allow_waiting(may_wait);
    try {
      lexer_.release_space();
      lexer_.advance();
      if (token().kind == TokenKind::end && !in_graph_) return Step::end;
      if (in_graph_) {
        statement_in_graph();
      } else {
        top_level_statement();
      }
    } catch (const WouldWait&) {
      cursor_.rewind(cursor_.released());
      anonymous_nodes_ = anonymous_before;
      return Step::waiting;
    }
    if (token().is("}")) in_graph_ = false;
    for (const Staged& triple : staged_) {
      sink.add({text(triple.subject), text(triple.predicate), text(triple.object), graph_, triple.line, triple.column});
    }
    return Step::more;
  }

  Skipped recover() {
    cursor_.allow_waiting(true);
    cursor_.rewind(cursor_.released());
    std::string graph(open_graph().empty() ? text(subject_) : open_graph());
    return {std::move(graph), skip_broken(cursor_, std::exchange(in_graph_, false), most_skipped_bytes)};
  }

  [[nodiscard]] std::string_view open_graph() const { return in_graph_ ? graph_ : std::string_view(); }

 private:
  struct Term {  // A part of `terms_`.
    std::size_t begin = 0;
    std::size_t size = 0;
  };
  struct Staged {
    Term subject;
    Term predicate;
    Term object;
    std::uint64_t line;
    std::uint64_t column;
  };

  [[nodiscard]] const Token& token() const { return lexer_.token(); }
  [[nodiscard]] std::string_view text(Term term) const { return {terms_.data() + term.begin, term.size}; }

  bool accept(std::string_view symbol) {
    if (!token().is(symbol)) return false;
    lexer_.advance();
    return true;
  }

  void top_level_statement() {
    graph_.clear();
    if (directive()) return;
    const bool trig = syntax_ == TurtleSyntax::trig;
    if (trig && token().is_keyword("GRAPH")) {
      lexer_.advance();
      subject_ = graph_name();
      if (!token().is("{")) lexer_.fail_expecting("\"{\"");
    } else if (!token().is("{")) {
      const Subject kind = subject();
      if (kind != Subject::name || !token().is("{")) {
        predicates_of_subject(kind);
        if (!token().is(".")) fail_at_end_of_triples(R"(".", ";" or ",")");
        return;
      }
    }
    if (!trig) lexer_.fail("Turtle has no graphs", "this looks like TriG: give the file the extension .trig");
    graph_ = text(subject_);
    in_graph_ = true;
  }

  void statement_in_graph() {
    if (token().is("}")) return;
    if (token().kind == TokenKind::end) lexer_.fail_expecting("\"}\"");
    predicates_of_subject(subject());
    if (!token().is(".") && !token().is("}")) fail_at_end_of_triples(R"(".", ";", "," or "}")");
  }

  [[noreturn]] void fail_at_end_of_triples(std::string_view expected) const {
    const bool in_a_name = token().begin.offset > 0 && token().kind == TokenKind::symbol &&
                           is_pn_chars(cursor_.slice(token().begin.offset - 1, token().end).front());
    lexer_.fail_expecting(expected, in_a_name ? "in a prefixed name, put a backslash before this character" : "");
  }

  bool directive() {
    const bool with_at_sign = token().kind == TokenKind::language;
    const bool is_prefix = with_at_sign ? token().text == "prefix" : token().is_keyword("PREFIX");
    const bool is_base = with_at_sign ? token().text == "base" : token().is_keyword("BASE");
    if (!is_prefix && !is_base) return false;
    lexer_.advance();

    std::string prefix;
    if (is_prefix) {
      if (token().kind != TokenKind::prefixed_name || !token().text.empty()) {
        lexer_.fail_expecting("a prefix that ends with a colon");
      }
      prefix = token().prefix;
      lexer_.advance();
    }
    if (token().kind != TokenKind::iri) lexer_.fail_expecting("an IRI in angle brackets");
    append_current_iri();
    if (with_at_sign) {
      lexer_.advance();
      if (!token().is(".")) lexer_.fail_expecting("\".\"");
    }
    std::string iri(without_brackets(terms_));
    if (is_prefix) {
      namespaces_.set_prefix(std::move(prefix), std::move(iri));
    } else {
      namespaces_.set_base(std::move(iri));
    }
    return true;
  }

  Term graph_name() {
    if (!accept("[")) return name("the name of a graph");
    if (!accept("]")) lexer_.fail_expecting("\"]\"");
    return anonymous_node();
  }

  enum class Subject : std::uint8_t { name, property_list, collection };

  Subject subject() {
    if (token().is("(")) {
      subject_ = collection();
      return Subject::collection;
    }
    if (token().is("[")) {
      subject_ = anonymous_node();
      return property_list(subject_) ? Subject::property_list : Subject::name;
    }
    if (!at_name()) lexer_.fail_expecting("a subject");
    subject_ = current_name();  // Kept before the next token is read, which may be the one that fails.
    lexer_.advance();
    return Subject::name;
  }

  void predicates_of_subject(Subject kind) {
    if (kind != Subject::property_list || at_verb()) predicate_object_list(subject_);
  }

  [[nodiscard]] bool at_name() const { return token().is_iri() || token().kind == TokenKind::blank_node; }
  [[nodiscard]] bool at_verb() const { return token().is_iri() || token().is_exactly("a"); }

  void predicate_object_list(Term subject) {
    do {
      if (!at_verb()) lexer_.fail_expecting("a predicate");
      const Term predicate = token().is_iri() ? current_name() : constant(vocabulary::rdf_type);
      lexer_.advance();
      do {
        object(subject, predicate);
      } while (accept(","));
      if (!token().is(";")) return;
      while (accept(";")) {
      }
    } while (at_verb());
  }

  void object(Term subject, Term predicate) {
    lexer_.reread_dot_as_number();
    const TextPosition position = token().begin;
    if (token().is("[")) {
      const Term node = anonymous_node();
      stage(subject, predicate, node, position);
      property_list(node);
    } else if (token().is("(")) {
      stage(subject, predicate, collection(), position);
    } else {
      stage(subject, predicate, at_name() ? name("an object") : literal(), position);
    }
  }

  // Whether there was anything between the brackets.
  bool property_list(Term node) {
    open_level();
    const bool has_properties = !token().is("]");
    if (has_properties) predicate_object_list(node);
    if (!accept("]")) fail_at_end_of_triples(R"("]", ";" or ",")");
    --levels_;
    return has_properties;
  }

  Term collection() {
    open_level();
    const Term nil = constant(vocabulary::rdf_nil);
    const Term first = constant(vocabulary::rdf_first);
    const Term rest = constant(vocabulary::rdf_rest);
    const Term head = token().is(")") ? nil : anonymous_node();
    for (Term cell = head; !token().is(")");) {
      object(cell, first);
      const Term next = token().is(")") ? nil : anonymous_node();
      stage(cell, rest, next, token().begin);
      cell = next;
    }
    lexer_.advance();
    --levels_;
    return head;
  }

  void open_level() {
    if (++levels_ > most_levels_) throw nested_too_deeply(lexer_.place(), most_levels_);
    lexer_.advance();
  }

  Term literal() {
    const std::size_t begin = terms_.size();
    if (token().kind == TokenKind::string) {
      string_literal();
      return term_from(begin);
    }
    if (token().is_number()) {
      append_number(terms_, token());
    } else if (token().is_exactly("true") || token().is_exactly("false")) {
      append_literal(terms_, token().text, without_brackets(vocabulary::xsd_boolean));
    } else {
      lexer_.fail_expecting("an object");
    }
    lexer_.advance();
    return term_from(begin);
  }

  void string_literal() {
    terms_ += '"';
    terms_ += token().text;
    terms_ += '"';
    lexer_.advance();
    if (token().kind == TokenKind::language) {
      append_language(terms_, token().text);
      lexer_.advance();
    } else if (accept("^^")) {
      if (!token().is_iri()) lexer_.fail_expecting("the IRI of a datatype");
      const std::size_t without_datatype = terms_.size();
      terms_ += "^^";
      if (text(current_name()) == vocabulary::xsd_string) terms_.resize(without_datatype);
      lexer_.advance();
    }
  }

  Term name(std::string_view expected) {
    if (!at_name()) lexer_.fail_expecting(expected);
    const Term term = current_name();
    lexer_.advance();
    return term;
  }

  Term current_name() {
    const std::size_t begin = terms_.size();
    if (token().kind == TokenKind::blank_node) {
      append_blank_node(terms_, token().text);
    } else {
      append_current_iri();
    }
    return term_from(begin);
  }

  void append_current_iri() {
    if (token().kind == TokenKind::iri && namespaces_.base().empty() && !is_absolute_iri(token().text)) {
      lexer_.fail("this IRI is relative, and there is no base", "write it in full, or add a line \"@base <...> .\"");
    }
    const std::size_t begin = terms_.size();
    if (!namespaces_.append_spelling(terms_, token())) {
      throw SyntaxError(cursor_.place(token().begin, token().prefix.size() + 1),
                        fmt::format("prefix \"{}:\" is not declared", token().prefix),
                        fmt::format("add a line \"@prefix {}: <{}> .\" above its first use", token().prefix,
                                    customary_iri(token().prefix)));
    }
    lexer_.check_term(terms_.size() - begin - 2);
  }

  Term anonymous_node() {
    const std::size_t begin = terms_.size();
    terms_ += "_:-";
    terms_ += fmt::format_int(++anonymous_nodes_).c_str();
    return term_from(begin);
  }

  Term constant(std::string_view spelling) {
    terms_ += spelling;
    return term_from(terms_.size() - spelling.size());
  }

  [[nodiscard]] Term term_from(std::size_t begin) const { return {begin, terms_.size() - begin}; }

  void stage(Term subject, Term predicate, Term object, const TextPosition& position) {
    if (terms_.size() > most_staged_bytes_) {
      throw statement_too_long(cursor_.place(cursor_.released()), most_staged_bytes_);
    }
    staged_.push_back({subject, predicate, object, position.line, position.column});
  }

  TextCursor cursor_;
  Lexer lexer_;
  Namespaces namespaces_;
  TurtleSyntax syntax_;
  std::size_t most_levels_;
  std::size_t most_staged_bytes_;

  bool in_graph_ = false;
  std::string graph_;  // Outlasts `in_graph_` by the step that closes the graph.
  std::uint64_t anonymous_nodes_ = 0;

  // Of the current statement.
  std::string terms_;
  std::vector<Staged> staged_;
  Term subject_;
  std::size_t levels_ = 0;
};

TurtleParser::TurtleParser(ByteSource& source, std::string source_name, std::string base, const Limits& limits,
                           TurtleSyntax syntax)
    : grammar_(std::make_unique<Grammar>(source, std::move(source_name), std::move(base), limits, syntax)) {}

TurtleParser::~TurtleParser() = default;

TurtleParser::Step TurtleParser::step(StatementSink& sink, bool may_wait) { return grammar_->step(sink, may_wait); }

TurtleParser::Skipped TurtleParser::recover() { return grammar_->recover(); }

std::string_view TurtleParser::open_graph() const { return grammar_->open_graph(); }

void parse_turtle(ByteSource& source, std::string source_name, std::string base, const Limits& limits,
                  TurtleSyntax syntax, StatementSink& sink) {
  TurtleParser parser(source, std::move(source_name), std::move(base), limits, syntax);
  while (parser.step(sink, true) != TurtleParser::Step::end) {
  }
}

}  // namespace millrace
