// The field numbers of Jelly-RDF 1.1 (rdf.proto).
#pragma once

#include <cstdint>

namespace millrace::jelly {

inline constexpr std::uint32_t newest_version = 2;  // Jelly 1.1.
inline constexpr std::uint32_t frame_row_field = 1;

enum class RowField : std::uint8_t {
  options = 1,
  triple = 2,
  quad = 3,
  graph_start = 4,
  graph_end = 5,
  namespace_declaration = 6,
  name = 9,
  prefix = 10,
  datatype = 11,
};

enum class OptionField : std::uint8_t {
  physical_type = 2,
  name_table_size = 9,
  prefix_table_size = 10,
  datatype_table_size = 11,
  version = 15,
};

enum class PhysicalType : std::uint8_t { unspecified, triples, quads, graphs };

// A statement has four fields for each position, from 1 on. For a graph, the third is the default graph.
inline constexpr std::uint32_t fields_of_a_position = 4;
enum class TermField : std::uint8_t { iri = 0, blank_node = 1, literal = 2, default_graph = 2, triple = 3 };

}  // namespace millrace::jelly
