#include "host/options/mapping_options.hpp"

#include <fmt/format.h>

namespace millrace {

void add_mapping_file_option(Command& command, MappingOptions& mapping) {
  command.group(mapping_heading)
      .value("--mapping", "FILE", "Make an event of each record, by this CONSTRUCT query",
             [&mapping](const std::string& option, const std::string& text) {
               if (text.empty() || text == "-") throw UsageError(option + " needs a file");
               mapping.path = text;
             });
}

void add_mapping_options(Command& command, MappingOptions& mapping) {
  using records::DateOrder;
  using records::DecimalMark;
  records::Options& own = mapping.records;
  OptionGroup group = command.group(mapping_heading);
  group.text("--time-field", "NAME", "The field, or the mapping's variable, with a record's time (default: time)",
             mapping.time_field);
  group.text("--time-zone", "ZONE", "Of times that state none, as +02:00 or Europe/Oslo (default: UTC)", own.time_zone);
  group.choice<DateOrder>("--date-order", "Of dates such as 01/02/2025, where the text does not show it",
                          own.date_order, {{"dmy", DateOrder::dmy}, {"mdy", DateOrder::mdy}, {"ymd", DateOrder::ymd}});
  group.choice<DecimalMark>("--decimal-mark", "Of numbers such as 1,234, where the text does not show it",
                            own.decimal_mark, {{"point", DecimalMark::point}, {"comma", DecimalMark::comma}});
  group.value("--separator", "CHARACTER|tab", "Between cells (default: whichever of , ; | and tab the header has)",
              [&own](const std::string& option, const std::string& text) {
                own.separator = text == "tab" || text == "\\t" ? "\t" : text;
                if (own.separator.size() != 1 || text.find_first_of("\"\r\n") != std::string::npos)
                  throw UsageError(fmt::format("{} takes one ASCII character or tab, not \"{}\"", option, text));
              });
  group.text("--columns", "NAME,...", "The columns of a table that has no header", own.columns);
  group.text("--encoding", "NAME", "Of cells that are not Unicode, such as windows-1252", own.encoding);
}

void check_needs_no_mapping(const MappingOptions& mapping) {
  if (mapping.is_given() || (mapping.time_field.empty() && mapping.records == records::Options())) return;
  throw UsageError("the options for CSV and JSON need --mapping", "docs/mappings.md shows how to write one");
}

}  // namespace millrace
