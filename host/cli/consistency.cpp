#include "host/cli/consistency.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "io/transport/zeromq.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

// Devices such as /dev/null may be shared.
bool same_file(const std::string& a, const std::string& b) {
  if (a.empty() || b.empty() || a == "-" || b == "-" || is_endpoint(a) || is_endpoint(b)) return false;
  std::error_code unused;
  if (fs::exists(a, unused)) return fs::is_regular_file(a, unused) && fs::equivalent(a, b, unused);
  return fs::weakly_canonical(fs::absolute(a, unused), unused) == fs::weakly_canonical(fs::absolute(b, unused), unused);
}

}  // namespace

void check_files_differ(std::vector<std::string> inputs, const std::vector<std::string>& outputs) {
  for (const std::string& output : outputs) {
    if (std::ranges::any_of(inputs, [&](const std::string& other) { return same_file(output, other); })) {
      throw UsageError(fmt::format("{} would be overwritten while it is in use", output), "write to another file");
    }
    inputs.push_back(output);
  }
}

void complete_run_command(RunCommand& run, bool max_ahead_given) {
  RunOptions& options = run.options;
  const bool listens = is_endpoint(options.stream.source);
  if (listens && options.stream.sort)
    throw UsageError("--sort needs a stream that ends: a file or a pipe", "--lateness orders a live stream");
  if (!listens && options.stream.producers > 0) throw UsageError("--producers needs an endpoint for --stream");
  if (!is_endpoint(options.output.sink) && options.output.wait_for > 0)
    throw UsageError("--wait-for needs an endpoint for --out");
  if (options.output.sink.empty()) throw UsageError("--out needs a file, - or an endpoint");

  std::vector<std::string> inputs = options.query.kb_files;
  inputs.insert(inputs.end(), {options.query.path, options.stream.source});
  for (const QueryOptions::Graph& graph : options.query.graphs) inputs.push_back(graph.path);
  if (std::ranges::count(inputs, "-") > 1) throw UsageError("standard input can be read only once");
  check_files_differ(std::move(inputs), {options.output.sink, options.stream.rejects_path, run.stats_path});

  if (listens && !max_ahead_given) options.windows.max_ahead = std::chrono::days(1);
  options.output.is_terminal = options.output.sink == "-" && isatty(STDOUT_FILENO) == 1;
}

}  // namespace millrace
