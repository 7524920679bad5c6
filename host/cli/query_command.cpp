#include <unistd.h>

#include "host/cli/commands.hpp"
#include "host/node/plain_query.hpp"
#include "host/options/common_options.hpp"
#include "io/transport/endpoint.hpp"

namespace millrace {
namespace {

class QueryCommand final : public Command {
 public:
  QueryCommand()
      : Command("query", "Run a plain SPARQL query over a knowledge base",
                "Examples:\n"
                "  millrace query artists.rq --kb music.ttl\n"
                "  millrace query sources.rq --graph http://example.org/g=g.nt.gz --out sources.csv") {
    argument("QUERY", "A file with a SPARQL 1.1 query, or -", options_.query.path);
    add_query_options(*this, options_.query);
    add_service_options(*this, options_.query.services);
    OptionGroup output = group("Output");
    output.text("--out", "FILE", "Write here (default: standard output)", options_.out);
    output.choice<ResultFormat>(
        "--format", "Default: by extension; else trig or table on a terminal, nquads or json off it", options_.format,
        {{"nquads", ResultFormat::nquads},
         {"trig", ResultFormat::trig},
         {"ntriples", ResultFormat::ntriples},
         {"turtle", ResultFormat::turtle},
         {"jelly", ResultFormat::jelly},
         {"json", ResultFormat::json},
         {"jsonl", ResultFormat::jsonl},
         {"xml", ResultFormat::xml},
         {"table", ResultFormat::table},
         {"tsv", ResultFormat::tsv},
         {"csv", ResultFormat::csv}});
    output.text("--stats", "FILE", "Write counts and times here at exit, as JSON", options_.stats_path);
    output.flag("--profile", "Show each operator's rows and time", options_.profile);
    OptionGroup limits = add_limits(*this, options_.resources);
    add_threads_option(limits, options_.resources);
  }

  void run(Log& log) override {
    if (options_.out.empty() || is_endpoint(options_.out)) throw UsageError("--out needs a file or -");
    options_.is_terminal = options_.out == "-" && isatty(STDOUT_FILENO) == 1;
    Stop never;  // There is nothing to finish, so a signal ends the process.
    run_plain_query(options_, log, never);
  }

 private:
  PlainQueryOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_query_command() { return std::make_unique<QueryCommand>(); }

}  // namespace millrace
