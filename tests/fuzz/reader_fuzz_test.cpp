// Any bytes are read or refused, and two ways of reading them agree.
#include <gtest/gtest.h>

#include <algorithm>

#include "io/dscep/messages.hpp"
#include "io/jelly/encoder.hpp"
#include "io/jsonld/reader.hpp"
#include "io/read/block_reader.hpp"
#include "io/read/event_assembler.hpp"
#include "io/read/jelly_source.hpp"
#include "io/read/line_source.hpp"
#include "io/read/message_source.hpp"
#include "io/read/turtle_source.hpp"
#include "io/text/rdfxml_parser.hpp"
#include "tests/fuzz/fuzzer.hpp"
#include "tests/support/quads.hpp"

namespace millrace::test {
namespace {

constexpr const char* base = "http://example.org/folder/file";

ReadOptions skipping_faults(bool events) {
  static TripleFilter all;
  all.keep({}, {});
  return {.filter = &all, .events = events, .keep_metadata = true, .keep_text = events, .stop_at_fault = false};
}

// The events and rejections of a stream, as text.
class Transcript final : public EventHandler {
 public:
  void accept(Event event) override {
    text += std::to_string(event.time.time_since_epoch().count()) + '\n' + event.text();
  }
  void reject(const Fault& fault, const Event& event) override {
    text += to_string(fault.place) + ' ' + fault.message + '\n' + event.text();
    is_clean = false;
  }
  void warn(const Error& /*warning*/) override {}

