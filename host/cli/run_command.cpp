#include <algorithm>

#include "host/cli/commands.hpp"
#include "host/cli/network_file.hpp"
#include "host/cli/process.hpp"
#include "host/node/operator.hpp"
#include "host/node/query_file.hpp"
#include "host/node/run.hpp"
#include "host/options/run_options.hpp"

namespace millrace {
namespace {

std::size_t count_endpoints(const RunArguments::NamedPlaces& places) {
  return std::ranges::count_if(places, [](const auto& place) { return is_endpoint(place.second); });
}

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
    check();
    RunOptions options = given_.process_options();
    for (const auto& [iri, source] : given_.streams) options.streams.push_back(stream_for(iri, source));
    for (const auto& [iri, sink] : given_.outputs) options.outputs.push_back(output_for(iri, sink));
    Stop& stop = stop_on_signals();
    if (paths_.size() > 1) share_arguments(given_.defaults.own.query);
    for (const std::string& path : paths_) {
      Operator& own = options.operators.emplace_back(Operator{given_.defaults.own});
      own.options.query.path = path;
      own.query = read_operator_query(own.options, options.resources.limits, log);
      complete(own);
    }
    check_shared_arguments(given_.defaults.own.query);
    given_.give_mappings(options);
    run_operators(std::move(options), log, stop);
  }

 private:
  void check() const {
    if (std::ranges::any_of(paths_, is_network_file))
      throw UsageError("`run` takes queries", "`millrace node` runs a network");
    const std::size_t endpoints = count_endpoints(given_.streams);
    const Defaults& defaults = given_.defaults;
    if (defaults.input.sort && endpoints > 0 && endpoints == given_.streams.size())
      throw UsageError("--sort needs a stream that ends: a file or a pipe", "--lateness orders a live stream");
    if (defaults.input.producers > 0 && endpoints == 0) throw UsageError("--producers needs an endpoint for --stream");
    if (defaults.output.wait_for > 0 && count_endpoints(given_.outputs) == 0)
      throw UsageError("--wait-for needs an endpoint for --out");
    if (std::ranges::count(paths_, "-") > 1) throw UsageError("standard input can be read only once");
  }

  // Among several files, one whose extension has a meaning keeps it.
  [[nodiscard]] StreamOptions stream_for(const std::string& iri, const std::string& source) const {
    StreamOptions stream = given_.defaults.input;
    stream.iri = iri;
    stream.read_from(source);
    if (!is_endpoint(source) && given_.streams.size() > 1 && syntax_for_extension(extension_of(source)))
      stream.syntax.reset();
    return stream;
  }

  [[nodiscard]] OutputOptions output_for(const std::string& iri, const std::string& sink) const {
    OutputOptions output = given_.defaults.output;
    output.iri = iri;
    output.write_to(sink);
    const bool is_one_of_several = given_.outputs.size() > 1 || (paths_.size() > 1 && !iri.empty());
    if (is_one_of_several && !is_endpoint(sink) && format_for_extension(extension_of(sink))) output.format.reset();
    return output;
  }

  std::vector<std::string> paths_;
  RunArguments given_;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace millrace
