// Who may ask what: tokens, and the checks that keep other sites' pages out of a browser's reach of the server.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/http/message.hpp"

namespace millrace::serve {

// The first is every caller's, and the last includes all the others.
enum class Right : std::uint8_t { none, read, post, instantiate, all };

struct Caller {
  std::vector<Right> rights{Right::all};
  std::string identity;  // Its name, or else a digest of its token. Empty where the server has none.

  [[nodiscard]] bool may(Right right) const;
};

struct AccessOptions {
  std::string tokens_path;
  std::vector<std::string> host_names;  // Beside localhost and the numeric ones.
};

// All of its checks throw a Refusal.
class Access {
 public:
  // Throws if the file is bad.
  explicit Access(const AccessOptions& options);

  void check_site(const http::Request& request) const;
  [[nodiscard]] Caller caller_of(const http::Request& request) const;

 private:
  void read_tokens(const std::string& path);

  std::map<std::string, Caller> callers_;
  std::vector<std::string> host_names_;
};

}  // namespace millrace::serve
