#include "host/store/kb_store.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <random>
#include <set>
#include <sstream>
#include <thread>

#include "host/node/build_snapshot.hpp"
#include "tests/support/failure.hpp"
#include "tests/support/repeat.hpp"
#include "tests/support/temporary_folder.hpp"

namespace millrace {
namespace {

using Lines = std::vector<std::string>;
using test::failure_of;

const std::string prologue = "PREFIX : <x:>\n";
const std::string all_quads = "SELECT ?s ?p ?o ?g { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }";

struct NoLog final : Log {
  void warn(const Error& /*warning*/) override {}
  void note(const std::string& /*news*/) override {}
  void show(const std::string& /*lines*/) override {}
  void progress(const Progress& /*progress*/) override {}
  void end_progress() override {}
};

// Sorted rows of CSV, in which IRIs are bare.
Lines rows(KbStore& store, const std::string& query, const ProtocolDataset& dataset = {}) {
  std::istringstream text(store.query(prologue + query, dataset, [](bool) { return ResultFormat::csv; }).text);
  Lines lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line.substr(0, line.size() - 1));
  lines.erase(lines.begin());
  std::ranges::sort(lines);
  return lines;
}

Lines changes_of(const KbStore& store) {
  Lines patches;
  store.show_changes([&](const Lines& given) { patches = given; });
  return patches;
}

class Store : public testing::Test {
 protected:
  std::unique_ptr<KbStore> open() {
    return std::make_unique<KbStore>(options, resources, folder.path(fmt::format("store{}", ++opened)), log, stop);
  }

  std::unique_ptr<KbStore> open(const std::string& trig) {
    options.kb_files = {folder.write("kb.trig", prologue + trig)};
    return open();
  }

  void update(KbStore& store, const std::string& text, const ProtocolDataset& dataset = {}) {
    store.update(prologue + text, dataset,
                 [&](const Lines& given) { std::ranges::copy(given, std::back_inserter(patches)); });
  }

  template <class Kind>
  std::string refusal(KbStore& store, const std::string& text) {
    const std::string failure = failure_of<Kind>([&] { update(store, text); });
    return failure.substr(0, failure.find(" ["));
  }

  test::TemporaryFolder folder;
  QueryOptions options;
  Resources resources{.memory_bytes = std::uint64_t{256} << 20U};
  NoLog log;
  Stop stop;
  Lines patches;
  int opened = 0;
};

TEST_F(Store, NeedsNoFiles) {
  const auto store = open();
  EXPECT_EQ(rows(*store, all_quads), Lines{});
  update(*store, "INSERT DATA { :a :p 1 GRAPH :g { :b :p 2 } }");
  EXPECT_EQ(rows(*store, all_quads), (Lines{"x:a,x:p,1,", "x:b,x:p,2,x:g"}));
}

TEST_F(Store, AFailedOperationUndoesThoseBeforeIt) {
  const auto store = open(":a :p 1 . :g { :b :p 2 }");
  const Lines before = rows(*store, all_quads);
  EXPECT_EQ(refusal<QueryError>(*store, "INSERT DATA { :c :p 3 } ; DROP GRAPH :g ;\nCLEAR GRAPH :g"),
            "update:3:7: the graph <x:g> does not exist");
  EXPECT_EQ(rows(*store, all_quads), before);
  EXPECT_EQ(patches, Lines{});
}

TEST_F(Store, AFailedCommitChangesNothing) {
  const auto store = open(":a :p 1 .");
  const auto fail = [&](const Lines& /*given*/) {
    EXPECT_EQ(rows(*store, all_quads), Lines{"x:a,x:p,1,"});
    throw IoError("the disk is full");
  };
  EXPECT_THROW(store->update(prologue + "CLEAR ALL ; INSERT DATA { :b :p 2 }", {}, fail), IoError);
  EXPECT_EQ(rows(*store, all_quads), Lines{"x:a,x:p,1,"});
  EXPECT_EQ(changes_of(*store), Lines{});
}

TEST_F(Store, CommitsOnlyWhatAnUpdateComesTo) {
  const auto store = open(":a :p :old .");
  update(*store, "INSERT DATA { :a :p :new } ; DELETE WHERE { :a :p :old } ; INSERT DATA { :a :p :new }");
  EXPECT_EQ(patches, Lines{"D <x:a> <x:p> <x:old> .\nA <x:a> <x:p> <x:new> .\n"});
  for (const char* idle : {"", "INSERT DATA { :a :p :new }", "DELETE WHERE { ?s :q ?o }", "LOAD SILENT <x:y> ;"})
    update(*store, idle);
  EXPECT_EQ(patches.size(), 1);
}

TEST_F(Store, PatchesRestoreItAlsoWhenTheyComeTwice) {
  resources.limits.message_bytes = 200;
  const auto store = open("[] :p 1 . _:n :p 2 . :g { :a :p 3 } :h { :a :p 4 }");
  update(*store, R"(DELETE { ?s :p 1 } INSERT { ?s :q [ :r "é\n\"\u0000"@en-GB ] } WHERE { ?s :p 1 })");
  update(*store, "MOVE :g TO :k ; CLEAR GRAPH :h ; CREATE GRAPH :empty");
  update(*store, "INSERT { GRAPH :k { ?s :p 5, 6, 7, 8 } } WHERE { ?s :p 2 }");
  EXPECT_GT(patches.size(), 3);
  for (const std::string& patch : patches) EXPECT_LE(patch.size(), 200);

  Lines twice = patches;
  twice.insert(twice.end(), patches.begin() + 1, patches.end());
  for (const Lines& given : {patches, twice, changes_of(*store)}) {
    const auto restored = open();
    for (const std::string& patch : given) restored->restore(patch);
    EXPECT_EQ(rows(*restored, all_quads), rows(*store, all_quads));
    EXPECT_EQ(rows(*restored, "SELECT ?g { GRAPH ?g {} }"), (Lines{"x:empty", "x:h", "x:k"}));
  }
}

