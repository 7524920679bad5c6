// Numbers as spreadsheets write them: with a decimal point or comma, with groups of digits, or with an exponent.
#pragma once

#include <string>
#include <string_view>

#include "io/records/record.hpp"

namespace millrace::records {

// Appends it as XML Schema spells that kind, or returns false. Throws SyntaxError, with no place, if it is a number
// that the habits leave open or contradict.
bool respell_number(std::string_view text, Field::Kind kind, const Habits& habits, std::string& out);

// Unknown unless it is a number that can be read in only one way, and has a point or a comma.
DecimalMark mark_shown_by(std::string_view text);

}  // namespace millrace::records
