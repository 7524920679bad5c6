#include <algorithm>

#include "host/cli/commands.hpp"
#include "host/cli/network_file.hpp"
#include "host/cli/process.hpp"
#include "host/node/run.hpp"
#include "host/options/run_assembly.hpp"

namespace millrace {
namespace {

class RunCommand final : public Command {
 public:
  RunCommand()
      : Command("run", "Run continuous queries over streams",
                "Examples:\n"
                "  millrace run query.rq --kb kb.ttl --stream posts.trig\n"
                "  millrace run query.rq --kb kb.nt.gz --stream tcp://127.0.0.1:5555 --out tcp://127.0.0.1:5556\n"
                "  millrace run query.rq --stream readings.csv --mapping readings.rq --time-field taken\n"
                "  millrace run query.rq --stream link://127.0.0.1:5555 --out alerts.nq --state state\n"
                "  millrace run clean.rq alerts.rq --stream :north=north.nq --stream :south=- --out :clean=clean.nq") {
    argument("QUERY", "Files with one query each; a stream that one registers feeds the others", paths_);
    given_.declare(*this, "IRI");
  }

  void run(Log& log) override {
    if (std::ranges::any_of(paths_, is_network_file))
      throw UsageError("`run` takes queries", "`millrace node` runs a network");
    Stop& stop = stop_on_signals();
    std::vector<QuerySource> queries;
    queries.reserve(paths_.size());
    for (const std::string& path : paths_) queries.push_back({path});
    run_operators(assemble_run(given_, read_operators(given_, queries, log)), log, stop);
  }

 private:
  std::vector<std::string> paths_;
  RunArguments given_;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace millrace
