#include "host/node/run_files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "host/mapping/mapped_sources.hpp"
#include "host/node/file_guard.hpp"
#include "io/read/document_source.hpp"
#include "io/state/file_mark.hpp"
#include "io/transport/endpoint.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

// Each query loads its own part of a file. Returns the path of each, which for a snapshot is that of several.
std::vector<std::string> number_kb_files(std::deque<RunningQuery>& queries, bool apart) {
  std::vector<const Dataset::File*> files;
  std::vector<std::string> paths;
  std::error_code unused;
  for (RunningQuery& query : queries) {
    for (Dataset::File& file : query.dataset().files) {
      const auto known = std::ranges::find_if(files, [&](const Dataset::File* other) {
        return other->document == file.document &&
               (other->path == file.path || fs::equivalent(other->path, file.path, unused));
      });
      if (!apart) file.number = (known - files.begin()) + 1;
      if (known == files.end()) {
        files.push_back(&file);
        paths.push_back(file.path);
      } else if (file.path == "-" || fs::is_fifo(file.path, unused)) {
        throw UsageError(
            fmt::format("several queries need {}, and it can be read only once", Document{file.path}.name()),
            "put the KB in a file");
      }
    }
  }
  return paths;
}

}  // namespace

void settle_files(const RunOptions& options, const Wiring& wiring, std::deque<RunningQuery>& queries, Log& log) {
  std::vector<std::string> inputs = number_kb_files(queries, options.is_share);
  std::vector<Dataset> datasets;
  datasets.reserve(queries.size());
  for (const RunningQuery& query : queries) datasets.push_back(query.dataset());
  if (!options.is_share) warn_of_unread_files(datasets, options.operators[0].options.query, log);

  std::vector<std::string> sources;
  sources.reserve(wiring.inputs.size() + 1);
  for (const Wiring::Input& input : wiring.inputs) {
    sources.push_back(input.options.source);
    inputs.push_back(input.options.mapping.path);
    if (input.options.mapping.is_given()) check_mapping(input.options.mapping, options.resources.limits);
  }
  if (!options.kb_updates.source.empty()) sources.push_back(options.kb_updates.source);
  for (const std::string& source : sources) {
    if (source != "-" && !is_endpoint(source) && access(source.c_str(), R_OK) != 0)
      throw IoError(fmt::format("cannot open {}: {}", source, std::generic_category().message(errno)));
    inputs.push_back(source);
  }
  for (const Operator& own : options.operators) {
    const QueryOptions& query = own.options.query;
    inputs.push_back(query.path);
    inputs.push_back(query.instances.text);
    inputs.insert(inputs.end(), query.rule_files.begin(), query.rule_files.end());
  }
  if (std::ranges::count(inputs, "-") > 1) throw UsageError("standard input can be read only once");
  for (const Operator& own : options.operators) {
    inputs.insert(inputs.end(), own.options.query.kb_files.begin(), own.options.query.kb_files.end());
    for (const QueryOptions::Graph& graph : own.options.query.graphs) inputs.push_back(graph.path);
  }

  inputs.insert(inputs.end(), options.network_files.begin(), options.network_files.end());
  std::vector<std::string> outputs{options.rejects_path, options.stats_path};
  for (const Wiring::Sink& sink : wiring.sinks) outputs.push_back(sink.options.sink);
  check_files_differ(std::move(inputs), outputs);
}

std::vector<std::string> kb_files_of(const std::deque<RunningQuery>& queries) {
  std::vector<std::string> paths;
  for (const RunningQuery& query : queries) {
    for (const Dataset::File& file : query.dataset().files) {
      if (std::ranges::count(paths, file.path) == 0) paths.push_back(file.path);
    }
  }
  return paths;
}

// The ends of a snapshot have the checksums of all the rest.
std::string checksums_of_kb(const std::deque<RunningQuery>& queries) {
  std::string checksums;
  std::string block(std::size_t{1} << 20U, '\0');
  for (const std::string& path : kb_files_of(queries)) {
    const std::optional<FileMark> mark = FileMark::of(path);
    if (!mark || path == "-") continue;
    std::string parts = std::to_string(mark->checksum);
    for (std::ifstream in(is_snapshot(path) ? "" : path, std::ios::binary); in;) {
      in.read(block.data(), static_cast<std::streamsize>(block.size()));
      parts += std::to_string(snapshot::checksum_of({block.data(), static_cast<std::size_t>(in.gcount())}));
    }
    checksums += fmt::format("{:08x}", snapshot::checksum_of(parts));
  }
  return checksums;
}

}  // namespace millrace
