// A server's side of TLS, on sockets that do not block. OpenSSL is loaded late, which Asio's own wrapper does not
// allow.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

struct ssl_ctx_st;
struct ssl_st;

namespace millrace::http {

class TlsContext {
 public:
  // The paths are of PEM files. Throws IoError.
  TlsContext(const std::string& certificate, const std::string& key);

 private:
  friend class TlsSession;

  std::unique_ptr<ssl_ctx_st, void (*)(ssl_ctx_st*)> context_;
};

// A call that needs its socket to be ready is then made again, with the same arguments. SIGPIPE must be ignored.
class TlsSession {
 public:
  enum class Outcome : std::uint8_t { done, needs_input, needs_room, ended };
  struct Step {
    Outcome outcome = Outcome::done;
    std::size_t bytes = 0;
  };

  TlsSession(const TlsContext& context, int socket);

  Step shake_hands();
  Step read_some(void* into, std::size_t size);
  Step write_some(const void* bytes, std::size_t size);

  // It does not wait for the client's answer.
  Step say_goodbye();

 private:
  template <class Call>
  Step attempt(const Call& call);

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> session_;
};

}  // namespace millrace::http
