#include "host/node/query_file.hpp"

#include <fmt/format.h>

#include "host/instances/instantiate.hpp"
#include "host/query/parser.hpp"
#include "host/spin/spin.hpp"
#include "io/read/document_source.hpp"
#include "io/text/byte_source.hpp"
#include "io/text/iri.hpp"

namespace millrace {
namespace {

std::string text_or_file(const std::string& text, const std::string& path, const QueryOptions& options,
                         const Limits& limits) {
  return text.empty() && !options.is_confined ? read_text(path, limits.message_bytes, "--max-message") : text;
}

algebra::Query unread_query_of(const QueryOptions& options, const Limits& limits) {
  algebra::Query unread{.source = Document{options.path}.name(),
                        .text = text_or_file(options.text, options.path, options, limits),
                        .base = base_of(options)};
  return spin::is_spin(unread, limits) ? spin::as_text(unread, limits) : unread;
}

algebra::Query with_warnings_shown(algebra::Query query, Log& log) {
  for (const algebra::Warning& warning : query.warnings)
    log.warn(Error(place_of(query, warning.range), warning.message, warning.help));
  return query;
}

std::map<std::string, std::string> values_for(const algebra::Query& open, const QueryOptions& options) {
  std::map<std::string, std::string> values;
  for (const auto& [name, argument] : options.parameters) {
    if (find_parameter(open, name) != nullptr) {
      values[name] = argument.text;
      if (argument.is_taken) *argument.is_taken = true;
    } else if (!argument.is_taken) {
      throw UsageError(fmt::format("{} has no parameter ?{}", open.source, printable(name)), list_parameters(open));
    }
  }
  return values;
}

std::optional<InstanceTable> instances_for(const algebra::Query& open, const QueryOptions& options,
                                           const Limits& limits) {
  const QueryOptions::Argument& file = options.instances;
  if (file.text.empty()) return std::nullopt;
  InstanceTable table =
      parse_instance_table(text_or_file(options.instances_text, file.text, options, limits), file.text);
  if (!file.is_taken) return table;
  const auto is_known = [&](const InstanceTable::Cell& name) {
    return find_parameter(open, name.text.value()) != nullptr;
  };
  if (std::ranges::none_of(table.header, is_known)) return std::nullopt;
  *file.is_taken = true;
  return table;
}

}  // namespace

std::string base_of(const QueryOptions& options) {
  return resolve_iri(options.is_confined ? "file:///" : file_iri(options.path), options.base);
}

algebra::Query read_query(const QueryOptions& options, const Limits& limits, Log& log) {
  const algebra::Query unread = unread_query_of(options, limits);
  const auto read = [&](const algebra::Filling& filling) { return parse_query(unread, limits, filling); };
  algebra::Query query = read({.keeps_template = true});
  const std::map<std::string, std::string> values = values_for(query, options);
  if (const std::optional<InstanceTable> table = instances_for(query, options, limits)) {
    query = instantiate(query, *table, values, read);
  } else if (query.is_template) {
    query = read({.values = values});
  }
  return with_warnings_shown(std::move(query), log);
}

algebra::Query read_template(const QueryOptions& options, const Limits& limits, Log& log) {
  return with_warnings_shown(parse_query(unread_query_of(options, limits), limits, {.keeps_template = true}), log);
}

void share_arguments(QueryOptions& options) {
  for (auto& [name, argument] : options.parameters) argument.is_taken = std::make_shared<bool>(false);
  if (!options.instances.text.empty()) options.instances.is_taken = std::make_shared<bool>(false);
}

void check_shared_arguments(const QueryOptions& options) {
  for (const auto& [name, argument] : options.parameters) {
    if (argument.is_taken && !*argument.is_taken)
      throw UsageError(fmt::format("no query takes --param {}", printable(name)));
  }
  if (options.instances.is_taken && !*options.instances.is_taken)
    throw UsageError(fmt::format("no query takes a column of --instances {}", options.instances.text));
}

}  // namespace millrace
