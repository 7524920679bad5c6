// Errors as text, so that a test pins a message and its place in one comparison.
#pragma once

#include <string>

#include "kernels/error.hpp"

namespace millrace::test {

// "PLACE: message", and " [help]" if there is any; "no error" if `action` throws none. Other kinds pass through.
template <class Kind = SyntaxError, class Action>
std::string failure_of(const Action& action) {
  try {
    action();
  } catch (const Kind& error) {
    return to_string(error.place()) + ": " + error.what() + (error.help().empty() ? "" : " [" + error.help() + "]");
  }
  return "no error";
}

}  // namespace millrace::test
