#include "host/query/parser.hpp"

#include <gtest/gtest.h>

#include "host/query/printer.hpp"
#include "host/query/translate.hpp"
#include "tests/support/failure.hpp"
#include "tests/support/repeat.hpp"

namespace millrace::test {
namespace {

using namespace std::chrono_literals;

// The query starts on line 2.
algebra::Query parse(const std::string& text, const Limits& limits = {}) {
  return parse_query("PREFIX : <http://e/>\n" + text, "q", "http://e/", limits);
}

std::string printed(const std::string& text) { return '\n' + print(parse(text)); }

// Without the help.
template <class Kind>
std::string refusal(const std::string& text) {
  const std::string whole = failure_of<Kind>([&] { parse(text); });
  return whole.substr(0, whole.find(" ["));
}

std::string expression(const std::string& text) {
  const algebra::Query query = parse("ASK { FILTER(" + text + ") }");
  return print(query, *expressions_of(*query.pattern).front());
}

std::string window(const std::string& text) {
  return print(parse("ASK FROM STREAM :s " + text + " {}").windows.at(0).shape);
}

TEST(Algebra, AFilterCoversItsWholeGroupAndSplitsNoPattern) {
  EXPECT_EQ(
      printed("SELECT * { _:b :p ?x FILTER(?z) _:b a [] OPTIONAL { ?x :q ?y FILTER(?x) } OPTIONAL { { FILTER(?y) } }"
              "BIND(1 AS ?z) { ?x :r 1.0 } UNION {} MINUS { ?x :s ?hidden } }"),
      R"(
Select
  Project ?x ?z ?y
    Filter ?z
      Minus
        Join
          Extend ?z := 1
            LeftJoin
              Bgp
                ?blank.1 :p ?x
                ?blank.1 a ?blank.2
              Optional if ?x
                Bgp
                  ?x :q ?y
              Optional
                Filter ?y
                  Bgp
          Union
            Bgp
              ?x :r 1.0
            Bgp
        Bgp
          ?x :s ?hidden
)");
}

TEST(Algebra, ModifiersStackInTheStandardsOrder) {
  EXPECT_EQ(
      printed("SELECT DISTINCT ?k (SUM(?v) / 2 AS ?half) { ?s :p ?v } GROUP BY (STR(?s) AS ?k) HAVING (SUM(?v) > ?v)"
              "ORDER BY DESC(?half) OFFSET 1 LIMIT 2 VALUES ?k { 'a' UNDEF }"),
      R"(
Select
  Slice offset 1 limit 2
    Distinct
      Project ?k ?half
        OrderBy ?half descending
          Extend ?half := ?sum.1 / 2
            Join
              Filter ?sum.1 > ?sample.2
                Group by ?k with ?sum.1 := SUM(?v), ?sample.2 := SAMPLE(?v)
                  Extend ?k := STR(?s)
                    Bgp
                      ?s :p ?v
              Values ?k
                ("a")
                (UNDEF)
)");
}

TEST(Algebra, SimplePathsBecomeTriples) {
  EXPECT_EQ(printed("ASK { ?a :p/^:q/(:r|!(a|^:s))* ?b }"), R"(
Ask
  Join
    Bgp
      ?a :p ?step.1
      ?step.2 :q ?step.1
    Path ?step.2 (:r|!(<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>|^:s))* ?b
)");
}

TEST(Algebra, OperatorsBindAsInTheGrammar) {
  EXPECT_EQ(expression("?a||?b&&!?c||?d NOT IN(1,TRUE)"), "?a || (?b && !?c) || (?d NOT IN (1, true))");
  EXPECT_EQ(expression("?a-1*2-(?b- -3)+4<=.5e1"),
            "((?a - (1 * 2) - (?b - -3)) + 4) <= \".5e1\"^^<http://www.w3.org/2001/XMLSchema#double>");
  EXPECT_EQ(expression("isURI(:f('x'@EN)) && NOT EXISTS { ?a :p true.}"),
            "isIRI(:f(\"x\"@en)) && NOT EXISTS Bgp { ?a :p true . }");
}

TEST(Streams, RspQl) {
  EXPECT_EQ(
      printed("REGISTER STREAM :out AS CONSTRUCT ISTREAM { GRAPH ?g { ?s :p [] } _:b :q ?g }"
              "FROM NAMED WINDOW :w ON STREAM :s [RANGE PT1M STEP PT0.5S] FROM :kb FROM NAMED WINDOW :v ON :t [NOW]"
              "WHERE { WINDOW :w { GRAPH ?g { ?s :p 1 } } }"),
      R"(
Register ISTREAM :out
Window :w on :s [RANGE 1m STEP 500ms]
Window :v on :t [NOW] in the default graph
From :kb
Construct
  ?s :p _:-1 in ?g
  _:b :q ?g
Where
  Window :w
    Graph ?g
      Bgp
        ?s :p 1
)");
  EXPECT_FALSE(parse("ASK FROM NAMED WINDOW :w ON :s { WINDOW ?w {} }").windows.at(0).in_default_graph);
  EXPECT_FALSE(parse("SELECT (EXISTS { WINDOW :w { _:b :p 1 } } AS ?e) FROM NAMED WINDOW :w ON :s {}")
                   .windows.at(0)
                   .in_default_graph);
}

TEST(Streams, CSparql) {
  const algebra::Query query = parse(
      "register query hot-rooms.2 computed every 10 s as base <http://b/> select * from named stream <s> [range 1h] "
      "{ graph ?g {} }");
  EXPECT_EQ(query.name, "<http://b/hot-rooms.2>");
  EXPECT_EQ(query.computed_every, 10s);
  EXPECT_TRUE(query.windows.at(0).as_named_graph);
  EXPECT_EQ(parse("REGISTER DSTREAM x:y AS PREFIX x: <a:> ASK {}").name, "<a:y>");
  for (const char* call : {"timestamp(?s, :p, ?o)", "TIMESTAMP(?s :p ?o)", ":timestamp(?s <p> ?o)"}) {
    EXPECT_EQ(expression(call), "timestamp(?s, :p, ?o)");
  }
}

TEST(Streams, TheCommunityGroupsOtherSpellings) {
  EXPECT_EQ(printed("SELECT ISTREAM ?s FROM NAMED WINDOW ON STREAM :s [RANGE PT1H SLIDE PT1M] AS :w "
                    "FROM GRAPH :kb FROM NAMED GRAPH :g { WINDOW :w { ?s :p 1 } }"),
            printed("SELECT ISTREAM ?s FROM NAMED WINDOW :w ON :s [RANGE PT1H STEP PT1M] "
                    "FROM :kb FROM NAMED :g { WINDOW :w { ?s :p 1 } }"));
}

TEST(Streams, ComputedEveryIsAStep) {
  const auto every_ten_seconds = [](const std::string& shape) {
    const algebra::Query query = parse("REGISTER QUERY q COMPUTED EVERY 10s AS ASK FROM STREAM :s " + shape + " {}");
    return print(query.windows.at(0).shape) + (query.warnings.empty() ? "" : " with a warning");
  };
  EXPECT_EQ(every_ten_seconds("[RANGE 1m]"), "[RANGE 1m STEP 10s]");
  EXPECT_EQ(every_ten_seconds("[RANGE 1m STEP 2s]"), "[RANGE 1m STEP 10s]");
  EXPECT_EQ(every_ten_seconds("[RANGE 1m STEP 3s]"), "[RANGE 1m STEP 3s] with a warning");
  EXPECT_EQ(every_ten_seconds("[RANGE TRIPLES 5]"), "[RANGE TRIPLES 5] with a warning");
}

TEST(Streams, CqelsQl) {
  const algebra::Query query = parse(
      "ASK { STREAM :s [TRIPLES 5] { ?a :p 1 } stream :t [range 3s] {} STREAM :s [TRIPLES 5] {} STREAM :s [NOW] {} }");
  EXPECT_EQ(query.dialect, algebra::Dialect::cqels);
  EXPECT_EQ(query.stream_operator, algebra::StreamOperator::istream);
  ASSERT_EQ(query.windows.size(), 3U);
  EXPECT_EQ(query.windows[0].shape.form, algebra::WindowForm::sliding_triples);
  EXPECT_FALSE(query.windows[0].in_default_graph);
  std::vector<std::size_t> declarations;
  for (const algebra::Pattern* const block : inputs_of(*query.pattern)) {
    declarations.push_back(std::get<algebra::Window>(block->node).declaration.value());
  }
  EXPECT_EQ(declarations, (std::vector<std::size_t>{0, 1, 0, 2}));
  EXPECT_EQ(parse("SELECT RSTREAM * { STREAM :s [ALL] {} }").stream_operator, algebra::StreamOperator::rstream);
  EXPECT_EQ(refusal<QueryError>("ASK { STREAM ?s [NOW] {} }"), "q:2:14: a stream cannot be named by a variable");
}

TEST(Streams, SparqlStreamsNamedStreamIsInTheDefaultGraphUnlessGraphNamesIt) {
  const std::string start = "SELECT DSTREAM * FROM NAMED STREAM :s [NOW - 2 HOURS TO NOW - 1 HOURS SLIDE 5 S] ";
  const algebra::Query query = parse(start + "{ ?a :p 1 GRAPH :other {} }");
  EXPECT_EQ(query.dialect, algebra::Dialect::sparqlstream);
  EXPECT_EQ(print(query.windows.at(0).shape), "[FROM NOW-2h TO NOW-1h STEP 5s]");
  EXPECT_TRUE(query.windows[0].in_default_graph && !query.windows[0].as_named_graph);
  const algebra::WindowDeclaration named = parse(start + "{ GRAPH :s { ?a :p 1 } }").windows.at(0);
  EXPECT_TRUE(!named.in_default_graph && named.as_named_graph);
}

TEST(Streams, ALibertyIsAWarningInAContinuousQueryAndAnErrorInAPlainOne) {
  struct Liberty {
    std::string columns;
    std::string rest;
    std::string strict_columns;
    std::string strict_rest;
  };
  for (const Liberty& liberty : std::vector<Liberty>{
           {"?a", "{ ?a :p 1\n?a :q 2 }", "?a", "{ ?a :p 1 . ?a :q 2 }"},
           {"COUNT(*) AS ?n", "{}", "(COUNT(*) AS ?n)", "{}"},
           {"(1 + 2) AS ?n", "{}", "(1 + 2 AS ?n)", "{}"},
           {"?a (COUNT(*) AS ?n)", "{ ?a :p ?b }", "?a (COUNT(*) AS ?n)", "{ ?a :p ?b } GROUP BY ?a"},
           {"(STR(?b) AS ?c)", "{ ?a :p ?b } GROUP BY ?a", "(STR(?b) AS ?c)", "{ ?a :p ?b } GROUP BY ?a ?b"},
           {"?a", "{ ?a rdf:type :C }", "?a", "{ ?a a :C }"}}) {
    SCOPED_TRACE(liberty.columns + ' ' + liberty.rest);
    const algebra::Query query = parse("SELECT " + liberty.columns + " FROM STREAM :s " + liberty.rest);
    EXPECT_EQ(query.warnings.size(), 1U);
    EXPECT_EQ(print(query),
              print(parse("SELECT " + liberty.strict_columns + " FROM STREAM :s " + liberty.strict_rest)));
    EXPECT_THROW(parse("SELECT " + liberty.columns + ' ' + liberty.rest), Error);
  }
  EXPECT_THROW(parse("ASK FROM STREAM :s { ?a :p 1 ?a :q 2 }"), SyntaxError);
  EXPECT_THROW(parse("ASK FROM STREAM :s { ?a :p 1\n:q ?b :r }"), SyntaxError);
  EXPECT_THROW(parse("SELECT ?typo (COUNT(*) AS ?n) FROM STREAM :s { ?a :p 1 }"), QueryError);
}

TEST(Streams, ACountAsRspSpinWritesIt) {
  EXPECT_EQ(printed("ASK {} LIMIT \"3\"^^http://www.w3.org/2001/XMLSchema#int\nOFFSET 1"),
            printed("ASK {} LIMIT 3 OFFSET 1"));
  EXPECT_THROW(parse("ASK {} LIMIT \"3\"^^<http://www.w3.org/2001/XMLSchema#int>"), SyntaxError);
}

TEST(Streams, OnlyTheNameOfAStreamOrWindowMayHaveAnUnknownPrefix) {
  const algebra::Query query = parse_query("ASK FROM NAMED WINDOW :w ON my:s { WINDOW :w {} }", "q", "http://e/");
  EXPECT_EQ(query.windows.at(0).name, "<http://e/w>");
  EXPECT_EQ(query.windows[0].stream, "<my:s>");
  EXPECT_EQ(query.warnings.size(), 3U);
  EXPECT_EQ(refusal<SyntaxError>("ASK FROM STREAM my:s { ?s my:p 1 }"), "q:2:27: prefix \"my:\" is not declared");
}

TEST(Streams, EveryFormOfWindow) {
  EXPECT_EQ(window(""), "[ITEM 1 STEP 1]");
  EXPECT_EQ(window("[range 3000ms slide 10 SECONDS]"), "[RANGE 3s STEP 10s]");
  EXPECT_EQ(window("[RANGE P1D TUMBLING]"), "[RANGE 1d STEP 1d]");
  EXPECT_EQ(window("[RANGE 30m]"), "[RANGE 30m]");
  EXPECT_EQ(window("[FROM NOW-PT2H TO NOW-1h STEP 1h]"), "[FROM NOW-2h TO NOW-1h STEP 1h]");
  EXPECT_EQ(window("[FROM NOW - 1.5 s TO NOW STEP 1s]"), "[RANGE 1500ms STEP 1s]");
  EXPECT_EQ(window("[ELEMENTS 5]"), "[ITEM 5 STEP 1]");
  EXPECT_EQ(window("[ROWS 5 STEP 2]"), "[ITEM 5 STEP 2]");
  EXPECT_EQ(window("[TRIPLES 7]"), "[RANGE TRIPLES 7]");
  for (const char* text : {"[RANGE TRIPLES 7]", "[MESSAGE]", "[NOW]", "[ALL]"}) EXPECT_EQ(window(text), text);
}

TEST(Duration, IsExact) {
  EXPECT_EQ(parse_duration("P1DT2H3M4.000000005S"), 26h + 3min + 4s + 5ns);
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration("0.1 days"), 144min);
  EXPECT_EQ(parse_duration("0"), 0s);
  EXPECT_EQ(parse_duration("9223372036854775807ns"), std::chrono::nanoseconds::max());
  for (const char* bad : {"", "P", "PT", "P1DT", "PT1S1H", "s", "10", "-1s", "1e3s", "0.5ns", "P1Y",
                          "9223372036854775808ns", "106752d"}) {
    EXPECT_THROW(parse_duration(bad), SyntaxError) << bad;
  }
}

TEST(Errors, PointIntoTheQuery) {
  try {
    parse("SELECT *\r\nWHERE {\r\n  ?sensor sosa:observes ?property .\r\n}");
    FAIL();
  } catch (const SyntaxError& error) {
    EXPECT_EQ(render(error), R"(q:4:11: error: prefix "sosa:" is not declared
  4 |   ?sensor sosa:observes ?property .
    |           ^~~~~
  help: add a line "PREFIX sosa: <...>" above the query
)");
  }
}

TEST(Errors, OfSyntax) {
  const auto failure = refusal<SyntaxError>;
  EXPECT_EQ(failure(""), "q:2:1: expected SELECT, CONSTRUCT, ASK or DESCRIBE, but the text ends");
  EXPECT_EQ(failure("ASK { ?é :p ?o ?s :p ?o }"), R"(q:2:16: expected ".", ";", "," or "}", found "?s")");
  EXPECT_EQ(failure("ASK { ?s :p }"), R"(q:2:13: expected an object, found "}")");
  EXPECT_EQ(failure("SELECT COUNT(*) {}"), "q:2:8: an expression in SELECT needs brackets and a name");
  EXPECT_EQ(failure("ASK { FILTER(LENGTH(?x)) }"), "q:2:14: there is no function \"LENGTH\"");
  EXPECT_EQ(failure("ASK { FILTER SUBSTR(?x) }"), "q:2:14: SUBSTR takes 2 or 3 arguments, not 1");
  EXPECT_EQ(failure("ASK FROM STREAM :s [RANGE P1M] {}"),
            "q:2:27: \"P1M\" counts months or years, which have no fixed length");
  EXPECT_EQ(failure("ASK FROM STREAM :s [RANGE 10 STEP 1s] {}"), "q:2:27: \"10\" has no unit");
  EXPECT_EQ(failure("ASK FROM STREAM :s [RANGE -PT1S] {}"), "q:2:27: \"-PT1S\" is negative");
}

