// The lexical forms that JSON-LD gives to numbers, and to the values of @json.
#pragma once

#include <optional>
#include <string>

#include "io/jsonld/json.hpp"

namespace millrace::jsonld {

// Nothing if the number has a fraction, or is 1e21 or more. One that is written in digits alone keeps them all.
std::optional<std::string> integer_form(const Json& number);

// As in 1.5E0, with at most 16 digits (JSON-LD 1.1 Processing Algorithms, section 8.6).
std::string double_form(const Json& number);

// RFC 8785.
void append_canonical(std::string& out, const Json& value);

}  // namespace millrace::jsonld
