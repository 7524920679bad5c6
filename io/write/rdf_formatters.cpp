// N-Quads and TriG: each evaluation is an event, its timestamp first, so the output is a valid input stream.
#include <fmt/format.h>

#include <algorithm>

#include "io/text/vocabulary.hpp"
#include "io/write/formatters.hpp"

namespace millrace {
namespace {

std::string time_literal(Timestamp time) {
  return fmt::format("\"{}\"^^{}", format_timestamp(time), vocabulary::xsd_date_time);
}

class NQuadsFormatter final : public ResultFormatter {
 public:
  explicit NQuadsFormatter(bool as_events) : as_events_(as_events) {}

  void append(const Result& result, std::string& out) const override {
    std::string line_end = ".\n";
    if (as_events_) {
      out += fmt::format("{} {} {} .\n", result.graph, vocabulary::prov_generated_at_time, time_literal(result.time));
      line_end = fmt::format("{} .\n", result.graph);
    }
    std::size_t size = result.rows * line_end.size();
    for (const std::string_view term : result.cells) size += term.size() + 1;
    out.resize(out.size() + size);
    char* at = out.data() + out.size() - size;
    for (std::size_t row = 0; row < result.rows; ++row) {
      for (const std::string_view term : result.cells.subspan(row * 3, 3)) {
        at = std::ranges::copy(term, at).out;
        *at++ = ' ';
      }
      at = std::ranges::copy(line_end, at).out;
    }
  }

 private:
  bool as_events_;
};

class TrigFormatter final : public ResultFormatter {
 public:
  TrigFormatter(ResultLayout layout, bool as_events) : prefixes_(std::move(layout.prefixes)), as_events_(as_events) {}

  [[nodiscard]] std::string header() const override {
    std::string text;
    for (const ResultLayout::Prefix& prefix : prefixes_)
      text += fmt::format("@prefix {}: <{}> .\n", prefix.name, prefix.iri);
    return text;
  }

  void append(const Result& result, std::string& out) const override {
    const auto put = [&](std::string_view before, std::string_view term) {
      out += before;
      append_abbreviated(out, term, prefixes_);
    };
    if (as_events_) {
      put("", result.graph);
      put(" ", vocabulary::prov_generated_at_time);
      put(" ", time_literal(result.time));
      put(" .\n", result.graph);
      out += " {\n";
    }
    const std::string_view indent = as_events_ ? "  " : "";
    for (std::size_t row = 0; row < result.rows; ++row) {
      const auto triple = result.cells.subspan(row * 3, 3);
      const bool same_subject = row > 0 && result.cells[(row - 1) * 3] == triple[0];
      if (row > 0) out += same_subject ? " ;\n" : " .\n";
      out += indent;
      if (!same_subject) put("", triple[0]);
      out += same_subject ? "  " : " ";
      if (triple[1] == vocabulary::rdf_type) {
        out += 'a';
      } else {
        put("", triple[1]);
      }
      put(" ", triple[2]);
    }
    out += as_events_ ? " .\n}\n" : " .\n";
  }

 private:
  std::vector<ResultLayout::Prefix> prefixes_;
  bool as_events_;
};

}  // namespace

std::unique_ptr<ResultFormatter> make_nquads_formatter(bool as_events) {
  return std::make_unique<NQuadsFormatter>(as_events);
}

std::unique_ptr<ResultFormatter> make_trig_formatter(ResultLayout layout, bool as_events) {
  return std::make_unique<TrigFormatter>(std::move(layout), as_events);
}

}  // namespace millrace
