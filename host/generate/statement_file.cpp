#include "host/generate/statement_file.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#include "kernels/error.hpp"

namespace millrace::generate {

StatementFile::StatementFile(std::filesystem::path path) : path_(std::move(path)), file_(path_, std::ios::binary) {
  check();
}

void StatementFile::set_graph(const std::optional<Iri>& graph) {
  line_end_.clear();
  if (graph) append(line_end_, *graph);
  line_end_ += ".\n";
}

void StatementFile::close() {
  flush();
  file_.close();
  check();
}

void StatementFile::append(std::string& out, const Iri& iri) {
  out.append("<").append(iri.prefix).append(iri.name);
  if (iri.number) out += std::to_string(*iri.number);
  out += "> ";
}

void StatementFile::append(std::string& out, const Typed& literal) {
  out.append("\"").append(literal.text).append("\"^^<http://www.w3.org/2001/XMLSchema#");
  out.append(literal.datatype).append("> ");
}

void StatementFile::append(std::string& out, std::string_view text) { out.append(text).push_back(' '); }

void StatementFile::flush() {
  file_.write(buffer_.data(), static_cast<std::streamsize>(buffer_.size()));
  check();
  buffer_.clear();
}

void StatementFile::check() const {
  if (file_) return;
  const std::string reason = std::generic_category().message(errno);
  throw IoError("cannot write " + path_.string() + ": " + reason);
}

}  // namespace millrace::generate
