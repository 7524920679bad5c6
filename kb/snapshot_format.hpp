// A snapshot's structures and their bytes, as docs/knowledge-base.md gives them.
//
// Stored files must open for ever, so a change to any of these bytes is a new version, beside this one.
#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "kb/triple_kinds.hpp"

namespace millrace::snapshot {

// No text starts with its first byte, and a transfer that changes line ends spoils it.
inline constexpr std::string_view signature = "\x89MKB\r\n\x1A\n";
inline constexpr std::uint32_t version = 1;
inline constexpr std::size_t header_bytes = 36;

struct Header {
  std::uint32_t version = snapshot::version;
  std::uint32_t directory_checksum = 0;
  std::uint64_t directory_offset = 0;
  std::uint64_t file_bytes = 0;
};

struct BlockPlace {
  std::uint64_t offset = 0;
  std::uint32_t stored_bytes = 0;
  std::uint32_t unpacked_bytes = 0;
  std::uint32_t checksum = 0;  // Of the stored bytes.
};

struct Part {
  TripleKind kind;
  std::vector<BlockPlace> blocks;

  // Its blocks then have no rows, and their terms are the names.
  [[nodiscard]] bool lists_graphs() const { return kind.predicate.empty(); }
};

enum class Graphs : std::uint8_t { none_in_syntax, held, left_out };

// What one of the source files has become. Its blank nodes are its own.
struct Document {
  std::string name;
  Graphs graphs = Graphs::none_in_syntax;
  TripleKinds held;  // It has all of the file's triples of these kinds.
  std::vector<Part> parts;
};

// Statements of one predicate, with terms of their own, so that it can be checked and read alone.
struct Block {
  using Column = std::vector<std::uint16_t>;  // Terms by their numbers, from 1.

  std::vector<std::string_view> terms;
  Column subjects;
  Column objects;
  Column graphs;  // 0 is the default graph.
};

// Says what is wrong with the bytes. Each decode function may throw it.
struct Damage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Whether a file that starts so is a snapshot, even if its signature is cut short or has a wrong byte.
bool starts_as_snapshot(std::string_view start);

std::uint32_t checksum_of(std::string_view bytes);

std::string encode_header(const Header& header);
Header decode_header(std::string_view file);

std::string encode_directory(const std::vector<Document>& documents);
std::vector<Document> decode_directory(std::string_view bytes);

// Both are about a block's unpacked bytes, into which the decoded terms point.
std::string encode_block(const Block& block);
Block decode_block(std::string_view bytes);

}  // namespace millrace::snapshot
