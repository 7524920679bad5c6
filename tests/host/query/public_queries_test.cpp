// The W3C suites, and the queries of other stream engines.
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "host/query/parser.hpp"
#include "host/query/printer.hpp"
#include "io/text/byte_source.hpp"
#include "io/text/iri.hpp"
#include "tests/support/failure.hpp"
#include "tests/support/manifest.hpp"
#include "tests/support/public_data.hpp"

namespace millrace::test {
namespace {

using Counts = std::map<std::string, int>;
using PublicQueries = PublicDataTest;

std::string outcome_of(const std::string& path) {
  const std::string text = read_text(path, 1U << 20U, "");
  return failure_of<Error>([&] { algebra::print(parse_query(text, path, file_iri(path))); });
}

void run_manifest(const std::filesystem::path& manifest, Counts& counts) {
  for (const ManifestEntry& entry : read_manifest(manifest)) {
    ++counts[entry.type];
    const std::string outcome = outcome_of(entry.action);
    EXPECT_EQ(outcome != "no error", entry.type.starts_with("Negative")) << entry.action << '\n' << outcome;
  }
}

TEST_F(PublicQueries, Sparql10) {
  Counts counts;
  run_manifest(data_folder() / "w3c/sparql/sparql10/manifest.ttl", counts);
  EXPECT_EQ(counts, (Counts{{"NegativeSyntaxTest", 50}, {"PositiveSyntaxTest", 149}, {"QueryEvaluationTest", 283}}));
}

TEST_F(PublicQueries, Sparql11) {
  Counts counts;
  for (const auto& folder : std::filesystem::directory_iterator(data_folder() / "w3c/sparql/sparql11")) {
    if (folder.is_directory()) run_manifest(folder.path() / "manifest.ttl", counts);
  }
  EXPECT_EQ(counts, (Counts{{"CSVResultFormatTest", 3},
                            {"NegativeSyntaxTest11", 40},
                            {"PositiveSyntaxTest11", 66},
                            {"QueryEvaluationTest", 309}}));
}

TEST_F(PublicQueries, RspQlAndCSparql) {
  const std::set<std::filesystem::path> not_queries{
      "rsp-spin/queries/sample-queries/csparql/query2.csparql",  // Lacks a dot between two triples.
      "rsp-spin/queries/sample-queries/csparql/query3.csparql",  // Its LIMIT is a typed literal.
      "rsp-spin/queries/sample-queries/csparql/query7.csparql",  // Says that it could not be serialized.
      "rsp-spin/queries/sample-queries/rspql/query8.rspql",      // Nests a CONSTRUCT, in an undeclared window.
  };
  int queries = 0;
  for (const char* const folder : {"rsp-spin/queries", "rsp4j", "citybench/csparql_query"}) {
    for (const auto& file : std::filesystem::recursive_directory_iterator(data_folder() / folder)) {
      const std::filesystem::path extension = file.path().extension();
      if (extension != ".rspql" && extension != ".csparql" && extension != ".txt") continue;
      ++queries;
      const std::string outcome = outcome_of(file.path());
      EXPECT_EQ(outcome != "no error", not_queries.contains(file.path().lexically_relative(data_folder())))
          << file.path() << '\n'
          << outcome;
    }
  }
  EXPECT_EQ(queries, 31 + 20 + 8);
}

}  // namespace
}  // namespace millrace::test
