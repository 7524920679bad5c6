#include "io/http/server.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <list>
#include <mutex>
#include <thread>

#include "io/http/conversation.hpp"
#include "io/state/bell.hpp"

namespace millrace::http {
namespace {

using Tcp = asio::ip::tcp;

constexpr std::uint64_t largest_bodies_at_once = 8;
constexpr std::uint64_t most_refusals_at_once = 16;  // Further connections are closed without a word.

// The usual soft limit is there for select(), which nothing here uses, and a connection takes four descriptors.
void allow_more_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

struct Server::Parts {
  struct Client {
    std::unique_ptr<Wire> wire;  // Null once its thread has nothing left to do.
    std::jthread thread;
  };

  explicit Parts(ServerOptions given) : options(std::move(given)) {}

  void accept_until_stopped(Handler& handler) {
    std::array<pollfd, 2> watched{{{acceptor.native_handle(), POLLIN, 0}, {stopping.descriptor(), POLLIN, 0}}};
    while (poll(watched.data(), watched.size(), 1000) < 0 || watched[1].revents == 0) {
      const std::scoped_lock lock(mutex);
      clients.remove_if([](const Client& client) { return !client.wire; });
      try {
        if (watched[0].revents != 0) accept(handler);
      } catch (const std::exception&) {  // Descriptors or threads are short, and some may come free.
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
      }
    }
  }

  void accept(Handler& handler) {
    auto wire = std::make_unique<Wire>(options.timeout);
    acceptor.accept(wire->socket());
    fcntl(wire->socket().native_handle(), F_SETFD, FD_CLOEXEC);
    if (clients.size() >= options.most_connections + most_refusals_at_once) return;
    wire->socket().set_option(Tcp::no_delay(true));
    const bool is_too_many = served >= options.most_connections;
    std::list<Client> one(1);
    Client& client = one.front();
    client.wire = std::move(wire);
    client.thread = std::jthread([this, &handler, &client, is_too_many] {
      serve(*client.wire, handler, is_too_many);
      const std::scoped_lock lock(mutex);
      client.wire.reset();
      served -= is_too_many ? 0 : 1;
    });
    served += is_too_many ? 0 : 1;
    clients.splice(clients.end(), one);
  }

  void serve(Wire& wire, Handler& handler, bool is_too_many) noexcept {
    try {
      if (tls) wire.start_tls(*tls);
      if (is_too_many) {
        wire.write(text_of(too_many(handler), false));
        wire.linger();
      } else {
        converse(wire, handler, options, bodies);
      }
    } catch (...) {  // NOLINT(bugprone-empty-catch): there is no one left to tell.
    }
  }

  Response too_many(Handler& handler) const {
    try {
      throw Refusal(429, fmt::format("the server has its limit of {} connections", options.most_connections),
                    "raise it with --max-connections");
    } catch (const Refusal&) {
      return handler.explain_failure();
    }
  }

  ServerOptions options;
  Budget bodies{options.most_body_bytes * largest_bodies_at_once};
  std::optional<TlsContext> tls;
  asio::io_context loop;
  Tcp::acceptor acceptor{loop};
  Tcp::endpoint address;
  Bell stopping;
  std::mutex mutex;
  std::list<Client> clients;
  std::atomic<std::uint64_t> served = 0;
  std::jthread accepting;
};

Server::Server(ServerOptions options) : parts_(std::make_unique<Parts>(std::move(options))) {
  const ServerOptions& own = parts_->options;
  allow_more_descriptors();
  if (!own.certificate.empty()) parts_->tls.emplace(own.certificate, own.key);
  try {
    const auto found = Tcp::resolver(parts_->loop).resolve(own.host, std::to_string(own.port), Tcp::resolver::passive);
    const auto plainest = std::ranges::find_if(found, [](const auto& one) { return one.endpoint().address().is_v4(); });
    parts_->acceptor = Tcp::acceptor(parts_->loop, (plainest == found.end() ? found.begin() : plainest)->endpoint());
    parts_->acceptor.non_blocking(true);
    fcntl(parts_->acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
    parts_->address = parts_->acceptor.local_endpoint();
  } catch (const boost::system::system_error& error) {
    throw IoError(fmt::format("cannot listen at port {} of {}: {}", own.port, own.host, error.code().message()));
  }
}

Server::~Server() { stop(); }  // NOLINT(bugprone-exception-escape): threads that cannot be told must end the process.

bool Server::is_on_loopback() const { return parts_->address.address().is_loopback(); }

std::string Server::url() const {
  const std::string& host = parts_->options.host;
  return fmt::format("http{}://{}:{}", parts_->tls ? "s" : "",
                     host.find(':') == std::string::npos ? host : '[' + host + ']', parts_->address.port());
}

std::uint64_t Server::connections() const { return parts_->served; }

void Server::start(Handler& handler) {
  parts_->accepting = std::jthread([this, &handler] { parts_->accept_until_stopped(handler); });
}

void Server::stop() {
  parts_->stopping.ring();
  parts_->accepting = {};
  {
    const std::scoped_lock lock(parts_->mutex);
    for (const Parts::Client& client : parts_->clients) {
      if (client.wire) client.wire->ask_to_leave();
    }
  }
  parts_->clients.clear();
}

}  // namespace millrace::http