  std::string text;
  bool is_clean = true;
};

Transcript read_events(ChunkSource& source, bool sort = false) {
  const ReadOptions options = skipping_faults(true);
  Transcript transcript;
  EventAssembler assembler("stream", options, sort, transcript);
  Workbench bench(options);
  while (source.take(bench, true) == ChunkSource::Taken::block) assembler.add(source.parse(bench));
  assembler.finish();
  return transcript;
}

struct Lines {
  std::vector<Quad> triples;
  std::vector<std::uint64_t> faults;
  bool operator==(const Lines&) const = default;
};

std::vector<Quad> triples_of(const Chunk& chunk) {
  std::vector<Quad> triples;
  for (const Triple& triple : chunk.triples) {
    std::ranges::transform(triple, triples.emplace_back().begin(),
                           [&](TermId term) { return std::string(chunk.spelling(term)); });
  }
  return triples;
}

Lines read_lines(const std::string& text, InstructionSet instructions) {
  // Of the exact size, so that the sanitizer sees a read past the padding.
  std::vector<char> padded(text.size() + 1 + text_padding, '"');
  *std::ranges::copy(text, padded.begin()).out = '\n';
  const ReadOptions options = skipping_faults(false);
  ChunkBuilder builder(options);
  const auto chunk =
      builder.finish(read_block({padded.data(), text.size() + 1}, {true, false, instructions}, builder).lines);
  Lines lines{triples_of(*chunk)};
  for (const Fault& fault : chunk->faults) lines.faults.push_back(fault.place.line);
  return lines;
}

std::string as_nquads(const std::vector<Quad>& quads) {
  std::string text;
  for (const Quad& quad : quads) {
    for (const std::string& term : quad) text += (term.starts_with("_:-") ? "_:n" + term.substr(2) : term) + ' ';
    text += ".\n";
  }
  return text;
}

// What one reader gives is in the canonical spelling, so the reader of N-Quads must give it back as it is.
void expect_canonical(const std::vector<Quad>& quads) {
  const Lines lines = read_lines(as_nquads(quads), chosen_instruction_set());
  ASSERT_EQ(lines.triples.size(), quads.size()) << as_nquads(quads);
  for (std::size_t i = 0; i < quads.size(); ++i) {
    for (std::size_t place = 0; place < 3; ++place) {
      if (quads[i][place].starts_with("_:")) continue;
      EXPECT_EQ(lines.triples[i][place], quads[i][place]);
    }
  }
}

template <class Parse>
bool check_document(const Parse& parse) {
  QuadCollector statements;
  bool is_valid = true;
  try {
    parse(statements);
  } catch (const Error& error) {
    EXPECT_EQ(error.place().source, "file") << render(error);
    is_valid = false;
  }
  expect_canonical(statements.quads);
  return is_valid;
}

Corpus rdf_corpus(std::initializer_list<std::string_view> extensions) {
  Corpus corpus;
  corpus.add_files("w3c/rdf", extensions);
  corpus.seeds.emplace_back(
      "<a:e1> <http://www.w3.org/ns/prov#generatedAtTime> \"2020-02-29T00:00:00.5+01:00\" .\n"
      "<a:s> <a:p> \"x\\n\"@en-GB <a:e1> .\n_:b <a:p> \"1\"^^<http://www.w3.org/2001/XMLSchema#integer> _:e2 .\n"
      "_:e2 <http://www.w3.org/ns/prov#atTime> \"1600000000000\" .\n");
  corpus.add_words(
      "{ } ( ) [ ] [] . ; , < > <> <../x> <a:g> _: _:b _:z_b : a ^^ @ @en @prefix @base PREFIX BASE GRAPH \" ' \"\"\" "
      "''' "
      "\\ \\u0000 \\u0020 \\uD800 \\U00110000 \\u00e9 %4 # #end #scope \r \n \t \xEF\xBB\xBF \xC3 \xC3\xA9 "
      "\xF0\x9F\x98\x80 "
      "1 -.5 1e 1.e9 true 99999999999999999999 \"9999-12-31T24:00:00-14:00\" \"-0001-01-01\" "
      "<http://www.w3.org/ns/prov#generatedAtTime>");
  return corpus;
}

// The cases have their streams in TriG.
void add_as_nquads(Corpus& corpus) {
  Corpus trig;
  trig.add_files("w3c/rdf/rdf11/rdf-n-quads", {".trig"});
  for (const std::string& text : trig.seeds) {
    QuadCollector statements;
    try {
      parse_turtle(*text_in_memory(text), {}, base, {}, TurtleSyntax::trig, statements);
    } catch (const SyntaxError&) {
      continue;
    }
    corpus.seeds.push_back(as_nquads(statements.quads));
  }
}

TEST(Fuzz, NQuads) {
  Corpus corpus = rdf_corpus({".nq", ".nt"});
  add_as_nquads(corpus);
  corpus.seeds.emplace_back(  // Two broken lines, of which only the first spoils the graph before it.
      "<a:s> <a:p> <a:o> <a:g> .\n<a:cut-off" + std::string(300, '-') + "\n" + std::string(300, '-') +
      "> <a:p> <a:o> .\n");
  fuzz(corpus, 3'000, [](const std::string& text) {
    const Lines lines = read_lines(text, chosen_instruction_set());
    EXPECT_TRUE(lines == read_lines(text, InstructionSet::portable));
    expect_canonical(lines.triples);
    const auto in_blocks = [&text](std::size_t size) {
      return read_events(*make_line_source(text_in_memory(text), "stream", true, {}, size), text.size() % 2 == 0).text;
    };
    EXPECT_EQ(in_blocks(64 + (text.size() % 512)), in_blocks(block_bytes));
    return lines.faults.empty();
  });
}

TEST(Fuzz, TurtleAndTrig) {
  fuzz(rdf_corpus({".ttl", ".trig"}), 5'000, [](const std::string& text) {
    const auto is_valid = [&text](TurtleSyntax syntax) {
      return check_document(
          [&](StatementSink& sink) { parse_turtle(*text_in_memory(text), "file", base, {}, syntax, sink); });
    };
    const bool is_trig = is_valid(TurtleSyntax::trig);
    EXPECT_TRUE(is_trig || !is_valid(TurtleSyntax::turtle));
    const auto source = make_turtle_source(text_in_memory(text), "stream", base, TurtleSyntax::trig, {}, {});
    EXPECT_TRUE(!read_events(*source).is_clean || is_trig);
    return is_trig;
  });
}

