// `produce` and `consume`.
#include <fmt/format.h>

#include "host/cli/commands.hpp"
#include "host/cli/process.hpp"
#include "host/node/clients.hpp"
#include "host/options/common_options.hpp"
#include "host/options/mapping_options.hpp"
#include "host/options/run_options.hpp"
#include "host/options/values.hpp"
#include "io/state/file_mark.hpp"
#include "io/transport/endpoint.hpp"

namespace millrace {
namespace {

void require_endpoint(const std::string& text) {
  if (!is_endpoint(text)) throw UsageError(fmt::format("\"{}\" is not an endpoint", text), std::string(endpoint_forms));
}

class ProduceCommand final : public Command {
 public:
  ProduceCommand() : Command("produce", "Send a recorded stream to a node") {
    argument("FILE", "A recorded stream, or -", options_.stream.source);
    OptionGroup sending = group("Sending");
    sending.text("--to", "ENDPOINT", "The --stream endpoint of a node, or a topic", options_.endpoint).is_required =
        true;
    sending.value(
        "--speed", "X", "Replay at X times the recorded pace (default: as fast as it is taken)",
        [this](const std::string& option, const std::string& text) { options_.speed = positive_value(option, text); });
    OptionGroup reading = add_event_options(*this, options_.stream);
    add_event_end_option(reading, options_.stream);
    add_mapping_file_option(*this, options_.stream.mapping);
    add_mapping_options(*this, options_.stream.mapping);
    add_rejects_option(*this, options_.rejects_path);
    add_transport_options(*this, options_.transport, options_.state);
    add_limits(*this, options_.resources);
  }

  void run(Log& log) override {
    require_endpoint(options_.endpoint);
    check_keys(options_.transport.keys);
    if (!options_.state.path.empty() && !acknowledges(options_.endpoint))
      throw UsageError("--state needs an endpoint that acknowledges: link:// or kafka://");
    if (!options_.state.path.empty() && options_.speed && !FileMark::of(options_.stream.source, 0))
      throw UsageError("--speed with --state needs a file, not a pipe");
    check_needs_no_mapping(options_.stream.mapping);
    produce(options_, log, stop_on_signals());
  }

 private:
  ProduceOptions options_;
};

class ConsumeCommand final : public Command {
 public:
  ConsumeCommand() : Command("consume", "Print a node's results until they end") {
    argument("ENDPOINT", "The --out endpoint of a node, or a topic", options_.endpoint);
    group("Options").text("--out", "FILE", "Write here (default: standard output)", options_.out);
    add_transport_options(*this, options_.transport, options_.state)
        .text("--name", "NAME", "The name by which a link waits for this reader when it is away",
              options_.transport.name);
  }

  void run(Log& log) override {
    require_endpoint(options_.endpoint);
    check_keys(options_.transport.keys);
    consume(options_, log, stop_on_signals());
  }

 private:
  ConsumeOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_produce_command() { return std::make_unique<ProduceCommand>(); }
std::unique_ptr<Command> make_consume_command() { return std::make_unique<ConsumeCommand>(); }

}  // namespace millrace
