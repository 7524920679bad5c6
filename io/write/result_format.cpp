#include "io/write/result_format.hpp"

#include "io/write/formatters.hpp"

namespace millrace {

std::optional<ResultFormat> format_for_extension(std::string_view extension) {
  if (extension == "nq" || extension == "nquads") return ResultFormat::nquads;
  if (extension == "trig") return ResultFormat::trig;
  if (extension == "nt") return ResultFormat::ntriples;
  if (extension == "ttl") return ResultFormat::turtle;
  if (extension == "jsonl" || extension == "ndjson") return ResultFormat::jsonl;
  if (extension == "tsv") return ResultFormat::tsv;
  if (extension == "csv") return ResultFormat::csv;
  return std::nullopt;
}

std::unique_ptr<ResultFormatter> make_formatter(ResultFormat format, ResultLayout layout) {
  switch (format) {
    case ResultFormat::nquads:
    case ResultFormat::ntriples: return make_nquads_formatter(format == ResultFormat::nquads);
    case ResultFormat::trig:
    case ResultFormat::turtle: return make_trig_formatter(std::move(layout), format == ResultFormat::trig);
    case ResultFormat::jsonl: return make_jsonl_formatter(layout);
    case ResultFormat::table: return make_table_formatter(std::move(layout));
    case ResultFormat::tsv: return make_tsv_formatter(std::move(layout));
    case ResultFormat::csv: break;
  }
  return make_csv_formatter(std::move(layout));
}

}  // namespace millrace
