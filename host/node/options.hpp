// How a node is to run its queries, as plain data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/exec/backends.hpp"
#include "host/reason/profiles.hpp"
#include "host/service/options.hpp"
#include "host/window/scheduler.hpp"
#include "io/read/syntax.hpp"
#include "io/text/limits.hpp"
#include "io/write/result_format.hpp"

namespace millrace {

struct Resources {
  unsigned threads = 1;
  std::uint64_t memory_bytes = 0;  // For each of: the KB, held events, a back end, and one window's results.
  Limits limits;
};

// The processors that this process may use, and half of the memory.
Resources machine_resources();

struct QueryOptions {
  struct Graph {
    std::string iri;
    std::string path;
  };
  std::string path;
  std::string base;  // Empty for the file's own IRI.
  std::vector<std::string> kb_files;
  std::vector<Graph> graphs;
  Entailment entailment = Entailment::none;
  std::vector<std::string> rule_files;
  bool stream_schema = false;
  std::vector<std::string> why;  // Triple patterns, as the user wrote them.
  ServiceOptions services;
  BackendChoice backend = BackendChoice::automatic;
  bool optimize = true;
};

// IRIs are as the user wrote them: bare, in angle brackets, or with one of the query's prefixes.
struct StreamOptions {
  std::string iri;  // Empty if it was left out.
  std::string source;
  std::optional<RdfSyntax> syntax;
  std::optional<bool> stop_at_error;  // By default for a file, and not for an endpoint.
  bool sort = false;
  std::string time_property;
  std::string metadata_graph;
  Duration time_unit = std::chrono::milliseconds(1);
  bool shared_blank_nodes = false;
  std::uint64_t producers = 0;
  std::optional<Duration> max_ahead;
};

struct OutputOptions {
  std::string iri;
  std::string sink = "-";
  std::optional<ResultFormat> format;
  bool is_terminal = false;
  std::uint64_t wait_for = 0;
};

struct RunOptions {
  Resources resources;
  std::vector<std::string> query_paths;
  QueryOptions query;  // For each of those.
  std::vector<StreamOptions> streams;
  std::vector<OutputOptions> outputs;
  OutputOptions default_output;
  StreamOptions kb_updates;  // Of RDF Patch. Its source is empty if there are none.
  bool ignores_silent_updates = false;
  SchedulerOptions windows;
  std::optional<Duration> idle;
  bool arrival_time = false;
  bool heartbeats = false;
  std::optional<std::uint64_t> batch_triples;
  Incremental incremental = Incremental::automatic;
  bool profile = false;
  std::string rejects_path;
  std::string stats_path;
};

}  // namespace millrace
