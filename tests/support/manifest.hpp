// The entries of a W3C test manifest.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace millrace::test {

struct ManifestEntry {
  std::string name;
  std::string type;    // The local name, such as "TestTurtleEval".
  std::string action;  // The path of the input; for an evaluation test, of its query.
  std::string result;  // The path of the expected result, or empty.
  std::string base;    // The input's IRI, under the manifest's mf:assumedTestBase if it has one.
};

// In order, with those of the manifests that it includes.
std::vector<ManifestEntry> read_manifest(const std::filesystem::path& manifest);

}  // namespace millrace::test