TEST(Fuzz, RdfXml) {
  Corpus corpus;
  corpus.add_files("w3c/sparql", {".rdf"});
  corpus.seeds.emplace_back(R"(<?xml version="1.0"?>
<!DOCTYPE rdf:RDF [ <!ENTITY e "http://example.org/"> ]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="&e;" xml:lang="en" >
<e:Room rdf:about="&e;a" e:name="A" >
<e:size rdf:datatype="&e;m" >5</e:size>
<e:next rdf:nodeID="b" />
<e:list rdf:parseType="Collection" > <rdf:Description rdf:ID="c" /> </e:list>
<e:text rdf:parseType="Literal" > <b>bold</b> </e:text>
<rdf:li rdf:parseType="Resource" > <e:p rdf:resource="../d" /> </rdf:li>
</e:Room>
</rdf:RDF>)");
  corpus.add_words(
      R"(< > </ /> " &e; &amp; &#0; &#x20; &#9; <![CDATA[ ]]> <!-- --> <e:p> </e:p> <e:p/> rdf:ID="c" )"
      R"(rdf:about="" rdf:nodeID="x." rdf:resource="{" rdf:datatype="" xml:lang="" xml:lang="e_n" xml:base="x" )"
      R"(xmlns="" xmlns:e="" rdf:parseType="Literal" rdf:bagID="b")");
  fuzz(corpus, 2'000, [](const std::string& text) {
    return check_document([&](StatementSink& sink) { parse_rdfxml(*text_in_memory(text), "file", base, {}, sink); });
  });
}

// With the smallest tables. Labels may be spelled anew, so blank nodes become IRIs.
void expect_kept_by_jelly(std::vector<Quad> quads) {
  jelly::Encoder encoder({.names = jelly::fewest_names, .prefixes = jelly::fewest_prefixes, .datatypes = 1});
  encoder.add_options();
  for (Quad& quad : quads) {
    for (std::string& term : quad) {
      if (term.starts_with("_:")) term = "<blank:" + term.substr(2) + '>';
    }
    encoder.add({quad[0], quad[1], quad[2]});
  }
  std::string bytes;
  encoder.end_frame(bytes);
  const ReadOptions options = skipping_faults(false);
  ChunkBuilder builder(options);
  read_jelly_message(bytes, builder);
  EXPECT_EQ(triples_of(*builder.finish(0)), quads);
}

TEST(Fuzz, Jelly) {
  Corpus corpus;
  corpus.add_files("jelly/rdf/from_jelly", {".jelly"});
  corpus.seeds.emplace_back(  // Options, a name, and a triple that has it three times.
      "\n\x08\n\x06\x10\x01\x48\x08\x78\x01\n\x07\x4a\x05\x12\x03x:y"
      "\n\x0e\x12\x0c\n\x02\x10\x01\x2a\x02\x10\x01\x4a\x02\x10\x01");
  corpus.add_words("\x01 \x08 \x10 \x12 \x1a \x7f \x80 \xff\xff\xff\xff\x0f \xC3 \" < - . :");
  fuzz(corpus, 5'000, [](const std::string& bytes) {
    const ReadOptions options = skipping_faults(false);
    ChunkBuilder builder(options);
    read_jelly_message(bytes, builder);
    const auto chunk = builder.finish(0);
    const std::vector<Quad> quads = triples_of(*chunk);
    expect_canonical(quads);
    expect_kept_by_jelly(quads);
    return chunk->faults.empty();
  });
}

TEST(Fuzz, DscepMessages) {
  Corpus corpus;
  corpus.seeds = {R"({"ID":"1","isRDFgraph":"true","Triples":[[[{"Subject":"0f3a","Predicate":"http://example.org/p",)"
                  R"("Object":"\"a \\\"quoted\\\" text\"^^http://example.org/type","Timestamp":1600000000000}]]]})",
                  R"({"Triples":[{"Subject":"http://example.org/s","Predicate":"http://example.org/p",)"
                  R"("Object":"\"some words\"@en","Timestamp":"1600000000000"}]})"};
  corpus.add_words(R"({ } [ ] , : " \" \\ \u0000 \ud800 ^^ @ < > _: - . 1e999 null)");
  fuzz(corpus, 10'000, [](const std::string& text) {
    const ReadOptions options = skipping_faults(false);
    ChunkBuilder builder(options);
    const bool is_whole = dscep::read_message(text, {}, builder);
    expect_canonical(triples_of(*builder.finish(0)));
    read_events(*dscep::make_source(text_in_memory(text), {}));
    return is_whole;
  });
}

// As a pipe may give it.
class Trickle final : public ByteSource {
 public:
  explicit Trickle(std::string_view text) : rest_(text) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t size = rest_.copy(into.data(), 1);
    rest_.remove_prefix(size);
    return size;
  }
  bool ready() override { return true; }
  std::string_view peek(std::size_t most) override { return rest_.substr(0, most); }
  [[nodiscard]] std::optional<FileRange> file_range() const override { return std::nullopt; }
  [[nodiscard]] std::optional<double> progress() const override { return std::nullopt; }

 private:
  std::string_view rest_;
};

