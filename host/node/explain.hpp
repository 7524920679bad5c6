// What a query would do: its algebra, its plan, its part of the KB, and where it would run.
#pragma once

#include <functional>
#include <string>

#include "host/node/log.hpp"
#include "host/node/options.hpp"
#include "host/node/stop.hpp"

namespace millrace {

// The algebra is shown first, even of a query that is then refused.
void explain_query(const QueryOptions& options, const Resources& resources,
                   const std::function<void(const std::string&)>& show, Log& log, Stop& stop);

}  // namespace millrace
