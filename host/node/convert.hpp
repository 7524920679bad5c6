// Copies the statements of documents, in their order and with their repeats, into another syntax.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/node/log.hpp"
#include "host/node/options.hpp"
#include "host/node/stop.hpp"
#include "io/jelly/encoder.hpp"

namespace millrace {

struct ConvertOptions {
  Resources resources;
  std::vector<std::string> inputs;
  std::optional<RdfSyntax> from;
  bool shared_blank_nodes = false;
  StreamOptions events;  // With an `event_end` or a mapping, each event is written as a graph after its timestamp.
  std::string output;
  RdfSyntax to = RdfSyntax::nquads;  // That, N-Triples or Jelly.
  jelly::StreamOptions jelly;
  std::uint64_t frame_statements = 1024;

  [[nodiscard]] bool has_graphs() const {
    return to == RdfSyntax::jelly ? jelly.physical_type != jelly::PhysicalType::triples : to == RdfSyntax::nquads;
  }
};

// After a fault in an input, the output has the statements before it.
void convert(const ConvertOptions& options, Log& log, Stop& stop);

}  // namespace millrace
