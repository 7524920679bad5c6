// The formatters behind make_formatter(), and the short spellings that several of them use.
#pragma once

#include "io/write/result_format.hpp"

namespace millrace {

// Without `as_events`, the triples alone: N-Triples and Turtle.
std::unique_ptr<ResultFormatter> make_nquads_formatter(bool as_events);
std::unique_ptr<ResultFormatter> make_trig_formatter(ResultLayout layout, bool as_events);
std::unique_ptr<ResultFormatter> make_jsonl_formatter(const ResultLayout& layout);
std::unique_ptr<ResultFormatter> make_table_formatter(ResultLayout layout);
std::unique_ptr<ResultFormatter> make_tsv_formatter(ResultLayout layout);
std::unique_ptr<ResultFormatter> make_csv_formatter(ResultLayout layout);

// The same term in Turtle: with a prefix where one fits, and a number or boolean bare where it reads back unchanged.
void append_abbreviated(std::string& out, std::string_view spelling, std::span<const ResultLayout::Prefix> prefixes);

// The datatype that Turtle gives to `lexical` written bare, as a spelling; empty if it cannot be.
std::string_view bare_datatype(std::string_view lexical);

// Plain text as a JSON string, with its quotes.
std::string json_string(std::string_view text);

}  // namespace millrace
