#include "host/routes/serve.hpp"

#include "host/node/run.hpp"
#include "host/node/steps.hpp"
#include "host/routes/router.hpp"
#include "host/serve/network_view.hpp"
#include "io/text/iri.hpp"

namespace millrace::serve {
namespace {

constexpr int tick_ms = 50;

// It listens from the start, so that a bad address shows before the KB is read.
class Listener {
 public:
  Listener(const HttpOptions& options, const Limits& limits, Log& log)
      : access_(with_own_name(options)),
        server_(with_limit(options.server, limits)),
        log_(log),
        usual_base_(server_.url() + "/streams/") {
    if (const std::string& host = options.server.host; host == "0.0.0.0" || host == "::") {
      const std::vector<std::string>& names = options.access.host_names;
      const std::size_t begin = usual_base_.find("//") + 2;
      usual_base_.replace(begin, usual_base_.rfind(':') - begin,
                          names.empty() ? "localhost" : names[0].substr(0, names[0].find(':')));
    }
    if (server_.is_on_loopback()) return;
    if (options.access.tokens_path.empty())
      throw UsageError("a server that listens beyond loopback needs --tokens FILE",
                       "`openssl rand -hex 24 > FILE` makes one");
    if (options.server.certificate.empty())
      log.warn(Error("tokens and data cross the network as plain text", "--tls-cert and --tls-key encrypt them"));
  }

  [[nodiscard]] const std::string& usual_base() const { return usual_base_; }

  // Answers requests while `work` runs.
  void answer_during(const RegistryOptions& options, Registry* registry, DirectoryPtr fixed, RejectLog& rejects,
                     const std::function<void()>& work) {
    Site site{options, registry, std::move(fixed), rejects, server_};
    Router router(site, access_, log_);
    server_.start(router);
    log_.note("listening at " + server_.url());
    Steps steps;
    steps.attempt(work);
    server_.stop();
    steps.rethrow();
  }

 private:
  static AccessOptions with_own_name(const HttpOptions& options) {
    AccessOptions access = options.access;
    if (options.server.host.find(':') == std::string::npos) access.host_names.push_back(options.server.host);
    return access;
  }

  static http::ServerOptions with_limit(http::ServerOptions options, const Limits& limits) {
    options.most_body_bytes = limits.message_bytes;
    return options;
  }

  Access access_;
  http::Server server_;
  Log& log_;
  std::string usual_base_;
};

}  // namespace

void serve(ServeOptions options, Log& log, Stop& stop) {
  Listener listener(options.http, options.registry.resources.limits, log);
  RejectLog rejects;
  Registry registry(std::move(options.registry), listener.usual_base(), rejects, log, stop);
  std::deque<Pump> pumps;
  Steps steps;
  const auto wind_down = [&] {
    stop.request();
    for (Pump& pump : pumps) steps.attempt([&] { pump.finish(); });
    registry.stop();
  };
  steps.attempt([&] {
    for (PumpOptions& source : options.sources) {
      source.stream.iri = resolve_iri(registry.options().defaults.query.base, source.stream.iri);
      pumps.emplace_back(registry, source, options.transport, log, stop);
    }
    listener.answer_during(registry.options(), &registry, {}, rejects, [&] {
      for (const Bell never; never.wait(stop.descriptor(), tick_ms);) registry.tick();
      wind_down();
    });
  });
  wind_down();
  steps.rethrow();
}

void run_and_show(RunOptions run, const HttpOptions& http, Log& log, Stop& stop) {
  Listener listener(http, run.resources.limits, log);
  RegistryOptions options{.resources = run.resources};
  options.defaults.query.base = listener.usual_base();
  RejectLog rejects;
  NetworkView view(run, options.channels, rejects);
  listener.answer_during(options, nullptr, view.directory(), rejects,
                         [&] { run_operators(std::move(run), log, stop); });
}

}  // namespace millrace::serve
