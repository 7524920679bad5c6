#include "host/mapping/origin.hpp"

#include <fmt/format.h>

#include <charconv>

#include "io/text/vocabulary.hpp"

namespace millrace {
namespace {

std::optional<std::string_view> level_of(std::string_view topic, std::size_t level) {
  for (; level > 0; --level) {
    const std::size_t slash = topic.find('/');
    if (slash == std::string_view::npos) return std::nullopt;
    topic.remove_prefix(slash + 1);
  }
  return topic.substr(0, topic.find('/'));
}

}  // namespace

std::optional<OriginVariable> OriginVariable::named(std::string_view name) {
  constexpr std::string_view level_start = "MQTT_TOPIC_";
  if (name == "ROWNUM") return OriginVariable{Kind::record_number};
  if (name == "MQTT_TOPIC") return OriginVariable{Kind::topic};
  if (!name.starts_with(level_start)) return std::nullopt;
  name.remove_prefix(level_start.size());
  std::size_t level = 0;
  const auto [end, failure] = std::from_chars(name.begin(), name.end(), level);
  if (failure != std::errc() || end != name.end()) return std::nullopt;
  return OriginVariable{Kind::topic_level, level};
}

TermId OriginVariable::value_for(const records::Record& record, records::RecordReader& reader) const {
  if (kind == Kind::record_number) return reader.literal(std::to_string(record.number), vocabulary::xsd_integer);
  const std::optional<std::string_view> text = kind == Kind::topic ? record.topic : level_of(record.topic, level);
  const bool is_there = text && !record.topic.empty();
  if (!is_there && !field.is_required) return unbound;
  try {
    if (is_there) return reader.term_for(*text, field, {});
  } catch (const SyntaxError& error) {
    throw SyntaxError(record.place_of(record.text), error.what(), error.help());
  }
  throw SyntaxError(record.place_of(record.text),
                    fmt::format("the mapping reads ?{}, and {}", field.name,
                                record.topic.empty() ? "this record did not come by MQTT" : "there is no such level"),
                    "levels count from 0, and COALESCE( ) can give a default");
}

}  // namespace millrace
