// IRIs as plain text, without angle brackets.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace millrace {

// Whether it starts with a scheme and a colon.
bool is_absolute_iri(std::string_view iri);

// Whether it is absolute, and N-Triples can write it.
bool is_valid_iri(std::string_view iri);

// RFC 3986, section 5.2, except that an absolute reference is left as it is: RDF compares IRIs as strings, so
// removing its dot segments would name something else. An empty base leaves every reference as it is.
std::string resolve_iri(std::string_view base, std::string_view reference);

// Every byte but ASCII letters, digits and `plain_marks` becomes %XX.
std::string percent_encoded(std::string_view text, std::string_view plain_marks = "-._~");

// The `file:` IRI of a path, which may be relative to the working directory.
std::string file_iri(const std::string& path);

// The path that a `file:` IRI names on this machine; nothing for another scheme or another host.
std::optional<std::string> file_path_of(std::string_view iri);

}  // namespace millrace
