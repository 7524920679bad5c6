#include "io/http/message.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/beast/http/status.hpp>
#include <charconv>

#include "io/text/unicode.hpp"

namespace millrace::http {
namespace {

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

// RFC 9110, section 12.5.1: the most specific range that matches decides.
double quality_of(std::string_view offer, std::string_view accept) {
  int best_fit = 0;
  double quality = 0;
  while (!accept.empty()) {
    std::string_view parameters = take_until(accept, ',');
    const std::string range = ascii_lowered(trimmed(take_until(parameters, ';')));
    const bool is_of_kind = range.ends_with("/*") && offer.starts_with(range.substr(0, range.size() - 1));
    const int fit = range == offer ? 3 : is_of_kind ? 2 : range == "*/*" ? 1 : 0;
    if (fit <= best_fit) continue;
    best_fit = fit;
    quality = 1;
    while (!parameters.empty()) {
      const std::string_view parameter = trimmed(take_until(parameters, ';'));
      if (parameter.starts_with("q="))
        std::from_chars(parameter.data() + 2, parameter.data() + parameter.size(), quality);
    }
  }
  return quality;
}

}  // namespace

std::string_view Request::header(std::string_view name) const {
  const auto found = std::ranges::find(headers, name, &Fields::value_type::first);
  return found == headers.end() ? std::string_view() : found->second;
}

std::string Request::content_type() const {
  std::string_view type = header("content-type");
  return ascii_lowered(trimmed(take_until(type, ';')));
}

std::string_view reason_of(unsigned status) {
  const auto reason = boost::beast::http::obsolete_reason(boost::beast::http::int_to_status(status));
  return {reason.data(), reason.size()};
}

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      plain += text[at];
      continue;
    }
    if (at + 2 >= text.size() || hex_value(text[at + 1]) < 0 || hex_value(text[at + 2]) < 0)
      throw Refusal(400, "a % is not followed by two hexadecimal digits", "write % itself as %25");
    plain += static_cast<char>((hex_value(text[at + 1]) * 16) + hex_value(text[at + 2]));
    at += 2;
  }
  if (find_invalid_utf8(plain) != std::string_view::npos) throw Refusal(400, "percent-encoded text is not UTF-8");
  return plain;
}

Fields form_fields(std::string_view text) {
  const auto decoded = [](std::string_view part) {
    std::string spaced(part);
    std::ranges::replace(spaced, '+', ' ');
    return percent_decoded(spaced);
  };
  constexpr std::size_t most_fields = 1000;
  Fields fields;
  while (!text.empty()) {
    std::string_view value = take_until(text, '&');
    if (value.empty()) continue;
    if (fields.size() == most_fields) throw Refusal(413, fmt::format("there are more than {} fields", most_fields));
    const std::string_view name = take_until(value, '=');
    fields.emplace_back(decoded(name), decoded(value));
  }
  return fields;
}

std::optional<std::size_t> best_offer(std::string_view accept, std::span<const std::string_view> offers) {
  if (trimmed(accept).empty()) return 0;
  const auto best = std::ranges::max_element(offers, {}, [&](std::string_view own) { return quality_of(own, accept); });
  return quality_of(*best, accept) > 0 ? std::optional<std::size_t>(best - offers.begin()) : std::nullopt;
}

}  // namespace millrace::http
