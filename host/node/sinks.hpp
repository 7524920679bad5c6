// The sinks of a run, each with the outlet that feeds it.
#pragma once

#include <deque>

#include "host/node/connections.hpp"
#include "host/node/sink_format.hpp"
#include "host/node/stream_operator.hpp"
#include "host/node/wiring.hpp"

namespace millrace {

// Its steps go in the order in which they stand here.
class Sinks {
 public:
  // Settles each sink's format in `wiring`, and may rename queries: see fit_format().
  Sinks(Wiring& wiring, std::vector<Operator>& operators);

  void listen(Connections& connections, State* state);

  // Returns the targets of each query. With state, it checks that the files are those of the checkpoint.
  std::vector<std::vector<Target>> make_outlets(bool heartbeats, State* state, Budget& held, Log& log);

  // Only now is a file changed.
  void open();

  [[nodiscard]] std::deque<Outlet>& outlets() { return outlets_; }

 private:
  const Wiring& wiring_;
  std::vector<SinkFormat> formats_;
  std::vector<std::unique_ptr<ResultSink>> sinks_;  // Until they have their outlets.
  std::deque<Outlet> outlets_;
};

}  // namespace millrace
