// `millrace kb check`: reads every byte of a snapshot, and says what it holds.
#pragma once

#include <string>

#include "host/node/log.hpp"

namespace millrace {

// Throws IoError at the first damage.
std::string check_snapshot(const std::string& path, Log& log);

}  // namespace millrace
