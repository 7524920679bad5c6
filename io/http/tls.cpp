#include "io/http/tls.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include <new>
#include <system_error>

#include "io/text/late_library.hpp"
#include "kernels/error.hpp"

namespace millrace::http {
namespace {

const LateLibrary& ssl_library() {
  static const LateLibrary library(MILLRACE_SSL_LIBRARY, "TLS");
  return library;
}

#define FROM_SSL(function) MILLRACE_LATE(ssl_library(), function)

void require_pem(bool is_taken, const std::string& path, std::string_view what) {
  if (is_taken) return;
  const char* const cause = FROM_SSL(ERR_reason_error_string)(FROM_SSL(ERR_get_error)());
  throw IoError(Place{path}, fmt::format("this is not {} in PEM: {}", what, cause ? cause : "it cannot be read"));
}

}  // namespace

TlsContext::TlsContext(const std::string& certificate, const std::string& key)
    : context_(FROM_SSL(SSL_CTX_new)(FROM_SSL(TLS_server_method)()), FROM_SSL(SSL_CTX_free)) {
  SSL_CTX* const own = context_.get();
  if (own == nullptr) throw IoError("OpenSSL cannot start", "check its configuration file");
  FROM_SSL(SSL_CTX_ctrl)(own, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr);
  // So a write never reads, and a read comes back after each record, where its deadline is checked.
  FROM_SSL(SSL_CTX_set_options)(own, SSL_OP_NO_RENEGOTIATION);
  FROM_SSL(SSL_CTX_ctrl)(own, SSL_CTRL_CLEAR_MODE, SSL_MODE_AUTO_RETRY, nullptr);
  FROM_SSL(SSL_CTX_ctrl)(own, SSL_CTRL_MODE, SSL_MODE_RELEASE_BUFFERS, nullptr);  // Most clients are idle.
  FROM_SSL(SSL_CTX_set_default_passwd_cb)(own, [](auto...) { return 0; });
  for (const std::string& path : {certificate, key}) {
    if (access(path.c_str(), R_OK) != 0)
      throw IoError(fmt::format("cannot open {}: {}", path, std::generic_category().message(errno)));
  }
  require_pem(FROM_SSL(SSL_CTX_use_certificate_chain_file)(own, certificate.c_str()) == 1, certificate,
              "a certificate");
  require_pem(FROM_SSL(SSL_CTX_use_PrivateKey_file)(own, key.c_str(), SSL_FILETYPE_PEM) == 1 &&
                  FROM_SSL(SSL_CTX_check_private_key)(own) == 1,
              key, "the certificate's key, without a password,");
}

TlsSession::TlsSession(const TlsContext& context, int socket)
    : session_(FROM_SSL(SSL_new)(context.context_.get()), FROM_SSL(SSL_free)) {
  if (!session_ || FROM_SSL(SSL_set_fd)(session_.get(), socket) != 1) throw std::bad_alloc();
}

template <class Call>
TlsSession::Step TlsSession::attempt(const Call& call) {
  FROM_SSL(ERR_clear_error)();
  std::size_t bytes = 0;
  const int result = call(session_.get(), &bytes);
  if (result == 1) return {Outcome::done, bytes};
  const int cause = FROM_SSL(SSL_get_error)(session_.get(), result);
  if (cause == SSL_ERROR_WANT_READ) return {Outcome::needs_input};
  return {cause == SSL_ERROR_WANT_WRITE ? Outcome::needs_room : Outcome::ended};
}

TlsSession::Step TlsSession::shake_hands() {
  return attempt([](SSL* own, std::size_t* /*bytes*/) { return FROM_SSL(SSL_accept)(own); });
}

TlsSession::Step TlsSession::read_some(void* into, std::size_t size) {
  if (size == 0) return {};
  return attempt([&](SSL* own, std::size_t* read) { return FROM_SSL(SSL_read_ex)(own, into, size, read); });
}

TlsSession::Step TlsSession::write_some(const void* bytes, std::size_t size) {
  if (size == 0) return {};
  return attempt([&](SSL* own, std::size_t* written) { return FROM_SSL(SSL_write_ex)(own, bytes, size, written); });
}

TlsSession::Step TlsSession::say_goodbye() {
  return attempt([](SSL* own, std::size_t* /*bytes*/) { return FROM_SSL(SSL_shutdown)(own) < 0 ? -1 : 1; });
}

}  // namespace millrace::http
