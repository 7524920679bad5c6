#include "io/read/line_source.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "io/read/block_reader.hpp"
#include "io/read/line_parser.hpp"
#include "io/text/turtle_parser.hpp"
#include "tests/support/manifest.hpp"
#include "tests/support/public_data.hpp"
#include "tests/support/quads.hpp"
#include "tests/support/temporary_folder.hpp"

namespace millrace {
namespace {

// What a reader made of a document: its triples, and the line of each fault.
struct Reading {
  std::vector<test::Quad> triples;
  std::vector<std::uint64_t> faults;
  std::uint64_t lines = 0;

  void add(const Chunk& chunk) {
    for (const Triple& triple : chunk.triples) {
      test::Quad& quad = triples.emplace_back();
      std::ranges::transform(triple, quad.begin(), [&](TermId term) { return std::string(chunk.spelling(term)); });
    }
    for (const Fault& fault : chunk.faults) faults.push_back(lines + fault.place.line);
    lines += chunk.lines;
  }
};

const ReadOptions& keep_all() {
  static TripleFilter filter;
  filter.keep({}, {});
  static const ReadOptions options{.filter = &filter, .events = false, .stop_at_fault = false};
  return options;
}

Reading read_in_blocks(std::unique_ptr<ByteSource> bytes, std::size_t block_size, bool allow_graph = true) {
  const auto source = make_line_source(std::move(bytes), "test", allow_graph, {}, block_size);
  Workbench bench(keep_all());
  Reading reading;
  while (source->take(bench, true) == ChunkSource::Taken::block) reading.add(*source->parse(bench));
  return reading;
}

Reading read_whole(std::string text, bool allow_graph, InstructionSet instructions) {
  text += '\n';
  const std::size_t size = text.size();
  text.append(text_padding, '"');
  ChunkBuilder builder(keep_all());
  Reading reading;
  const BlockSummary summary = read_block({text.data(), size}, {allow_graph, false, instructions}, builder);
  reading.add(*builder.finish(summary.lines));
  return reading;
}

class LineSuites : public test::PublicDataTest {
 protected:
  static std::map<std::string, int> run(const std::string& suite, bool allow_graph) {
    std::map<std::string, int> counts;
    for (const test::ManifestEntry& entry :
         test::read_manifest(test::data_folder() / "w3c/rdf/rdf11" / suite / "manifest.ttl")) {
      ++counts[entry.type];
      const bool valid = entry.type.ends_with("PositiveSyntax");
      const std::string text = read_text(entry.action, 1U << 20U, "");
      for (const Reading& reading : {read_in_blocks(open_text(entry.action), 7, allow_graph),
                                     read_whole(text, allow_graph, InstructionSet::portable),
                                     read_whole(text, allow_graph, chosen_instruction_set())}) {
        EXPECT_EQ(reading.faults.empty(), valid) << entry.name;
        if (!valid || allow_graph) continue;
        test::QuadCollector as_turtle;  // N-Triples is Turtle, whose parser the suite's evaluation tests hold.
        parse_turtle(*text_in_memory(text), entry.name, {}, {}, TurtleSyntax::turtle, as_turtle);
        EXPECT_EQ(reading.triples, as_turtle.quads) << entry.name;
      }
    }
    return counts;
  }
};

TEST_F(LineSuites, NTriples) {
  const std::map<std::string, int> expected{{"TestNTriplesNegativeSyntax", 29}, {"TestNTriplesPositiveSyntax", 41}};
  EXPECT_EQ(run("rdf-n-triples", false), expected);
}

TEST_F(LineSuites, NQuads) {
  const std::map<std::string, int> expected{{"TestNQuadsNegativeSyntax", 34}, {"TestNQuadsPositiveSyntax", 53}};
  EXPECT_EQ(run("rdf-n-quads", true), expected);
}

TEST(LineSource, ABlockMayEndAtAnyByte) {
  const std::string text =
      "<a:s> <a:p> \"1\" .\r\n\r\n# two blank lines\r<a:s> <a:p> \"2\" <a:g> .\n\n\r<a:s> <a:p> broken .\r\n"
      "<a:s> <a:p> \"" +
      std::string(700, 'x') + "\" .\r<a:s> <a:p> \"caf\u00E9\"@FR .";
  const std::vector<test::Quad> expected{{"<a:s>", "<a:p>", "\"1\""},
                                         {"<a:s>", "<a:p>", "\"2\""},
                                         {"<a:s>", "<a:p>", '"' + std::string(700, 'x') + '"'},
                                         {"<a:s>", "<a:p>", "\"caf\u00E9\"@fr"}};
  test::TemporaryFolder folder;
  const std::string path = folder.write("lines.nq", text);
  for (std::size_t block_size = 1; block_size <= text.size(); ++block_size) {
    for (const Reading& reading :
         {read_in_blocks(open_text(path), block_size), read_in_blocks(text_in_memory(text), block_size)}) {
      ASSERT_EQ(reading.triples, expected) << block_size;
      ASSERT_EQ(reading.faults, std::vector<std::uint64_t>{7}) << block_size;
      ASSERT_EQ(reading.lines, 9U) << block_size;
    }
  }
}

// The scanning path must accept nothing that the full grammar refuses, and spell what it accepts the same way.
TEST(BlockReader, AgreesWithTheFullGrammarOnDamagedLines) {
  const std::array<std::string, 4> lines{
      R"(<http://example.org/a/rather/long/name/of/a/subject> <https://e.org/p> "a\"b\\c\nd"@en-gb <urn:g> .)",
      R"(_:a-1 <a:p> "5"^^<http://www.w3.org/2001/XMLSchema#string> _:g .)",
      "_:b\t<a:\u00E9> \"\u6771\u4EAC\U0001F600\"^^<a:t>.", "<a:s> <a:p> _:o ."};
  const std::string bytes = std::string(" \t.<>\"\\_:@^#-uUAn0{|\x7F\x80\xC3\xED\xA0\xF4\x01") + '\0';
  std::mt19937 random(4);
  const Limits limits;
  LineParser parser(limits, true);
  int accepted = 0;
  for (int round = 0; round < 60'000; ++round) {
    std::string line = lines.at(random() % lines.size());
    for (auto edits = 1 + (random() % 2); edits > 0; --edits)
      line.replace(random() % line.size(), random() % 2, random() % 2, bytes[random() % bytes.size()]);
    const LineParser::Outcome outcome = parser.parse(line, 1);
    const Reading reading =
        read_whole(line, true, round % 2 == 0 ? chosen_instruction_set() : InstructionSet::portable);
    ASSERT_EQ(reading.faults.size(), outcome == LineParser::Outcome::fault ? 1U : 0U) << line;
    if (outcome != LineParser::Outcome::statement) continue;
    ++accepted;
    const Statement& full = parser.statement();
    const std::vector<test::Quad> expected{
        {std::string(full.subject), std::string(full.predicate), std::string(full.object)}};
    ASSERT_EQ(reading.triples, expected) << line;
  }
  EXPECT_GT(accepted, 10'000);
}

}  // namespace
}  // namespace millrace
