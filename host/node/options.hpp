// How a node is to run its queries, as plain data.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/deal/command_options.hpp"
#include "host/exec/backends.hpp"
#include "host/mapping/options.hpp"
#include "host/node/watcher.hpp"
#include "host/reason/profiles.hpp"
#include "host/service/options.hpp"
#include "host/window/scheduler.hpp"
#include "io/read/syntax.hpp"
#include "io/state/state_options.hpp"
#include "io/text/limits.hpp"
#include "io/transport/endpoint.hpp"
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
  struct Argument {
    std::string text;
    std::shared_ptr<bool> is_taken;  // Where several queries are offered it. Otherwise this one must take it.
  };
  std::string path;
  std::string text;  // Unless it is empty, it stands for the content of that file.
  std::string base;  // Empty for the file's own IRI.
  std::map<std::string, Argument> parameters;
  Argument instances;          // A path, or empty.
  std::string instances_text;  // Unless it is empty, it stands for the content of that file.
  std::vector<std::string> kb_files;
  std::vector<Graph> graphs;
  std::map<std::string, std::string> contexts;  // As in StreamOptions, for those files.
  Entailment entailment = Entailment::none;
  std::vector<std::string> rule_files;
  bool stream_schema = false;
  std::vector<std::string> why;  // Triple patterns, as the user wrote them.
  ServiceOptions services;
  BackendChoice backend = BackendChoice::automatic;
  bool optimize = true;
  bool is_confined = false;  // It reads no file, and FROM picks among the KB's graphs.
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
  std::string event_end;  // What ends an event in a stream of bare triples. Empty if its events are graphs.
  Duration time_unit = std::chrono::milliseconds(1);
  bool shared_blank_nodes = false;
  std::uint64_t producers = 0;
  std::optional<Duration> max_ahead;
  bool has_chosen_max_ahead = false;
  MappingOptions mapping;
  std::map<std::string, std::string> contexts;  // The text of JSON-LD contexts, by their IRIs.

  // The rest is for networks.
  std::optional<std::string> scope;  // Of its blank nodes, which is then the same on every node.
  bool dials = false;
  bool is_results = false;  // Of an operator on another node.
  std::string server_key;
  std::string relay;  // The endpoint by which other nodes get the same messages.
  std::vector<std::string> relay_readers;

  // Gives it that source, and the defaults that go with the kind of source.
  void read_from(std::string place);
};

struct OutputOptions {
  std::string iri;
  std::string sink = "-";
  std::optional<ResultFormat> format;
  bool is_terminal = false;
  std::uint64_t wait_for = 0;

  std::vector<std::string> readers;  // The other nodes that it is for.
  std::string node;                  // These two are for DSCEP's messages.
  std::string producer;

  void write_to(std::string place);
};

struct OperatorOptions {
  QueryOptions query;
  SchedulerOptions windows;
  std::optional<std::uint64_t> batch_triples;
  Incremental incremental = Incremental::automatic;
  std::string event_id;

  // The rest is for networks.
  std::string name;
  std::optional<unsigned> engines;  // The most batches at once.
  CommandOptions command;
  std::string workers;               // The endpoint at which its windows are dealt out, if they are.
  std::optional<std::string> scope;  // Of the blank nodes in its results.
};

struct Operator {
  OperatorOptions options;
  algebra::Query query;
};

struct RunOptions {
  Resources resources;
  std::vector<Operator> operators;
  std::vector<StreamOptions> streams;
  std::vector<OutputOptions> outputs;
  OutputOptions default_output;
  StreamOptions kb_updates;  // Of RDF Patch. Its source is empty if there are none.
  bool ignores_silent_updates = false;
  std::optional<Duration> idle;
  bool arrival_time = false;
  bool heartbeats = false;
  bool profile = false;
  std::string rejects_path;
  std::string stats_path;
  StateOptions state;
  TransportOptions transport;
  std::vector<std::string> network_files;
  Watcher* watcher = nullptr;
  bool diagnoses_early = false;     // Why a query gives nothing, for a run that may never end.
  std::vector<OutputOptions> taps;  // None, or a further sink for each operator, which is no part of the state.
  bool is_share = false;            // Of a network. Then no operator's results depend on which others run beside it.
};

}  // namespace millrace
