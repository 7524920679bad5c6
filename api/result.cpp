#include "api/result.hpp"

#include <algorithm>

#include "io/text/spelling.hpp"
#include "io/timestamp.hpp"

namespace millrace::v1 {
namespace {

// Knowing the one form that the text has saves a JSON parser's tree, and a copy of each term.
class ResultReader {
 public:
  explicit ResultReader(std::string& line) : line_(line) {}

  Result read() {
    expect(R"({"time":)");
    result_.time = parse_timestamp(string(), Duration(1)).time;
    expect(R"(,"query":)");
    result_.query = string();
    if (accept(R"(,"head":{},)")) {
      read_answer();
    } else {
      read_table();
    }
    return std::move(result_);
  }

 private:
  // A heartbeat has none.
  void read_answer() {
    result_.is_answer = true;
    result_.columns = {"boolean"};
    if (!accept(R"("boolean":)")) return;
    result_.rows = 1;
    result_.cells = {
        {Term::Kind::literal, accept("true") ? "true" : "false", "http://www.w3.org/2001/XMLSchema#boolean", {}}};
  }

  void read_table() {
    expect(R"(,"head":{"vars":[)");
    for (; !accept("]"); accept(",")) result_.columns.emplace_back(string());
    expect(R"(},"results":{"bindings":[)");
    for (; accept("{"); accept(",")) read_row();
  }

  // Bindings are in the order of the columns.
  void read_row() {
    const std::size_t end = ++result_.rows * result_.columns.size();
    auto column = result_.columns.begin();
    for (; !accept("}"); accept(",")) {
      const std::string_view name = string();
      for (; column != result_.columns.end() && *column != name; ++column) result_.cells.emplace_back();
      if (column++ == result_.columns.end()) fail();
      result_.cells.push_back(term());
    }
    result_.cells.resize(end);
  }

  Term term() {
    Term found;
    expect(R"(:{"type":)");
    if (accept(R"("uri")")) found.kind = Term::Kind::iri;
    if (accept(R"("literal")")) found.kind = Term::Kind::literal;
    if (accept(R"("bnode")")) found.kind = Term::Kind::blank_node;
    expect(R"(,"value":)");
    found.value = string();
    if (accept(R"(,"datatype":)")) found.datatype = string();
    if (accept(R"(,"xml:lang":)")) found.language = string();
    expect("}");
    return found;
  }

  // Escapes are undone in place, which only shortens it.
  std::string_view string() {
    expect("\"");
    const std::string_view line = line_;
    const std::size_t begin = at_;
    std::string_view text = line.substr(begin, line.find('"', begin) - begin);
    at_ += text.size() + 1;
    if (text.find('\\') == std::string_view::npos) return text;
    for (at_ = begin; line.at(at_) != '"';) at_ += line[at_] == '\\' ? 2 : 1;
    const std::string plain = unescape(line.substr(begin, at_++ - begin));
    std::ranges::copy(plain, line_.data() + begin);
    return line.substr(begin, plain.size());
  }

  bool accept(std::string_view text) {
    if (!std::string_view(line_).substr(at_).starts_with(text)) return false;
    at_ += text.size();
    return true;
  }

  void expect(std::string_view text) {
    if (!accept(text)) fail();
  }

  [[noreturn]] static void fail() { throw std::logic_error("Millrace cannot read its own results"); }

  std::string& line_;
  std::size_t at_ = 0;
  Result result_;
};

}  // namespace

Result read_result(std::string line) {
  const auto storage = std::make_shared<std::string>(std::move(line));
  Result result = ResultReader(*storage).read();
  result.storage = storage;
  return result;
}

const Term& Result::at(std::size_t row, std::string_view column) const {
  const auto found = std::ranges::find(columns, column);
  if (found == columns.end()) throw std::out_of_range("the result has no column " + std::string(column));
  if (row >= rows) throw std::out_of_range("the result has no row " + std::to_string(row));
  return cells[row * columns.size() + (found - columns.begin())];
}

}  // namespace millrace::v1