TEST_F(Store, NewBlankNodesDifferFromAllEarlierOnes) {
  const std::string make = "INSERT DATA { _:a :p 1 } ; INSERT { _:a :p 1 . ?b :p 1 } WHERE { BIND(BNODE() AS ?b) }";
  const auto first = open("_:a :p 1 .");
  update(*first, make);
  update(*first, make);
  const auto second = open();
  for (const std::string& patch : patches) second->restore(patch);
  update(*second, make);
  EXPECT_EQ(rows(*second, "SELECT (COUNT(DISTINCT ?s) AS ?n) { ?s :p 1 }"), Lines{"10"});
}

TEST_F(Store, QueriesSeeWholeUpdatesWhileSeveralThreadsMakeThem) {
  constexpr int steps = 60;
  const auto store = open(":left :has 0 . :right :has 0 .");
  std::atomic<int> writers = 2;
  std::atomic<bool> is_committing = false;
  const auto write = [&] {
    for (int step = 0; step < steps; ++step) {
      store->update(prologue +
                        "DELETE { :left :has ?n } INSERT { :left :has ?m } WHERE { :left :has ?n BIND(?n + 1 AS ?m) };"
                        "DELETE { :right :has ?n } INSERT { :right :has ?m } WHERE { :right :has ?n . :left :has ?m }",
                    {}, [&](const Lines& /*given*/) {
                      EXPECT_FALSE(is_committing.exchange(true));
                      std::this_thread::yield();
                      is_committing = false;
                    });
    }
    --writers;
  };
  const auto read = [&] {
    for (int last = 0; writers > 0;) {
      const Lines values = rows(*store, "SELECT ?n { ?s :has ?n }");
      ASSERT_EQ(values.size(), 2);
      ASSERT_EQ(values[0], values[1]);
      ASSERT_GE(std::stoi(values[0]), std::exchange(last, std::stoi(values[0])));
    }
  };
  {
    const std::array threads{std::jthread(write), std::jthread(write), std::jthread(read), std::jthread(read)};
  }
  EXPECT_EQ(rows(*store, "SELECT ?n { ?s :has ?n }"), Lines(2, std::to_string(2 * steps)));
}