TEST(Errors, OfMeaning) {
  const auto failure = refusal<QueryError>;
  EXPECT_EQ(failure("INSERT DATA {}"), "q:2:1: this is an update, not a query");
  EXPECT_EQ(failure("ASK { ?s :p ?o BIND(1 AS ?o) }"), "q:2:26: ?o is already in scope");
  EXPECT_EQ(failure("SELECT ?s (COUNT(*) AS ?n) { ?s :p ?o }"), "q:2:8: ?s is neither grouped nor aggregated");
  EXPECT_EQ(failure("ASK { FILTER(COUNT(*) > 1) }"), "q:2:14: an aggregate cannot be used here");
  EXPECT_EQ(failure("SELECT (SUM(MAX(?x)) AS ?y) {}"), "q:2:13: an aggregate cannot be used here");
  EXPECT_EQ(failure("ASK { _:b :p 1 { _:b :p 2 } }"),
            "q:2:18: blank node _:b is already used in another basic graph pattern");
  EXPECT_EQ(failure("ASK { WINDOW :w {} }"), "q:2:14: window :w is not declared");
  EXPECT_EQ(failure("SELECT (EXISTS { WINDOW :w {} } AS ?e) {}"), "q:2:25: window :w is not declared");
  EXPECT_EQ(failure("ASK FROM NAMED WINDOW :w ON :s FROM NAMED WINDOW :w ON :t {}"),
            "q:2:50: window :w is declared twice");
  EXPECT_EQ(failure("ASK FROM STREAM :s [RANGE 1s STEP 0s] {}"), "q:2:35: this duration must be longer than zero");
  EXPECT_EQ(failure("ASK FROM STREAM :s [ITEM 0] {}"), "q:2:26: this count must be more than zero");
  EXPECT_EQ(failure("ASK FROM STREAM :s [FROM NOW-1s TO NOW-2s] {}"),
            "q:2:21: this window does not start before it ends");
  EXPECT_EQ(failure("REGISTER RSTREAM x AS SELECT ISTREAM * {}"), "q:2:30: the query is already registered as RSTREAM");
}

