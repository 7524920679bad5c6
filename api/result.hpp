// From the text of an evaluation to its terms.
#pragma once

#include "api/include/millrace/millrace.hpp"

namespace millrace::v1 {

// `line` is exactly as io/write/json_formatter.cpp writes jsonl. The terms are views into it.
Result read_result(std::string line);

}  // namespace millrace::v1
