// The options of `serve` and `node` for HTTP.
#pragma once

#include "host/options/command.hpp"
#include "host/routes/serve.hpp"

namespace millrace {

struct HttpArguments {
  serve::HttpOptions options;
  bool has_address = false;

  void declare(Command& command, const std::string& help);

  // Throws UsageError if they do not fit together.
  void check(bool needs_address) const;
};

}  // namespace millrace