// The limit is low enough that the changes are often tidied.
TEST_F(Store, ManyLayersOfEditsAgreeWithASet) {
  resources.memory_bytes = 192 << 10;
  std::set<std::string> model;
  std::string trig;
  for (int number = 0; number < 100; number += 2) {
    trig += fmt::format(":g {{ :s :p :o{} }}\n", number);
    for (const char* graph : {"", "x:g"}) model.insert(fmt::format("x:s,x:p,x:o{},{}", number, graph));
  }
  const auto store = open(trig);
  std::mt19937 chance(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int step = 1; step <= 1500; ++step) {
    const bool adds = chance() % 2 == 0;
    const bool is_named = chance() % 2 == 0;
    const std::string triple = fmt::format(":s :p :o{}", chance() % 100);
    update(*store, fmt::format("{} DATA {{ {} }} ; DELETE DATA {{ :s :p '{}{}' }}", adds ? "INSERT" : "DELETE",
                               is_named ? "GRAPH :g {" + triple + "}" : triple, step, test::repeat("x", 1000)));
    const std::string row = fmt::format("x:s,x:p,x{},{}", triple.substr(6), is_named ? "x:g" : "");
    adds ? static_cast<void>(model.insert(row)) : static_cast<void>(model.erase(row));
    if (step % 25 == 0) {
      ASSERT_EQ(rows(*store, all_quads), Lines(model.begin(), model.end())) << "after step " << step;
    }
  }
}

TEST_F(Store, ChangesAreBoundedAndDeletingMakesRoom) {
  resources.memory_bytes = 256 << 10;
  const auto store = open();
  const auto data = [](int number) { return fmt::format("DATA {{ :s :p '{}{}' }}", number, test::repeat("x", 10000)); };
  int stored = 0;
  while (refusal<LimitError>(*store, "INSERT " + data(stored)) == "no error") ASSERT_LT(++stored, 27);
  EXPECT_GT(stored, 20);
  EXPECT_EQ(patches.size(), stored);
  update(*store, "DELETE " + data(0));
  update(*store, "INSERT " + data(stored));

  const std::string numbers = test::repeat("1,", 5000) + "1";
  EXPECT_TRUE(refusal<LimitError>(*store, "INSERT DATA { :s :p " + numbers + "}")
                  .ends_with("this update needs more memory than the limit of 256 KiB"));
}

TEST_F(Store, RefusesWhatItCouldNotRestore) {
  resources.limits.term_bytes = 100;
  const auto store = open();
  const std::string half = test::repeat("x", 60);
  EXPECT_NE(refusal<LimitError>(
                *store, fmt::format("INSERT {{ :s :p ?o }} WHERE {{ BIND(CONCAT('{0}', '{0}') AS ?o) }}", half)),
            "no error");
  EXPECT_EQ(refusal<QueryError>(*store, "INSERT DATA { GRAPH <urn:x-arq:DefaultGraph> { :s :p :o } }"),
            ": the name <urn:x-arq:DefaultGraph> is reserved");
  EXPECT_EQ(patches, Lines{});
}

TEST_F(Store, ErrorsInAnUpdateHaveTheirPlace) {
  const auto store = open();
  const auto syntax = [&](const std::string& text) { return refusal<SyntaxError>(*store, text); };
  const auto meaning = [&](const std::string& text) { return refusal<QueryError>(*store, text); };
  EXPECT_TRUE(syntax("CLEAR ALL DROP ALL").starts_with("update:2:11: expected \";\" or the end of the update"));
  EXPECT_TRUE(syntax("CLEAR ALL ;;").starts_with("update:2:12: expected INSERT, DELETE"));
  EXPECT_TRUE(syntax("INSERT { :a :b :c }").starts_with("update:2:20: expected WHERE"));
  EXPECT_TRUE(syntax("WITH :g INSERT DATA { }").starts_with("update:2:16: expected \"{\""));
  EXPECT_TRUE(syntax("CREATE :g").starts_with("update:2:8: expected GRAPH"));
  EXPECT_TRUE(syntax("DELETE WHERE { ?s ?p ?o FILTER(true) }").starts_with("update:2:25: expected"));
  EXPECT_EQ(syntax("INSERT DATA { GRAPH _:g { :a :b :c } }"),
            "update:2:27: the graph of this triple is named by a blank node");
  EXPECT_EQ(meaning("INSERT DATA { :a :b ?c }"), "update:2:15: DATA cannot have a variable");
  EXPECT_EQ(meaning("INSERT DATA { 1 :b :c }"), "update:2:15: a literal cannot be a subject");
  EXPECT_EQ(meaning("DELETE WHERE { [] :b ?c }"), "update:2:16: DELETE cannot have a blank node");
  EXPECT_EQ(meaning("INSERT DATA { _:a :b :c };\nINSERT DATA { _:a :b :c }"),
            "update:3:15: blank node _:a is already used in another operation");
  EXPECT_EQ(meaning("DELETE { ?s :p 1 } WHERE { STREAM :s [NOW] { ?s :p 1 } }"),
            "update:2:26: an update cannot read a stream");
  EXPECT_TRUE(meaning("INSERT {} WHERE {} ;\nINSERT {} WHERE { FILTER(:f(1)) }").starts_with("update:3:26: "));
  EXPECT_TRUE(meaning("LOAD <x:y> INTO GRAPH :g").starts_with("update:2:1: LOAD is refused, since"));
}

