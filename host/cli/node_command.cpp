// `node` and `keygen`.
#include <fmt/format.h>

#include "host/cli/commands.hpp"
#include "host/cli/http_options.hpp"
#include "host/cli/network_file.hpp"
#include "host/cli/process.hpp"
#include "host/network/share.hpp"
#include "host/node/query_file.hpp"
#include "host/node/run.hpp"
#include "host/node/worker.hpp"
#include "host/options/run_options.hpp"
#include "io/transport/keys.hpp"

namespace millrace {
namespace {

class NodeCommand final : public Command {
 public:
  NodeCommand()
      : Command("node", "Run a network of operators, or one node's share of it",
                "Options for queries, streams and sinks are defaults, which the files may change.\n\n"
                "Examples:\n"
                "  millrace node network.toml\n"
                "  millrace node network.toml --only north --state state\n"
                "  millrace node network.toml --worker artists\n"
                "  millrace node node1.properties node2.properties --stream IS1=tweets.trig") {
    argument("FILE", "The network, in TOML or in DSCEP's .properties", paths_);
    OptionGroup share = group("Share");
    share.value("--only", "NODE", "Run this node's operators (default: all, in one process)",
                [this](const std::string& /*option*/, const std::string& text) { node_ = text; });
    share.value("--worker", "OPERATOR", "Evaluate the windows that this operator deals out",
                [this](const std::string& /*option*/, const std::string& text) { dealer_ = text; });
    given_.declare(*this, "NAME");
    http_.declare(*this, "Show the network here, with a console, its results and metrics");
  }

  void run(Log& log) override {
    RunOptions options = given_.process_options();
    if (dealer_ && (node_ || !options.state.path.empty() || !options.kb_updates.source.empty()))
      throw UsageError("a worker takes no --only, --state or --kb-updates",
                       "it keeps nothing, and may be killed at any time");
    http_.check(true);
    if (dealer_ && http_.has_address) throw UsageError("a worker takes no --http");
    options.network_files = paths_;
    std::vector<Redirection> redirections;
    for (const auto& [name, source] : given_.streams) redirections.push_back({name, source, true});
    for (const auto& [name, sink] : given_.outputs) redirections.push_back({name, sink, false});
    share_arguments(given_.defaults.own.query);
    const Network network = make_network(read_network_files(paths_, given_.defaults), redirections, given_.defaults,
                                         options.resources.limits, log);
    if (dealer_) {
      work_for_dealer(share_of_worker(network, *dealer_, std::move(options)), log, stop_on_signals());
    } else if (http_.has_address) {
      serve::run_and_show(share_of(network, node_, std::move(options)), http_.options, log, stop_on_signals());
    } else {
      run_operators(share_of(network, node_, std::move(options)), log, stop_on_signals());
    }
  }

 private:
  std::vector<std::string> paths_;
  std::optional<std::string> node_;
  std::optional<std::string> dealer_;
  RunArguments given_;
  HttpArguments http_;
};

class KeygenCommand final : public Command {
 public:
  KeygenCommand() : Command("keygen", "Make a pair of keys for encrypted ZeroMQ") {
    argument("FILE", "Gets the secret key, and FILE.pub the public one", path_);
  }

  void run(Log& log) override {
    write_new_keys(path_);
    log.note(fmt::format("wrote {0}, which is secret, and {0}.pub", path_));
  }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<Command> make_node_command() { return std::make_unique<NodeCommand>(); }
std::unique_ptr<Command> make_keygen_command() { return std::make_unique<KeygenCommand>(); }

}  // namespace millrace
