// Seeded sample streams and knowledge bases. They are byte for byte those of tools/workloads.py, only made faster.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

struct WorkloadOptions {
  std::uint64_t events = 60000;
  std::uint64_t unrelated = 0;  // Extra knowledge base triples that no query uses.
  std::uint64_t seed = 1;
};

// "tweets", "sensors" and "posts".
std::vector<std::string> workload_names();

// Writes `dir`/kb.nt and `dir`/stream.nq, and makes `dir` where it is missing.
// Throws UsageError for an unknown name, and IoError where a file cannot be written.
void generate_workload(std::string_view name, const std::filesystem::path& dir, const WorkloadOptions& options);

}  // namespace millrace
