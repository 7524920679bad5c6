// The values of options. Each function throws a UsageError that names `option`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "io/timestamp.hpp"

namespace millrace {

std::uint64_t count_value(std::string_view option, std::string_view text, std::uint64_t least, std::uint64_t most);

// "512", "64K", "1.5GiB": units are powers of 1,024.
std::uint64_t size_value(std::string_view option, std::string_view text, std::uint64_t most);

double positive_value(std::string_view option, std::string_view text);
Duration duration_value(std::string_view option, std::string_view text);
Timestamp time_value(std::string_view option, std::string_view text);

// IRI=PLACE, or PLACE alone, which leaves the IRI empty. Either may hold "=" itself.
std::pair<std::string, std::string> named_place(const std::string& text);

}  // namespace millrace
