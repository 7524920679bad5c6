#include "host/functions/geometry.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "io/text/unicode.hpp"

namespace millrace::functions {
namespace {

constexpr double degree = std::numbers::pi / 180;
constexpr double earth_radius_metres = 6'371'008.8;  // The mean radius of WGS 84.
constexpr std::size_t points_remembered = 1024;
constexpr std::size_t longest_remembered = 256;

// In radians.
struct Point {
  double longitude = 0;
  double latitude = 0;
  double cos_latitude = 1;
};

void skip_spaces(ByteCursor& text) {
  while (text.accept(' ') || text.accept('\t') || text.accept('\n') || text.accept('\r')) {
  }
}

bool take_word(ByteCursor& text, const char* word) {
  skip_spaces(text);
  return text.accept(word);
}

bool take_angle(ByteCursor& text, double& radians) {
  skip_spaces(text);
  const char* const begin = text.at;
  text.at = std::find_if(begin, text.end, [](char byte) { return byte <= ' ' || byte == ')'; });
  double degrees = 0;
  if (!parse_floating({begin, text.at}, false, degrees)) return false;
  radians = degrees * degree;
  return std::isfinite(radians);
}

std::optional<Point> parse_point(std::string_view written) {
  const std::string wkt = ascii_lowered(written);
  ByteCursor text{wkt.data(), wkt.data() + wkt.size()};
  const bool latitude_first = take_word(text, "<http://www.opengis.net/def/crs/epsg/0/4326>");
  if (!latitude_first) take_word(text, "<http://www.opengis.net/def/crs/ogc/1.3/crs84>");
  Point point;
  if (!take_word(text, "point") || !take_word(text, "(") || !take_angle(text, point.longitude) ||
      !take_angle(text, point.latitude) || !take_word(text, ")")) {
    return std::nullopt;
  }
  if (latitude_first) std::swap(point.longitude, point.latitude);
  point.cos_latitude = std::cos(point.latitude);
  skip_spaces(text);
  return text.done() && std::abs(point.latitude) <= 90 * degree ? std::optional(point) : std::nullopt;
}

// A join pairs each point with many others, so the latest are remembered.
std::optional<Point> point_of(const Call& call, std::size_t argument) {
  const Value& literal = call.arguments[argument];
  if (literal.kind != ValueKind::string && literal.kind != ValueKind::other_literal) return std::nullopt;
  if (literal.term == unbound) return parse_point(call.text(argument));

  struct Parsed {
    std::string spelling;
    std::optional<Point> point;
  };
  thread_local std::vector<Parsed> remembered(points_remembered);
  const Spelling spelling = call.terms[literal.term];
  Parsed& place = remembered[spelling.hash % points_remembered];
  if (place.spelling == spelling.text()) return place.point;
  if (literal.kind != ValueKind::string &&
      !spelling.text().ends_with("<http://www.opengis.net/ont/geosparql#wktLiteral>")) {
    return std::nullopt;
  }
  const std::optional<Point> point = parse_point(call.text(argument));
  if (spelling.size <= longest_remembered) place = {std::string(spelling.text()), point};
  return point;
}

// Vocabularies of units are many, so only the last part of the IRI counts.
std::optional<double> units_per_radian(std::string_view iri) {
  constexpr auto units = std::to_array<std::pair<std::string_view, double>>({
      {"metre", earth_radius_metres},
      {"meter", earth_radius_metres},
      {"kilometre", earth_radius_metres / 1000},
      {"kilometer", earth_radius_metres / 1000},
      {"mile", earth_radius_metres / 1609.344},
      {"degree", 1 / degree},
      {"radian", 1},
  });
  const auto last_part =
      std::ranges::find_if(iri | std::views::reverse, [](char byte) { return byte == '#' || byte == '/'; });
  for (const auto& [name, factor] : units) {
    if (std::string_view(last_part.base(), iri.end()) == name) return factor;
  }
  return std::nullopt;
}

double haversine(double angle) { return std::pow(std::sin(angle / 2), 2); }

}  // namespace

HostResult distance(const Call& call) {
  const std::optional<Point> a = point_of(call, 0);
  const std::optional<Point> b = point_of(call, 1);
  const auto unit = call.arguments[2].kind == ValueKind::iri ? units_per_radian(call.escaped(2)) : std::nullopt;
  if (!a || !b || !unit) return Value{};
  const double share = haversine(a->latitude - b->latitude) +
                       (a->cos_latitude * b->cos_latitude * haversine(a->longitude - b->longitude));
  const double length = 2 * std::asin(std::sqrt(std::clamp(share, 0.0, 1.0))) * *unit;
  if (call.arguments.size() == 3) return Value::of(length, ValueKind::double_float);
  return call.arguments[3].is_numeric() ? Value::of(length <= call.arguments[3].floating(false)) : Value{};
}

}  // namespace millrace::functions