TEST(Errors, AColumnInHavingGetsAWarning) {
  const algebra::Query query = parse("SELECT (COUNT(*) AS ?n) {} HAVING (?n > 1)");
  ASSERT_EQ(query.warnings.size(), 1U);
  EXPECT_EQ(query.warnings[0].message, "?n is unbound in HAVING, which comes before SELECT");
  EXPECT_EQ(to_string(place_of(query, query.warnings[0].range)), "q:2:36");
}

TEST(Depth, LongListsAreFlat) {
  for (const char* element :
       {"UNION { ?s :p ?o }", "OPTIONAL { ?s :p ?o }", "MINUS {}", "{ ?s :p ?o }", "FILTER(?o)"}) {
    EXPECT_LE(parse("ASK { {} " + repeat(element, 5000) + "}").pattern->depth, 2U) << element;
  }
  for (const char* operand : {" || ?x", " && ?x", " + 1", " -1", " * 2"}) {
    EXPECT_EQ(parse("ASK { FILTER(?x" + repeat(operand, 5000) + ") }").pattern->depth, 3U) << operand;
  }
}

TEST(Depth, NothingOverflowsTheStack) {
  struct Nest {
    const char* before;
    const char* opening;
    const char* middle;
    const char* closing;
    const char* after;
  };
  const Limits highest{.nesting = Limits::highest_nesting};
  for (const Nest& nest :
       {Nest{"ASK", "{", "", "}", ""}, Nest{"ASK {FILTER", "(", "1", ")", "}"},
        Nest{"ASK {FILTER ", "STR(", "1", ")", "}"}, Nest{"ASK {", "FILTER EXISTS {", "", "}", "}"},
        Nest{"", "SELECT * {", "", "}", ""}, Nest{"ASK {", "[:p ", "1", "]", "}"}, Nest{"ASK {", "(", "1", ")", "}"},
        Nest{"ASK {?s ", "(", ":p", ")*", "?o}"}, Nest{"ASK {", "OPTIONAL {} MINUS {}", "", "", "}"},
        Nest{"ASK {FILTER(1", "+1-1", "", "", ")}"}, Nest{"ASK {", "OPTIONAL {", "", "}", "}"},
        Nest{"ASK {", "STREAM :s [RANGE 1s] {", "", "}", "}"}, Nest{"ASK {", "{} UNION {", "", "}", "}"},
        Nest{"CONSTRUCT {", "[:p ", "1", "]", "} {}"}, Nest{"ASK {?s ", "^(:p/", ":p", ")", "?o}"},
        Nest{"ASK {FILTER(", "-(", "1", ")", ")}"}, Nest{"ASK {FILTER(", "1 IN (", "1", ")", ")}"}}) {
    const auto text = [&nest](std::size_t levels) {
      return nest.before + repeat(nest.opening, levels) + nest.middle + repeat(nest.closing, levels) + nest.after;
    };
    const algebra::Query deep = parse(text(490), highest);
    EXPECT_NO_THROW(print(deep)) << nest.opening;
    EXPECT_NO_THROW(translate(deep, algebra::Dialect::rspql, "", highest)) << nest.opening;
    EXPECT_NE(failure_of<LimitError>([&] { parse(text(20'000), highest); }).find("--max-nesting"), std::string::npos);
  }
}

}  // namespace
}  // namespace millrace::test
