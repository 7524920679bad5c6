// A buffered N-Quads file for generated data. Terms are written as given, so they must need no escaping.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

namespace millrace::generate {

// An IRI in pieces, so that writing one allocates nothing.
struct Iri {
  std::string_view prefix;
  std::string_view name;
  std::optional<std::uint64_t> number;
};

// A literal of the XML Schema datatype with the local name `datatype`.
struct Typed {
  std::string_view text;
  std::string_view datatype;
};

class StatementFile {
 public:
  explicit StatementFile(std::filesystem::path path);

  // The graph of the statements that follow; none is the default graph.
  void set_graph(const std::optional<Iri>& graph);

  // Each term is an Iri, a Typed, or text that is already N-Quads.
  template <class Subject, class Object>
  void add(const Subject& subject, const Iri& predicate, const Object& object) {
    append(buffer_, subject);
    append(buffer_, predicate);
    append(buffer_, object);
    buffer_ += line_end_;
    if (buffer_.size() >= flush_bytes) flush();
  }

  // The file is complete only once this has returned.
  void close();

 private:
  static constexpr std::size_t flush_bytes = std::size_t{1} << 18U;

  // Each writes a term and a space.
  static void append(std::string& out, const Iri& iri);
  static void append(std::string& out, const Typed& literal);
  static void append(std::string& out, std::string_view text);
  void flush();
  void check() const;

  std::filesystem::path path_;
  std::ofstream file_;
  std::string buffer_;
  std::string line_end_ = ".\n";
};

}  // namespace millrace::generate
