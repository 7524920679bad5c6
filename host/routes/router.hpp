// Finds each request's route, checks who is asking, and turns whatever fails into a reply.
#pragma once

#include "host/routes/call.hpp"

namespace millrace::serve {

class Router final : public http::Handler {
 public:
  Router(Site& site, const Access& access, Log& log);

  void admit(const http::Request& head) override;
  Response answer(http::Request& request) override;
  Response explain_failure() override;

 private:
  struct Match {
    const Route* route = nullptr;
    Caller caller;
    std::vector<std::string> names;
  };

  [[nodiscard]] Match match(const http::Request& request) const;
  [[nodiscard]] const Route* route_to_stream(const http::Request& request, Match& match) const;
  Response finish(Response response);

  Site& site_;
  const Access& access_;
  Log& log_;
  std::vector<Route> routes_;
};

}  // namespace millrace::serve
