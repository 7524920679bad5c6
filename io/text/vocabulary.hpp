// The IRIs that syntax or semantics give a meaning to, in their canonical spelling: with angle brackets.
#pragma once

#include <string_view>

namespace millrace::vocabulary {

inline constexpr std::string_view rdf_type = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>";
inline constexpr std::string_view rdf_first = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#first>";
inline constexpr std::string_view rdf_rest = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#rest>";
inline constexpr std::string_view rdf_nil = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#nil>";
inline constexpr std::string_view rdf_lang_string = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#langString>";

inline constexpr std::string_view xsd_string = "<http://www.w3.org/2001/XMLSchema#string>";
inline constexpr std::string_view xsd_boolean = "<http://www.w3.org/2001/XMLSchema#boolean>";
inline constexpr std::string_view xsd_integer = "<http://www.w3.org/2001/XMLSchema#integer>";
inline constexpr std::string_view xsd_decimal = "<http://www.w3.org/2001/XMLSchema#decimal>";
inline constexpr std::string_view xsd_double = "<http://www.w3.org/2001/XMLSchema#double>";
inline constexpr std::string_view xsd_date_time = "<http://www.w3.org/2001/XMLSchema#dateTime>";

inline constexpr std::string_view prov_generated_at_time = "<http://www.w3.org/ns/prov#generatedAtTime>";
inline constexpr std::string_view prov_at_time = "<http://www.w3.org/ns/prov#atTime>";

// What rdflib calls the default graph when it writes a dataset.
inline constexpr std::string_view rdflib_default_graph = "<urn:x-rdflib:default>";

}  // namespace millrace::vocabulary
