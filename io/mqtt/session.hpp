// A thread that stays connected to a broker, for a subscriber or a publisher.
#pragma once

#include <exception>
#include <mutex>
#include <thread>

#include "io/mqtt/connection.hpp"
#include "io/state/bell.hpp"

namespace millrace::mqtt {

// What a message in a queue costs besides its text.
inline constexpr std::size_t queued_message_bytes = 64;

// The virtual functions run on its thread, so a derived class must call stop() in its destructor.
class Session : protected Listener {
 protected:
  enum class Memory : std::uint8_t { none, while_running, between_runs };  // What the broker is asked to keep.

  explicit Session(Endpoint endpoint);

  // Waits until note_ready(). Throws the failure, or Interrupted.
  void start(std::string client_id, Memory memory);
  void stop();

  void note_ready();

  // While it does not, the broker is not read, and no new connection is made.
  virtual bool wants_input() { return true; }
  virtual void work(BrokerConnection& /*connection*/) {}

  void throw_if_failed() const;
  [[nodiscard]] bool is_stopping() const;

  static std::string new_client_id();

  Endpoint endpoint_;
  Address address_;
  std::mutex mutex_;  // For the queue of a derived class.
  Bell wake_;         // Of the thread.
  Bell news_;         // For the user.

 private:
  void stay_connected();
  std::optional<Trouble> converse();

  Greeting greeting_;
  Memory memory_ = Memory::none;
  bool is_ready_ = false;  // This connection.
  std::atomic<bool> was_ready_ = false;
  std::atomic<bool> is_closing_ = false;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace millrace::mqtt
