#include <fmt/format.h>

#include "host/cli/commands.hpp"
#include "host/cli/http_options.hpp"
#include "host/cli/process.hpp"
#include "host/options/common_options.hpp"
#include "host/options/run_options.hpp"
#include "host/options/settings.hpp"
#include "host/options/values.hpp"
#include "io/text/iri.hpp"
#include "io/transport/http.hpp"

namespace millrace {
namespace {

class ServeCommand final : public Command {
 public:
  ServeCommand()
      : Command(
            "serve", "Take streams and queries over HTTP, with a console and a SPARQL endpoint",
            "Options for queries are defaults, which a request may change.\n\n"
            "Examples:\n"
            "  millrace serve --kb kb.ttl\n"
            "  millrace serve --http 0.0.0.0:8443 --tokens tokens --tls-cert cert.pem --tls-key key.pem --state state\n"
            "  millrace serve --stream readings=mqtt://localhost/sensors/#") {
    http_.declare(*this, "Where to listen (default: 127.0.0.1:8080)");
    declare_own();
    serve::HubOptions& hub = options_.hub;
    SettingsReader of_run;
    add_operator_options(of_run, hub.defaults);
    add_transport_options(of_run, options_.transport, hub.state);
    OptionGroup resources = add_limits(of_run, hub.resources);
    add_threads_option(resources, hub.resources);
    hub.resources.memory_bytes /= 8;
    hub.resources.threads = std::min(hub.resources.threads, 4U);
    adopt(of_run);
  }

  void run(Log& log) override {
    http_.check(false);
    check_keys(options_.transport.keys);
    if (const std::string& base = options_.hub.defaults.query.base; !base.empty() && !is_absolute_iri(base))
      throw UsageError(fmt::format("--base takes a whole IRI, not \"{}\"", base));
    options_.http = http_.options;
    serve::serve(std::move(options_), log, stop_on_signals());
  }

 private:
  // Some of `run`'s options have no meaning here, and some have another default.
  void adopt(const Command& other) {
    const std::map<std::string, std::string> changed{
        {"--param", ""},
        {"--instances", ""},
        {"--why", ""},
        {"--event-id", ""},
        {"--link-log", ""},
        {"--kafka", ""},
        {"--kafka-settings", ""},
        {"--server-key", ""},
        {"--base", "For relative IRIs (default: /streams/ on this server)"},
        {"--state", "Keep all that is registered, and every open window, here"},
        {"--checkpoint-every", "The usual time between a query's checkpoints (default: 1s)"},
        {"--memory", "In each query, for each of: the KB, events, joins, a result (default: 1/16 of RAM)"},
        {"--threads", "For each query (default: one to a core, up to 4)"}};
    for (const Option& option : other.options()) {
      const std::string help = changed.contains(option.name) ? changed.at(option.name) : option.help;
      if (help.empty()) continue;
      group(option.name == "--state" || option.name == "--checkpoint-every" ? "Serving" : option.heading)
          .value(option.name, option.kind, help, option.read)
          .is_repeatable = option.is_repeatable;
    }
  }

  void declare_own() {
    serve::HubOptions& hub = options_.hub;
    OptionGroup own = group("Serving");
    own.value("--stream", "IRI=ENDPOINT", "Feed a stream from tcp://, ipc:// or mqtt:// too; repeatable",
              [this](const std::string& option, const std::string& text) {
                const auto& [iri, address] = options_.sources.emplace_back(named_place(text));
                const Transport transport = transport_of(address);
                if (iri.empty() || (transport != Transport::plain && transport != Transport::mqtt))
                  throw UsageError(fmt::format("{} takes IRI=ENDPOINT, with tcp://, ipc:// or mqtt://", option));
              })
        .is_repeatable = true;
    own.value("--allow-observer", "URL", "Results may be posted to this URL, and to those below it; repeatable",
              [&hub](const std::string& option, const std::string& text) {
                const std::optional<std::string> url = bare_http_url(text);
                if (!url) throw UsageError(fmt::format("{} takes an HTTP or HTTPS URL, not \"{}\"", option, text));
                hub.observer_urls.push_back(*url);
              })
        .is_repeatable = true;
    own.flag("--no-updates", "Refuse SPARQL updates, which saves each query a copy of its KB", hub.takes_updates,
             false);
    own.count("--max-queries", "The most queries, and the most streams and templates (default: 256)", hub.most_queries,
              1, 10'000);
    constexpr std::uint64_t any_size = std::uint64_t{1} << 40U;
    own.size("--backlog", "How far a query may fall behind before posts wait (default: 64M)",
             hub.channels.backlog_bytes, any_size);
    own.size("--history", "What each stream and query keeps for new subscribers (default: 4M)",
             hub.channels.history_bytes, any_size);
    own.value("--patience", "DURATION|off", "Pause a query that holds up others for this long (default: 30s)",
              [&hub](const std::string& option, const std::string& text) {
                hub.patience = text == "off" ? std::nullopt : std::optional(duration_value(option, text));
              });
    group("Time").value(
        "--idle", "DURATION", "After this much silence, a stream's time moves with the clock (default: never)",
        [&hub](const std::string& option, const std::string& text) { hub.idle = duration_value(option, text); });
  }

  HttpArguments http_;
  serve::ServeOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_serve_command() { return std::make_unique<ServeCommand>(); }

}  // namespace millrace
