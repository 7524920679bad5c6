// Messages in and out, whatever carries them, and the two control lines of the protocol.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/timestamp.hpp"

namespace millrace {

struct Message {
  std::string_view text;   // Lasts until the next one is received.
  std::uint64_t size = 0;  // More than the text's size if that was cut at the limit.
  std::uint32_t partition = 0;
  std::string_view topic;  // Of MQTT. It lasts as the text does.

  // A notice has no text. It gives the partition's watermark, or else says that it is not to be waited for.
  bool is_notice = false;
  std::optional<Timestamp> watermark;
};

class Connection {
 public:
  enum class Parting : std::uint8_t { waiting, done, unsure };

  virtual ~Connection() = default;

  // Asked, once the work is over, until it is not `waiting`: do both sides know that all has arrived? Without patience
  // it waits only for a peer that is there. Throws IoError if messages are lost.
  virtual Parting part(bool /*is_patient*/) { return Parting::done; }
};

class Receiver : public Connection {
 public:
  // Nothing if there is none yet, unless it may wait. A wait may end with Interrupted.
  virtual std::optional<Message> receive(bool may_wait) = 0;

  // Once receive() has given nothing, this becomes readable when it is worth trying again.
  [[nodiscard]] virtual int descriptor() const = 0;

  // Each has an order and a time of its own. Any thread may tell it which to prefer, by how far each has come.
  [[nodiscard]] virtual std::uint32_t partitions() const { return 1; }
  virtual void note_time(std::uint32_t /*partition*/, Timestamp /*time*/) {}
};

class Sender : public Connection {
 public:
  // Returns false if there was no one to send to. A plain one waits while the other side is behind, and may throw
  // Interrupted.
  virtual bool send(std::string_view message) = 0;

  // Sends `#end`, as the last message.
  virtual void end();

  // A plain one waits until all that was sent has left.
  virtual void close() = 0;

  // One that numbers its messages carries watermarks. It never waits, so its caller must pause while it is full.
  [[nodiscard]] virtual bool is_numbered() const { return false; }
  virtual void promise(Timestamp /*watermark*/) {}
  [[nodiscard]] virtual bool is_full() const { return false; }
};

// Letters and digits that nothing else has.
std::string random_name();

// A stream's name is a random one, and then perhaps an IRI's spelling.
inline std::string_view subject_of_stream(std::string_view name) {
  return name.substr(std::min(name.size(), name.find('<')));
}

// Ends a stream.
inline constexpr std::string_view end_message = "#end";
bool is_end_message(std::string_view message);

// Messages that begin with the same line `#scope ID` share their blank node labels.
std::string_view scope_of_message(std::string_view message);  // Empty without one.
std::string new_scope_line();                                 // With its line feed, and a random ID.

}  // namespace millrace
