#include "io/text/turtle_parser.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "tests/support/failure.hpp"
#include "tests/support/manifest.hpp"
#include "tests/support/public_data.hpp"
#include "tests/support/quads.hpp"
#include "tests/support/repeat.hpp"

namespace millrace::test {
namespace {

using Step = TurtleParser::Step;

// A pipe that the test writes to. A read that would wait fails the test.
class ScriptedPipe final : public ByteSource {
 public:
  void write(std::string_view bytes) { unread_ += bytes; }
  void close() { closed_ = true; }

  std::size_t read(std::span<char> into) override {
    EXPECT_TRUE(ready());
    const std::size_t bytes = unread_.copy(into.data(), into.size());
    unread_.erase(0, bytes);
    return bytes;
  }
  bool ready() override { return closed_ || !unread_.empty(); }
  std::string_view peek(std::size_t most) override { return std::string_view(unread_).substr(0, most); }
  [[nodiscard]] std::optional<FileRange> file_range() const override { return std::nullopt; }
  [[nodiscard]] std::optional<double> progress() const override { return std::nullopt; }

 private:
  std::string unread_;
  bool closed_ = false;
};

std::string parse(const std::string& text, const Limits& limits = {}, TurtleSyntax syntax = TurtleSyntax::trig) {
  QuadCollector sink;
  parse_turtle(*text_in_memory(text), "f", "x:", limits, syntax, sink);
  return sink.text();
}

std::string failure(const std::string& text) {
  return failure_of([&] { parse(text); });
}

// The statements that survive, with a line in brackets for each recovery.
std::string parse_recovering(const std::string& text, const Limits& limits = {}) {
  const auto source = text_in_memory(text);
  TurtleParser parser(*source, "f", "x:", limits, TurtleSyntax::trig);
  std::string log;
  for (Step step = Step::more; step != Step::end;) {
    QuadCollector sink;
    try {
      step = parser.step(sink, true);
    } catch (const Error&) {
      const TurtleParser::Skipped skipped = parser.recover();
      EXPECT_LE(skipped.text.size(), TurtleParser::most_skipped_bytes);
      log += "[" + skipped.graph + "|" + skipped.text.substr(0, 40) + "]\n";
    }
    log += sink.text();
  }
  return log;
}

TEST(Turtle, ReadsEveryWayToOpenAGraph) {
  EXPECT_EQ(
      parse("GRAPH <g> {<s> <p> <o>} _:g # note\n{<s> <p> <o>.} [] {<s> <p> <o>} PREFIX : <y:>\n{:s :p :o} :s :p :o."),
      "<x:s> <x:p> <x:o> <x:g>\n<x:s> <x:p> <x:o> _:g\n<x:s> <x:p> <x:o> _:-1\n<y:s> <y:p> <y:o>\n<y:s> <y:p> <y:o>\n");
}

TEST(Turtle, ChangesNoValidData) {
  EXPECT_EQ(parse(R"(<s> <p> "a\u0000b", 'x'@en-GB, "\u0041"^^<http://www.w3.org/2001/XMLSchema#string> .)"),
            "<x:s> <x:p> \"a\\u0000b\"\n<x:s> <x:p> \"x\"@en-gb\n<x:s> <x:p> \"A\"\n");
  EXPECT_EQ(parse("<s> <p> 01."), "<x:s> <x:p> \"01\"^^<http://www.w3.org/2001/XMLSchema#integer>\n");
  EXPECT_EQ(parse("<s> <p> .50."), "<x:s> <x:p> \".50\"^^<http://www.w3.org/2001/XMLSchema#decimal>\n");
  EXPECT_EQ(parse("_:genid1 <p> [], _:B1, _:b1."), "_:genid1 <x:p> _:-1\n_:genid1 <x:p> _:B1\n_:genid1 <x:p> _:b1\n");
  EXPECT_EQ(parse("BASE <http://a/b/> <http://a/../s> <../p> '''\r\n''' ."),
            "<http://a/../s> <http://a/p> \"\\r\\n\"\n");
}

TEST(Turtle, IgnoresByteOrderMarksAndBytesInComments) {
  EXPECT_EQ(parse("\uFEFF<s> <p> <o> . # caf\xE9\r\uFEFF<s> <p> <o> ."), repeat("<x:s> <x:p> <x:o>\n", 2));
}

TEST(Turtle, StatementsKnowWhereTheirObjectIs) {
  struct Places : StatementSink {
    void add(const Statement& statement) override { last = {statement.line, statement.column}; }
    std::pair<std::uint64_t, std::uint64_t> last;
  } sink;
  const std::string text = repeat("<s> <p> '''\n''' .\r\n<s> <p> <o> .\r", 20'000) + "<é> <p> '😀', 1 .";
  parse_turtle(*text_in_memory(text), "f", "x:", {}, TurtleSyntax::turtle, sink);
  EXPECT_EQ(sink.last.first, 60'001U);
  EXPECT_EQ(sink.last.second, 14U);
}

TEST(Turtle, ErrorsSayWhereAndWhat) {
  EXPECT_EQ(failure("\r\n<é> ex:p 1 ."),
            "f:2:5: prefix \"ex:\" is not declared [add a line \"@prefix ex: <...> .\" above its first use]");
  EXPECT_EQ(failure("<s> <p> <o>\n<s> <p> <o> ."), R"(f:2:1: expected ".", ";" or ",", found "<s>")");
  EXPECT_EQ(failure("<g> { <s> <p> <o> ."), R"(f:1:20: expected "}", but the text ends)");
  EXPECT_EQ(failure("<s> <p> <a b> ."), "f:1:11: an IRI cannot hold a space [write it as %20]");
  EXPECT_EQ(failure("<s> <p> 'a\n' ."),
            R"(f:1:9: this string has no closing quote [write a line break inside a string as \n])");
  EXPECT_EQ(failure(R"(<s> <p> 'C:\data' .)"), R"(f:1:12: "\d" is not an escape [write a backslash as \\])");
  EXPECT_TRUE(failure(R"(<s> <p> '\ud800' .)").starts_with(R"(f:1:10: "\ud800" is not a Unicode character)"));
  EXPECT_TRUE(
      failure("<s> <p> 'caf\xE9' .").starts_with("f:1:13: byte 0xE9 is not valid UTF-8 [if the text is Latin-1"));
  EXPECT_TRUE(failure_of([] { parse("<g> {}", {}, TurtleSyntax::turtle); }).starts_with("f:1:5: Turtle has no graphs"));
}

TEST(Turtle, LimitsNameTheirOptions) {
  const auto refusal = [](const std::string& text, const Limits& limits) {
    return failure_of<LimitError>([&] { parse(text, limits); });
  };
  EXPECT_EQ(refusal("<s> <p> '12345678' .", {.term_bytes = 8}), "no error");
  EXPECT_EQ(refusal("<s> <p> '123456789' .", {.term_bytes = 8}),
            "f:1:9: this term is longer than the limit of 8 bytes [raise the limit with --max-term]");
  EXPECT_EQ(refusal("<s> <p> 1" + repeat(", 1", 1000) + ".", {.message_bytes = 1024}),
            "f:1:1: this statement is larger than the limit of 1 KiB [raise the limit with --max-message]");
  EXPECT_EQ(refusal(repeat("# note\n<s> <p> 1 .\n", 1000), {.message_bytes = 1024}), "no error");
  EXPECT_EQ(refusal(repeat("(", 100'000), {}),
            "f:1:257: this is nested more deeply than the limit of 256 levels [raise the limit with --max-nesting, up "
            "to 1000]");
  EXPECT_THROW(parse(repeat("[<p>", 100'000), {.nesting = 1'000'000}), LimitError);
}

TEST(Turtle, AStatementIsHandedOnWholeAndAtOnce) {
  ScriptedPipe pipe;
  TurtleParser parser(pipe, "f", "x:", {}, TurtleSyntax::trig);
  QuadCollector sink;
  pipe.write("<s> <p> [], ");
  EXPECT_EQ(parser.step(sink, false), Step::waiting);
  EXPECT_EQ(sink.text(), "");
  pipe.write("<o> .");
  EXPECT_EQ(parser.step(sink, true), Step::more);
  EXPECT_EQ(sink.text(), "<x:s> <x:p> _:-1\n<x:s> <x:p> <x:o>\n");
  pipe.write("<g> {");
  EXPECT_EQ(parser.step(sink, true), Step::more);
  EXPECT_EQ(parser.open_graph(), "<x:g>");
  pipe.write("<s> <p> 1}");
  EXPECT_EQ(parser.step(sink, true), Step::more);
  EXPECT_EQ(sink.quads.size(), 3U);
  EXPECT_EQ(parser.open_graph(), "");
  pipe.close();
  EXPECT_EQ(parser.step(sink, false), Step::end);
}

TEST(Turtle, RecoverySparesTheNextGraph) {
  const std::string next = "<h> { <s> <p> <o> }";
  const std::string spared = "]\n<x:s> <x:p> <x:o> <x:h>\n";
  EXPECT_EQ(parse_recovering("<g> { <s> <p> 1, ! '}' #}\n. }" + next), "[<x:g>|<s> <p> 1, ! '}' #}\n. }" + spared);
  EXPECT_EQ(parse_recovering("<g> { <s> <p> 'open . }\n" + next), "[<x:g>|<s> <p> 'open . }" + spared);
  EXPECT_EQ(parse_recovering("<g> {\n" + next), "[<x:g>|" + spared);
  EXPECT_EQ(parse_recovering("<g> { <s> <p>\n" + next), "[<x:g>|<s> <p>\n" + spared);
  EXPECT_EQ(parse_recovering("<g> <at> 1.5 'a. b' . " + next), "[<x:g>|<g> <at> 1.5 'a. b' ." + spared);
  EXPECT_EQ(parse_recovering("no:g { <s> <p> 1 . <s> <p> 2 }" + next), "[|no:g { <s> <p> 1 . <s> <p> 2 }" + spared);
  EXPECT_EQ(parse_recovering("}" + next + "<i> {"), "[|}" + spared + "[<x:i>|]\n");
  EXPECT_EQ(parse_recovering("<g> { <s> <p> '" + repeat("}", 3'000'000) + "' }" + next, {.term_bytes = 100}),
            "[<x:g>|<s> <p> '" + repeat("}", 31) + spared);
}

TEST(Turtle, RecoveryEndsWhereverTheTextIsDamaged) {
  const std::string text = "@prefix : <y:> .\n:g { :s :p '''a''', [ :q (1 2.5e3) ], \"é\"@en } # c\n:g :at :t\\.x .\n";
  for (std::size_t i = 0; i < text.size(); ++i) {
    for (const char byte : std::string_view("{}'\"<\\.#\n\xFF"))
      parse_recovering(text.substr(0, i) + byte + text.substr(i + 1));
    parse_recovering(text.substr(0, i));
  }
}

class W3cTurtle : public PublicDataTest {
 protected:
  static std::map<std::string, int> run(const std::string& suite, TurtleSyntax syntax) {
    std::map<std::string, int> counts;
    for (const ManifestEntry& entry : read_manifest(data_folder() / "w3c/rdf/rdf11" / suite / "manifest.ttl")) {
      SCOPED_TRACE(entry.name);
      ++counts[entry.type];
      QuadCollector whole;
      QuadCollector dripped;
      const std::string outcome =
          failure_of([&] { parse_turtle(*open_text(entry.action), "f", entry.base, {}, syntax, whole); });
      EXPECT_EQ(outcome != "no error", entry.type.find("Negative") != std::string::npos) << outcome;
      EXPECT_EQ(failure_of([&] { drip(entry, syntax, dripped); }), outcome);
      EXPECT_EQ(dripped.quads, whole.quads);
      if (!entry.result.empty()) {
        EXPECT_TRUE(isomorphic(whole.quads, expected_quads(entry.result))) << whole.text();
      }
    }
    return counts;
  }

 private:
  // A byte at a time, so that every token is cut at every place.
  static void drip(const ManifestEntry& entry, TurtleSyntax syntax, StatementSink& sink) {
    ScriptedPipe pipe;
    TurtleParser parser(pipe, "f", entry.base, {}, syntax);
    for (const char byte : read_text(entry.action, 1U << 20U, "")) {
      pipe.write({&byte, 1});
      while (parser.step(sink, false) == Step::more) {
      }
    }
    pipe.close();
    while (parser.step(sink, false) == Step::more) {
    }
  }

  // The terms of a line of N-Quads are a Turtle list of objects once they have commas between them.
  static std::vector<Quad> expected_quads(const std::string& path) {
    std::vector<Quad> quads;
    std::istringstream lines(read_text(path, 1U << 20U, ""));
    for (std::string line; std::getline(lines, line);) {
      if (line.empty() || line.starts_with('#')) continue;
      const std::size_t opening = line.find('"');
      const std::size_t closing = line.rfind('"');
      std::string objects = "<a:s> <a:p> ";
      for (std::size_t i = 0; i < line.size(); ++i) {
        const bool between_terms = line[i] == ' ' && (i < opening || i > closing) &&
                                   std::string_view("<_\"").find(line[i + 1]) != std::string_view::npos;
        objects += between_terms ? ',' : line[i];
      }
      QuadCollector terms;
      parse_turtle(*text_in_memory(objects), path, "", {}, TurtleSyntax::turtle, terms);
      Quad& quad = quads.emplace_back();
      for (std::size_t i = 0; i < terms.quads.size(); ++i) quad.at(i) = terms.quads[i][2];
    }
    return quads;
  }
};

TEST_F(W3cTurtle, Turtle) {
  const std::map<std::string, int> counts{
      {"TestTurtleEval", 145}, {"TestTurtleNegativeSyntax", 94}, {"TestTurtlePositiveSyntax", 74}};
  EXPECT_EQ(run("rdf-turtle", TurtleSyntax::turtle), counts);
}

TEST_F(W3cTurtle, Trig) {
  const std::map<std::string, int> counts{
      {"TestTrigEval", 143}, {"TestTrigNegativeSyntax", 115}, {"TestTrigPositiveSyntax", 98}};
  EXPECT_EQ(run("rdf-trig", TurtleSyntax::trig), counts);
}

TEST(Isomorphism, RenamesBlankNodesOneToOne) {
  EXPECT_TRUE(isomorphic({{"_:a", "<p>", "_:b", ""}}, {{"_:b", "<p>", "_:c", ""}}));
  EXPECT_FALSE(isomorphic({{"_:a", "<p>", "_:b", ""}}, {{"_:c", "<p>", "_:c", ""}}));
  EXPECT_FALSE(isomorphic({{"_:a", "<p>", "_:a", ""}}, {{"_:b", "<p>", "_:c", ""}}));
}

}  // namespace
}  // namespace millrace::test