TEST_F(Store, ATextReadsNoFileAndShowsNoPath) {
  options.path = folder.write("own.rq", "ASK {}");
  const auto store = open(":a :p 1 .");
  const std::string other = "file://" + folder.write("other.ttl", "<x:b> <x:p> 2 .");
  EXPECT_EQ(rows(*store, "SELECT ?s FROM <" + other + "> { ?s ?p ?o }"), Lines{});
  EXPECT_EQ(rows(*store, "SELECT ?s { GRAPH ?g { ?s ?p ?o } }", {.named_graphs = {other}}), Lines{});
  EXPECT_EQ(rows(*store, "SELECT (<here> AS ?i) {}"), Lines{"file:///here"});
  EXPECT_THROW(store->query("", {}, [](bool) { return ResultFormat::csv; }), SyntaxError);
  EXPECT_THROW(rows(*store, "ASK {}", {.named_graphs = {"x:a> <x:b"}}), UsageError);

  const std::string cut = folder.path("cut.kb");
  build_snapshot({.files = options.kb_files,
                  .out = cut,
                  .query_paths = {folder.write("p.rq", "ASK { ?s <x:p> ?o }")},
                  .resources = resources},
                 log, stop);
  options.kb_files = {cut};
  const auto partial = open();
  EXPECT_EQ(partial->options().kb_files, options.kb_files);
  EXPECT_TRUE(failure_of<QueryError>([&] { rows(*partial, all_quads); }).starts_with("cut.kb: the snapshot was cut"));
}

TEST_F(Store, BlankNodesKeepTheirLabelsWhateverTheDataset) {
  const std::string file = folder.write("g.ttl", "_:n <x:p> 2 .");
  options.graphs = {{"x:g", file}, {"x:same", file}};
  const auto store = open("_:n :p 1 .");
  EXPECT_EQ(rows(*store, "SELECT ?s { ?s :p ?o }"), Lines{"_:z_k1_n"});
  EXPECT_EQ(rows(*store, "SELECT ?s FROM :g FROM :same { ?s :p ?o }"), Lines{"_:z_k2_n"});
  update(*store, "WITH :g DELETE { ?s ?p ?o } WHERE { ?s ?p ?o }");
  EXPECT_EQ(rows(*store, "SELECT ?g { GRAPH ?g { ?s :p ?o } }"), Lines{"x:same"});
  EXPECT_EQ(rows(*store, "SELECT ?s FROM :g FROM :same { ?s :p ?o }"), Lines{"_:z_k2_n"});
}

TEST_F(Store, ReasonsWithWhatUpdatesLeave) {
  options.entailment = Entailment::rdfs;
  options.rule_files = {folder.write("r.rules", prologue + "{ ?x a :Animal } => { ?x :needs :food }")};
  const std::string below = " <http://www.w3.org/2000/01/rdf-schema#subClassOf> ";
  const auto store = open(":tom a :Cat . :rex a :Dog . :Cat" + below + ":Animal .");
  const std::string hungry = "SELECT ?x { ?x :needs :food }";
  EXPECT_EQ(rows(*store, hungry), Lines{"x:tom"});
  update(*store, "INSERT DATA { :Dog" + below + ":Animal . :kit a :Cat } ; DELETE DATA { :tom a :Cat }");
  EXPECT_EQ(rows(*store, hungry), (Lines{"x:kit", "x:rex"}));
  update(*store, "DELETE WHERE { ?x :needs :food } ; INSERT { GRAPH :seen { ?x a :Animal } } WHERE { ?x a :Animal }");
  EXPECT_EQ(rows(*store, hungry), (Lines{"x:kit", "x:rex"}));
  update(*store, "MOVE DEFAULT TO :stated");
  EXPECT_EQ(rows(*store, hungry), Lines{});
  EXPECT_EQ(rows(*store, "SELECT (COUNT(*) AS ?n) { GRAPH :stated { ?s ?p ?o } }"), Lines{"4"});
  EXPECT_EQ(rows(*store, hungry, {.default_graphs = {"x:seen"}}), (Lines{"x:kit", "x:rex"}));
}

}  // namespace
}  // namespace millrace
