#include <fmt/format.h>

#include "host/cli/commands.hpp"
#include "host/cli/http_options.hpp"
#include "host/cli/process.hpp"
#include "host/options/common_options.hpp"
#include "host/options/mapping_options.hpp"
#include "host/options/run_options.hpp"
#include "host/options/settings.hpp"
#include "host/options/values.hpp"
#include "io/text/byte_source.hpp"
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
            "  millrace serve --stream readings=mqtt://localhost/sensors/# --mapping readings.rq") {
    http_.declare(*this, "Where to listen (default: 127.0.0.1:8080)");
    declare_own();
    serve::RegistryOptions& registry = options_.registry;
    SettingsReader of_run;
    add_operator_options(of_run, registry.defaults);
    of_run.group("Time").value(
        "--idle", "DURATION", "After this much silence, a stream's time moves with the clock (default: never)",
        [](const std::string& option, const std::string& text) { duration_value(option, text); });
    add_transport_options(of_run, options_.transport, registry.state);
    OptionGroup resources = add_limits(of_run, registry.resources);
    add_threads_option(resources, registry.resources);
    registry.resources.memory_bytes /= 8;
    registry.resources.threads = std::min(registry.resources.threads, 4U);
    adopt(of_run);
    adopt_stream_options();
  }

  void run(Log& log) override {
    http_.check(false);
    check_keys(options_.transport.keys);
    if (const std::string& base = options_.registry.defaults.query.base; !base.empty() && !is_absolute_iri(base))
      throw UsageError(fmt::format("--base takes a whole IRI, not \"{}\"", base));
    options_.http = http_.options;
    define_streams();
    serve::serve(std::move(options_), log, stop_on_signals());
  }

 private:
  // Reads an option as usual, and keeps it as a setting too.
  static Option::Reader noting(const Option& option, Settings& settings) {
    return [option, &settings](const std::string& name, const std::string& text) {
      option.read(name, text);
      settings.emplace_back(option.name.substr(2), option.kind.empty() ? "true" : text);
    };
  }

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
      const bool is_setting =
          option.name != "--memory" && std::ranges::count(serve::query_setting_names(), option.name.substr(2)) > 0;
      group(option.name == "--state" || option.name == "--checkpoint-every" ? "Serving" : option.heading)
          .value(option.name, option.kind, help,
                 is_setting ? noting(option, options_.registry.default_settings) : option.read)
          .is_repeatable = option.is_repeatable;
    }
  }

  void adopt_stream_options() {
    OptionGroup own = group("Streams from endpoints");
    own.value("--stream", "IRI=ENDPOINT", "Feed a stream from tcp://, ipc:// or mqtt:// too; repeatable",
              [this](const std::string& option, const std::string& text) {
                const auto [iri, address] = named_place(text);
                const Transport transport = transport_of(address);
                if (iri.empty() || (transport != Transport::plain && transport != Transport::mqtt))
                  throw UsageError(fmt::format("{} takes IRI=ENDPOINT, with tcp://, ipc:// or mqtt://", option));
                options_.sources.emplace_back().address = address;
                options_.sources.back().stream.iri = bare(iri);
              })
        .is_repeatable = true;
    own.value(
           "--mapping", "[IRI=]FILE", "Make events of their CSV or JSON with this CONSTRUCT; repeatable",
           [this](const std::string& /*option*/, const std::string& text) { mappings_.push_back(named_place(text)); })
        .is_repeatable = true;
    SettingsReader of_run;
    add_stream_options(of_run, checked_);
    of_run.group({}).value("--arrival-time", "", "Stamp events as they come; plain triples are events too",
                           [](auto&&...) {});
    for (const Option& option : of_run.options()) {
      if (std::ranges::count(serve::stream_setting_names(true), option.name.substr(2)) > 0)
        own.value(option.name, option.kind, option.help, noting(option, stream_settings_));
    }
  }

  static std::string bare(const std::string& iri) { return iri.starts_with('<') ? iri.substr(1, iri.size() - 2) : iri; }

  void define_streams() {
    if (options_.sources.empty() && !stream_settings_.empty())
      throw UsageError(fmt::format("--{} needs --stream", stream_settings_[0].first),
                       "other streams get their settings by PUT");
    if (mappings_.empty()) check_needs_no_mapping(checked_.mapping);
    for (const auto& [iri, path] : mappings_) {
      bool is_taken = false;
      for (serve::PumpOptions& source : options_.sources) {
        if (iri.empty() ? !source.stream.mapping.empty() : source.stream.iri != bare(iri)) continue;
        source.stream.mapping = read_text(path, options_.registry.resources.limits.message_bytes, "--max-message");
        is_taken = true;
      }
      if (!is_taken) throw UsageError("no --stream is left for --mapping " + path);
    }
    for (serve::PumpOptions& source : options_.sources) {
      const std::vector<std::string> names = serve::stream_setting_names(!source.stream.mapping.empty());
      std::ranges::copy_if(stream_settings_, std::back_inserter(source.stream.settings),
                           [&](const auto& each) { return std::ranges::count(names, each.first) > 0; });
    }
  }

  void declare_own() {
    serve::RegistryOptions& registry = options_.registry;
    OptionGroup own = group("Serving");
    own.value("--allow-observer", "URL", "Results may be posted to this URL, and to those below it; repeatable",
              [&registry](const std::string& option, const std::string& text) {
                const std::optional<std::string> url = bare_http_url(text);
                if (!url) throw UsageError(fmt::format("{} takes an HTTP or HTTPS URL, not \"{}\"", option, text));
                registry.observer_urls.push_back(*url);
              })
        .is_repeatable = true;
    own.flag("--no-updates", "Refuse SPARQL updates, which saves each query a copy of its KB", registry.takes_updates,
             false);
    own.count("--max-queries", "The most queries, and the most streams and templates (default: 256)",
              registry.most_queries, 1, 10'000);
    constexpr std::uint64_t any_size = std::uint64_t{1} << 40U;
    own.size("--backlog", "How far a query may fall behind before posts wait (default: 64M)",
             registry.channels.backlog_bytes, any_size);
    own.size("--history", "What each stream and query keeps for new subscribers (default: 4M)",
             registry.channels.history_bytes, any_size);
    own.value("--patience", "DURATION|off", "Pause a query that holds up others for this long (default: 30s)",
              [&registry](const std::string& option, const std::string& text) {
                registry.patience = text == "off" ? std::nullopt : std::optional(duration_value(option, text));
              });
    own.value("--query-timeout", "DURATION", "For a request to /sparql, or for a plan (default: 1m)",
              [&registry](const std::string& option, const std::string& text) {
                registry.query_timeout = duration_value(option, text);
              });
  }

  HttpArguments http_;
  serve::ServeOptions options_;
  Settings stream_settings_;
  StreamOptions checked_;  // Only takes their values, so that a bad one shows at once.
  RunArguments::NamedPlaces mappings_;
};

}  // namespace

std::unique_ptr<Command> make_serve_command() { return std::make_unique<ServeCommand>(); }

}  // namespace millrace
