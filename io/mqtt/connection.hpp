// One connection to a broker, from its first packet to its last. One thread uses it, and that gets the calls back.
#pragma once

#include <chrono>
#include <memory>

#include "io/mqtt/mqtt.hpp"

namespace millrace::mqtt {

// Why a connection has ended.
struct Trouble {
  enum class Kind : std::uint8_t { passing, lasting, old_protocol };

  std::string cause;
  Kind kind = Kind::passing;
  std::string help;
};

class BrokerConnection;

class Listener {
 public:
  virtual ~Listener() = default;
  virtual void on_connected(BrokerConnection& connection, bool has_session) = 0;
  virtual void on_subscribed(int /*granted_qos*/) {}
  virtual void on_message(std::string_view /*topic*/, std::string_view /*payload*/, bool /*is_retained*/) {}
  virtual void on_published(int /*id*/, bool /*has_subscribers*/) {}
};

struct Greeting {
  std::string client_id;
  bool speaks_v5 = true;           // Otherwise 3.1.1.
  std::chrono::seconds expiry{0};  // For how long the broker is to keep the session. Version 3.1.1 has no limit.
};

class BrokerConnection {
 public:
  // It starts to connect, and does not wait. Throws IoError if the library or the settings are of no use.
  BrokerConnection(const Address& address, const MqttSettings& settings, const Greeting& greeting, Listener& listener);

  // Waits a short while for the broker or for `wake_descriptor`, and does what there is to do. `wants_input` is asked
  // before each packet.
  void step(int wake_descriptor, const std::function<bool()>& wants_input);

  void subscribe(const std::string& filter);
  int publish(const std::string& topic, std::string_view payload);  // Returns its id.

  // It waits a little, so that the broker gets the last acknowledgements.
  void close(bool ends_session);

  void give_up(Trouble trouble);
  [[nodiscard]] const std::optional<Trouble>& trouble() const { return trouble_; }

 private:
  struct Dial;

  void set_callbacks();
  bool finish_dialing(int wake_descriptor);
  void check(int code);
  void note_refusal(int reason, std::string_view what);

  Listener& listener_;
  bool speaks_v5_;
  bool has_tls_;
  std::shared_ptr<Dial> dial_;
  bool is_dialing_ = true;
  bool may_have_input_ = false;
  std::optional<Trouble> trouble_;
};

}  // namespace millrace::mqtt
