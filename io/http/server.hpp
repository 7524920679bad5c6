// An HTTP/1.1 server, with TLS if it is given a certificate. Each connection has a thread of its own, so a handler may
// wait, and a slow client holds up no other.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "io/http/message.hpp"

namespace millrace::http {

struct ServerOptions {
  std::string host = "127.0.0.1";
  std::uint16_t port = 8080;  // 0 for any that is free.
  std::string certificate;    // These two are paths of PEM files, or empty.
  std::string key;
  std::uint64_t most_connections = 1024;
  std::uint64_t most_body_bytes = std::uint64_t{64} << 20U;
  std::chrono::nanoseconds timeout = std::chrono::seconds(30);  // For a head, and for each 64 KiB in either direction.
};

// Many threads call it at once.
class Handler {
 public:
  virtual ~Handler() = default;

  // Sees a request before its body is read, and throws to refuse it.
  virtual void admit(const Request& head) = 0;

  virtual Response answer(Request& request) = 0;

  // The reply to the exception that is being handled, whether it came from those two or from the server.
  virtual Response explain_failure() = 0;
};

class Server {
 public:
  // It listens from here on, but answers only after start(). Throws IoError.
  explicit Server(ServerOptions options);
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  [[nodiscard]] bool is_on_loopback() const;
  [[nodiscard]] std::string url() const;  // With no slash at its end.
  [[nodiscard]] std::uint64_t connections() const;

  void start(Handler& handler);

  // Subscribers get a moment to take what is left. It returns once no handler is running.
  void stop();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace millrace::http