TEST(Fuzz, JsonLd) {
  Corpus corpus;
  corpus.seeds = {
      R"({ "@context" : { "@vocab" : "a:" , "t" : "http://www.w3.org/ns/prov#generatedAtTime" } , "@id" : "e" ,
"t" : 1600000000000 , "@graph" : [ { "@id" : "_:b" , "@type" : [ "T" ] , "p" : [ 1.5 , true , "text" , null ] } ] })",
      R"([ { "a:p" : { "@list" : [ [ 1 ] , { "@value" : "some words" , "@language" : "en" } ] } } ,
{ "@reverse" : { "a:q" : { "@id" : "a:s" } } , "@included" : [ { "a:r" : { "@set" : [ 2 ] } } ] } ])",
      R"({ "@context" : [ "a:c" , { "T" : { "@context" : { "p" : { "@container" : "@id" } } } } ] , "@type" : "T" ,
"p" : { "x" : { "j" : { "b" : [ 1e3 , "a b" ] } } } , "@nest" : { "g" : { "k" : { "l" : { "en" : "a word" } } } } })"};
  corpus.add_words(R"({ } [ ] {} [] , : " \" \u0000 \ud800 null 0 -0.0 1e999 "" "_:" "a:c" "p" "T" "g" "j" "l" "@id" )"
                   R"("@type" "@value" "@list" "@set" "@graph" "@context" "@json" "@none" "@index" "@vocab" "@base" )"
                   R"("@import" "@reverse" "@nest" "@language" "@container" "@protected":true, "@propagate":false, )"
                   "\n \r \xC3 \xC3\xA9");
  ReadOptions options = skipping_faults(false);
  options.contexts["a:c"] = R"({"@context": {"@vocab": "a:", "j": {"@type": "@json"}, "l": {"@container": "@language"},
                                "g": {"@container": ["@graph", "@index"], "@index": "p", "@context": "a:c"}}})";
  const jsonld::Reader seasoned(base);
  fuzz(corpus, 10'000, [&](const std::string& text) {
    const auto read = [&](const jsonld::Reader& reader) {
      ChunkBuilder builder(options);
      reader.read(text, {}, builder);
      return builder.finish(0);
    };
    const auto chunk = read(jsonld::Reader(base));
    expect_canonical(triples_of(*chunk));
    EXPECT_EQ(triples_of(*read(seasoned)), triples_of(*chunk));
    EXPECT_TRUE(chunk->faults.empty() || chunk->triples.empty());
    EXPECT_EQ(read_events(*jsonld::make_source(std::make_unique<Trickle>(text), base, {})).text,
              read_events(*jsonld::make_source(text_in_memory(text), base, {})).text);
    return chunk->faults.empty();
  });
}

class Replay final : public Receiver {
 public:
  explicit Replay(std::vector<std::string> messages) : messages_(std::move(messages)) {}

  std::optional<Message> receive(bool /*may_wait*/) override {
    const std::string_view text = next_ < messages_.size() ? std::string_view(messages_[next_++]) : end_message;
    return Message{text, text.size()};
  }
  [[nodiscard]] int descriptor() const override { return -1; }

 private:
  std::vector<std::string> messages_;
  std::size_t next_ = 0;
};

TEST(Fuzz, ABadMessageCostsTheNextOneNothing) {
  Corpus corpus = rdf_corpus({".nq", ".trig"});
  add_as_nquads(corpus);
  const std::string good =
      "<a:e> <http://www.w3.org/ns/prov#generatedAtTime> \"1600000000000\" .\n<a:s> <a:p> <a:o> <a:e> .\n";
  fuzz(corpus, 5'000, [&good](const std::string& text) {
    const auto source = make_message_source(std::make_unique<Replay>(std::vector{text, good}), {.producers = 2});
    const Transcript transcript = read_events(*source);
    EXPECT_TRUE(transcript.text.ends_with("1600000000000000000\n" + good)) << transcript.text;
    return transcript.is_clean;
  });
}

}  // namespace
}  // namespace millrace::test
