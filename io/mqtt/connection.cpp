#include "io/mqtt/connection.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <system_error>
#include <thread>

#include "io/state/bell.hpp"
#include "io/text/late_library.hpp"

namespace millrace::mqtt {
namespace {

constexpr int keep_alive_seconds = 30;
constexpr int step_ms = 500;
constexpr int packets_in_step = 256;
constexpr int most_in_flight = 65535;  // A broker drops what it cannot send soon, so it may send all that MQTT allows.

const LateLibrary& mosquitto_library() {
  static const LateLibrary library(MILLRACE_MOSQUITTO_LIBRARY, "MQTT");
  return library;
}

#define FROM_MOSQUITTO(function) MILLRACE_LATE(mosquitto_library(), mosquitto_##function)

std::string as_clause(std::string text) {
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string describe(int code, int system_error) {
  if (code == MOSQ_ERR_ERRNO && system_error != 0) return std::generic_category().message(system_error);
  if (code == MOSQ_ERR_EAI) return "the host's name is not known";
  if (code == MOSQ_ERR_CONN_LOST || code == MOSQ_ERR_ERRNO) return "the broker closed the connection";
  return as_clause(FROM_MOSQUITTO(strerror)(code));
}

const char* unless_empty(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

struct SessionExpiry {
  explicit SessionExpiry(std::chrono::seconds expiry) {
    FROM_MOSQUITTO(property_add_int32)(&list, MQTT_PROP_SESSION_EXPIRY_INTERVAL, expiry.count());
  }
  ~SessionExpiry() { FROM_MOSQUITTO(property_free_all)(&list); }
  SessionExpiry(const SessionExpiry&) = delete;
  SessionExpiry& operator=(const SessionExpiry&) = delete;

  mosquitto_property* list = nullptr;
};

void configure(mosquitto* client, const Address& address, const MqttSettings& settings) {
  const auto require = [](int code, std::string_view what) {
    if (code != MOSQ_ERR_SUCCESS)
      throw IoError(fmt::format("libmosquitto cannot use {}: {}", what, describe(code, errno)));
  };
  FROM_MOSQUITTO(int_option)(client, MOSQ_OPT_RECEIVE_MAXIMUM, most_in_flight);
  FROM_MOSQUITTO(int_option)(client, MOSQ_OPT_TCP_NODELAY, 1);
  require(FROM_MOSQUITTO(username_pw_set)(client, unless_empty(settings.username), unless_empty(settings.password)),
          "the username and the password");
  if (!address.has_tls) return;
  if (settings.ca_file.empty())
    require(FROM_MOSQUITTO(int_option)(client, MOSQ_OPT_TLS_USE_OS_CERTS, 1), "the system's certificates");
  if (settings.ca_file.empty() && settings.certificate_file.empty()) return;
  const char* const folder =
      settings.ca_file.empty() ? "/etc/ssl/certs" : nullptr;  // The library wants one or the other.
  const auto no_passphrase = [](char* /*into*/, int /*size*/, int /*writes*/, void* /*client*/) { return 0; };
  require(
      FROM_MOSQUITTO(tls_set)(client, unless_empty(settings.ca_file), folder, unless_empty(settings.certificate_file),
                              unless_empty(settings.key_file), no_passphrase),
      "the files of certificates");
}

}  // namespace

// The library's call to connect cannot be cut short, so it has a thread of its own, which may be left behind with this.
struct BrokerConnection::Dial {
  std::unique_ptr<mosquitto, decltype(&mosquitto_destroy)> client{nullptr, FROM_MOSQUITTO(destroy)};
  BrokerConnection* owner = nullptr;  // Once that call has returned.
  std::string complaint;              // The first error in the library's log, which says more than its codes.
  int code = MOSQ_ERR_SUCCESS;
  int system_error = 0;
  std::atomic<bool> is_done = false;
  Bell done;

  static BrokerConnection& owner_of(void* dial) { return *static_cast<Dial*>(dial)->owner; }
};

BrokerConnection::BrokerConnection(const Address& address, const MqttSettings& settings, const Greeting& greeting,
                                   Listener& listener)
    : listener_(listener), speaks_v5_(greeting.speaks_v5), has_tls_(address.has_tls), dial_(std::make_shared<Dial>()) {
  static const int started = FROM_MOSQUITTO(lib_init)();
  if (started == MOSQ_ERR_SUCCESS)
    dial_->client.reset(FROM_MOSQUITTO(new)(greeting.client_id.c_str(), greeting.expiry.count() == 0, dial_.get()));
  mosquitto* const client = dial_->client.get();
  if (client == nullptr) throw IoError("libmosquitto cannot start");
  FROM_MOSQUITTO(int_option)(client, MOSQ_OPT_PROTOCOL_VERSION, speaks_v5_ ? MQTT_PROTOCOL_V5 : MQTT_PROTOCOL_V311);
  configure(client, address, settings);
  FROM_MOSQUITTO(log_callback_set)(client, [](mosquitto* /*client*/, void* dial, int level, const char* text) {
    std::string& complaint = static_cast<Dial*>(dial)->complaint;
    if (level == MOSQ_LOG_ERR && complaint.empty()) complaint = text;
  });
  std::thread([dial = dial_, address, greeting] {
    const SessionExpiry expiry(greeting.expiry);
    dial->code =
        FROM_MOSQUITTO(connect_bind_v5)(dial->client.get(), address.host.c_str(), address.port, keep_alive_seconds,
                                        nullptr, greeting.speaks_v5 ? expiry.list : nullptr);
    dial->system_error = errno;
    dial->is_done = true;
    dial->done.ring();
  }).detach();
}

void BrokerConnection::set_callbacks() {
  using Properties = const mosquitto_property*;
  dial_->owner = this;
  mosquitto* const client = dial_->client.get();
  FROM_MOSQUITTO(connect_v5_callback_set)(client, [](mosquitto*, void* dial, int reason, int flags, Properties) {
    BrokerConnection& self = Dial::owner_of(dial);
    if (reason == 0) self.listener_.on_connected(self, (static_cast<unsigned>(flags) & 1U) != 0);
    if (reason != 0) self.note_refusal(reason, "the broker refuses the connection");
  });
  FROM_MOSQUITTO(disconnect_v5_callback_set)(client, [](mosquitto*, void* dial, int reason, Properties) {
    if (reason >= MQTT_RC_UNSPECIFIED) Dial::owner_of(dial).note_refusal(reason, "the broker ended the connection");
  });
  FROM_MOSQUITTO(subscribe_callback_set)(client, [](mosquitto*, void* dial, int /*id*/, int count, const int* granted) {
    BrokerConnection& self = Dial::owner_of(dial);
    const int answer = count > 0 ? granted[0] : MQTT_RC_UNSPECIFIED;
    if (answer < MQTT_RC_UNSPECIFIED) self.listener_.on_subscribed(answer);
    if (answer >= MQTT_RC_UNSPECIFIED) self.note_refusal(answer, "the broker refuses the subscription");
  });
  FROM_MOSQUITTO(message_callback_set)(client, [](mosquitto*, void* dial, const mosquitto_message* message) {
    const std::string_view payload(static_cast<const char*>(message->payload), message->payloadlen);
    try {
      Dial::owner_of(dial).listener_.on_message(message->topic, payload, message->retain);
    } catch (const std::bad_alloc&) {  // No exception may pass through the library.
      Dial::owner_of(dial).give_up({"out of memory", Trouble::Kind::lasting});
    }
  });
  FROM_MOSQUITTO(publish_v5_callback_set)(client, [](mosquitto*, void* dial, int id, int reason, Properties) {
    BrokerConnection& self = Dial::owner_of(dial);
    if (reason < MQTT_RC_UNSPECIFIED) self.listener_.on_published(id, reason != MQTT_RC_NO_MATCHING_SUBSCRIBERS);
    if (reason >= MQTT_RC_UNSPECIFIED) self.note_refusal(reason, "the broker refuses a message");
  });
}

// Reasons below 128 are those of MQTT 3.1.1.
void BrokerConnection::note_refusal(int reason, std::string_view what) {
  constexpr auto passing = std::to_array<int>(
      {CONNACK_REFUSED_SERVER_UNAVAILABLE, MQTT_RC_UNSPECIFIED, MQTT_RC_SERVER_UNAVAILABLE, MQTT_RC_SERVER_BUSY,
       MQTT_RC_SERVER_SHUTTING_DOWN, MQTT_RC_KEEP_ALIVE_TIMEOUT, MQTT_RC_SESSION_TAKEN_OVER,
       MQTT_RC_MESSAGE_RATE_TOO_HIGH, MQTT_RC_QUOTA_EXCEEDED, MQTT_RC_ADMINISTRATIVE_ACTION,
       MQTT_RC_CONNECTION_RATE_EXCEEDED, MQTT_RC_MAXIMUM_CONNECT_TIME});
  constexpr auto of_rights = std::to_array<int>({CONNACK_REFUSED_BAD_USERNAME_PASSWORD, CONNACK_REFUSED_NOT_AUTHORIZED,
                                                 MQTT_RC_BAD_USERNAME_OR_PASSWORD, MQTT_RC_NOT_AUTHORIZED});
  const char* const said =
      (reason < MQTT_RC_UNSPECIFIED ? FROM_MOSQUITTO(connack_string) : FROM_MOSQUITTO(reason_string))(reason);
  const bool is_old =
      speaks_v5_ && (reason == MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION || reason == CONNACK_REFUSED_PROTOCOL_VERSION);
  give_up({fmt::format("{}: {}", what, as_clause(said)),
           is_old                                    ? Trouble::Kind::old_protocol
           : std::ranges::count(passing, reason) > 0 ? Trouble::Kind::passing
                                                     : Trouble::Kind::lasting,
           std::ranges::count(of_rights, reason) > 0
               ? "check the username and the password in the file of --mqtt-settings, and that user's rights"
               : ""});
}

void BrokerConnection::give_up(Trouble trouble) {
  if (!trouble_) trouble_ = std::move(trouble);
}

void BrokerConnection::check(int code) {
  if (code == MOSQ_ERR_SUCCESS) return;
  const int system_error = errno;
  if (has_tls_ && !dial_->complaint.empty()) {
    give_up({"TLS fails: " + as_clause(dial_->complaint), Trouble::Kind::passing,
             "cafile in the file of --mqtt-settings names whom to trust, and the certificate must name this host"});
  }
  const bool is_lasting =
      code == MOSQ_ERR_OVERSIZE_PACKET || code == MOSQ_ERR_PAYLOAD_SIZE || code == MOSQ_ERR_QOS_NOT_SUPPORTED;
  const bool has_answered = code == MOSQ_ERR_CONN_LOST || code == MOSQ_ERR_PROTOCOL || system_error == ECONNRESET;
  give_up({describe(code, system_error), is_lasting ? Trouble::Kind::lasting : Trouble::Kind::passing,
           is_lasting     ? ""
           : has_answered ? "a port with TLS needs mqtts://, and one without it mqtt://"
                          : "check that a broker listens there"});
}

bool BrokerConnection::finish_dialing(int wake_descriptor) {
  static_cast<void>(dial_->done.wait(wake_descriptor, step_ms));
  if (!dial_->is_done) return false;
  is_dialing_ = false;
  set_callbacks();
  errno = dial_->system_error;
  check(dial_->code);
  return !trouble_;
}

// TLS may hold input that the socket no longer shows, so it reads until the library finds none.
void BrokerConnection::step(int wake_descriptor, const std::function<bool()>& wants_input) {
  if (trouble_ || (is_dialing_ && !finish_dialing(wake_descriptor))) return;
  mosquitto* const client = dial_->client.get();
  const bool reads = wants_input();
  const auto events = static_cast<short>((reads ? POLLIN : 0) | (FROM_MOSQUITTO(want_write)(client) ? POLLOUT : 0));
  std::array<pollfd, 2> watched{{{FROM_MOSQUITTO(socket)(client), events, 0}, {wake_descriptor, POLLIN, 0}}};
  if (events == 0) watched[0].fd = -1;
  poll(watched.data(), watched.size(), reads && may_have_input_ ? 0 : step_ms);
  may_have_input_ = true;
  for (int packet = 0; packet < packets_in_step && may_have_input_ && !trouble_ && wants_input(); ++packet) {
    errno = 0;
    const int code = FROM_MOSQUITTO(loop_read)(client, 1);
    may_have_input_ = errno != EAGAIN;
    check(code);
  }
  if (!trouble_ && FROM_MOSQUITTO(want_write)(client)) check(FROM_MOSQUITTO(loop_write)(client, 1));
  if (!trouble_) FROM_MOSQUITTO(loop_misc)(client);
  if (FROM_MOSQUITTO(socket)(client) < 0) give_up({reads ? "the broker does not answer" : "this reader was too slow"});
}

void BrokerConnection::subscribe(const std::string& filter) {
  check(FROM_MOSQUITTO(subscribe)(dial_->client.get(), nullptr, filter.c_str(), 1));
}

int BrokerConnection::publish(const std::string& topic, std::string_view payload) {
  int id = 0;
  const auto size = static_cast<int>(std::min<std::size_t>(payload.size(), INT_MAX));
  check(FROM_MOSQUITTO(publish)(dial_->client.get(), &id, topic.c_str(), size, payload.data(), 1, false));
  return id;
}

// Closing a socket that has unread input resets it, and the broker might then miss what was written last.
void BrokerConnection::close(bool ends_session) {
  if (trouble_ || is_dialing_) return;
  mosquitto* const client = dial_->client.get();
  const int held = fcntl(FROM_MOSQUITTO(socket)(client), F_DUPFD_CLOEXEC, 0);
  const SessionExpiry at_once(std::chrono::seconds(0));
  FROM_MOSQUITTO(disconnect_v5)(client, 0, speaks_v5_ && ends_session ? at_once.list : nullptr);
  if (held < 0) return;
  shutdown(held, SHUT_WR);
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  std::array<char, 4096> unread{};
  for (pollfd watched{held, POLLIN, 0}; std::chrono::steady_clock::now() < limit && poll(&watched, 1, step_ms) > 0 &&
                                        read(held, unread.data(), unread.size()) > 0;) {
  }
  ::close(held);
}

}  // namespace millrace::mqtt
