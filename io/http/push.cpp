#include "io/http/push.hpp"

#include <fmt/format.h>

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket.hpp>

#include "io/transport/transport.hpp"

namespace millrace::http {
namespace {

using Item = Subscription::Item;

// Keeps proxies from closing a quiet connection, and shows when a client is no longer there.
constexpr std::chrono::seconds sign_of_life_interval{15};

// Nothing that an operation refers to may go before it has ended.
struct Closer {
  Wire& wire;
  ~Closer() { wire.close(); }
};

// Returns nothing when a sign of life is due.
std::vector<Item> next_items(Wire& wire, Subscription& subscription, const bool& is_gone) {
  const Wire::Clock::time_point due = Wire::Clock::now() + sign_of_life_interval;
  for (;;) {
    if (is_gone) throw HungUp();
    const bool is_leaving = wire.is_leaving();
    if (std::vector<Item> items = subscription.take(); !items.empty() || is_leaving) return items;
    if (!wire.run_until([&] { return is_gone || wire.is_leaving() || wire.take_wake(); }, due)) return {};
  }
}

// It writes in pieces, so that a large message is not copied for each client.
class EventWriter {
 public:
  EventWriter(Wire& wire, bool in_chunks) : wire_(wire), in_chunks_(in_chunks) {}

  void add(const Item& item) {
    if (item.kind == Item::Kind::end) {
      add("event: end\ndata: end\n");
    } else if (item.kind == Item::Kind::gap) {
      add(fmt::format("event: gap\ndata: {}\n", item.number));
    } else {
      add(fmt::format("id: {}\n", item.number));
      add_data(*item.text);
    }
    add("\n");
  }

  void add(std::string_view text) {
    while (!text.empty()) {
      if (unwritten_.size() == Wire::piece_bytes) flush(false);
      const std::string_view piece = text.substr(0, Wire::piece_bytes - unwritten_.size());
      unwritten_ += piece;
      text.remove_prefix(piece.size());
    }
  }

  // Something must have been added since the last time.
  void flush(bool is_last) {
    if (in_chunks_)
      unwritten_ = fmt::format("{:x}\r\n{}\r\n{}", unwritten_.size(), unwritten_, is_last ? "0\r\n\r\n" : "");
    wire_.write(unwritten_);
    unwritten_.clear();
  }

 private:
  void add_data(std::string_view text) {
    for (const bool has_returns = text.find('\r') != std::string_view::npos; !text.empty();) {
      const std::string_view line = text.substr(0, has_returns ? text.find_first_of("\r\n") : text.find('\n'));
      text.remove_prefix(std::min(text.size(), line.size() + 1));
      if (line.empty()) continue;
      for (const std::string_view part : {std::string_view("data: "), line, std::string_view("\n")}) add(part);
    }
  }

  Wire& wire_;
  bool in_chunks_;
  std::string unwritten_;
};

class FramePusher {
 public:
  explicit FramePusher(Wire& wire) : wire_(wire), socket_(wire) {
    socket_.read_message_max(Wire::piece_bytes);
    socket_.auto_fragment(false);
  }

  void run(const RawRequest& upgrade, Subscription& subscription) {
    const Closer closer{wire_};
    act([&](auto done) { socket_.async_accept(upgrade, std::move(done)); });
    listen();
    while (push(next_items(wire_, subscription, is_gone_))) {
    }
  }

 private:
  using CloseCode = boost::beast::websocket::close_code;

  bool push(const std::vector<Item>& items) {
    if (items.empty() && wire_.is_leaving()) return part(CloseCode::going_away, "the server is stopping");
    if (items.empty()) act([&](auto done) { socket_.async_ping({}, std::move(done)); });
    return std::ranges::all_of(items, [&](const Item& item) {
      if (item.kind == Item::Kind::gap) return part(CloseCode::policy_error, fmt::format("gap {}", item.number));
      write(item.kind == Item::Kind::end ? end_message : *item.text);
      return item.kind != Item::Kind::end || part(CloseCode::normal, "");
    });
  }

  // A client has nothing to say, but reading is what answers its pings and its closing.
  void listen() {
    heard_.clear();
    socket_.async_read(heard_, Wire::Done([this](ErrorCode error, std::size_t /*bytes*/) {
                         is_gone_ = static_cast<bool>(error);
                         if (!is_gone_) listen();
                       }));
  }

  void write(std::string_view text) {
    const auto pieces = static_cast<int>(text.size() / Wire::piece_bytes);
    const Wire::Clock::time_point limit = wire_.deadline() + std::chrono::seconds(pieces);
    wire_.complete([&](Wire::Done done) { socket_.async_write(asio::buffer(text), std::move(done)); }, limit);
  }

  bool part(CloseCode code, const std::string& reason) {
    act([&](auto done) { socket_.async_close({code, reason}, std::move(done)); });
    return false;
  }

  void act(const std::function<void(std::function<void(ErrorCode)>)>& start) {
    wire_.complete([&](Wire::Done done) { start([done = std::move(done)](ErrorCode error) { done(error, 0); }); },
                   wire_.deadline());
  }

  Wire& wire_;
  boost::beast::websocket::stream<Wire&, false> socket_;
  boost::beast::flat_buffer heard_;
  bool is_gone_ = false;
};

}  // namespace

void push_events(Wire& wire, Subscription& subscription, bool in_chunks) {
  char unexpected = 0;
  bool is_gone = false;
  const Closer closer{wire};
  wire.async_read_some(asio::buffer(&unexpected, 1), [&](ErrorCode /*any*/, std::size_t /*bytes*/) { is_gone = true; });
  subscription.start([&wire] { wire.wake(); });
  EventWriter writer(wire, in_chunks);
  for (bool is_last = false; !is_last;) {
    const std::vector<Item> items = next_items(wire, subscription, is_gone);
    if (items.empty()) writer.add(":\n\n");
    for (const Item& item : items) writer.add(item);
    is_last = items.empty() ? wire.is_leaving() : items.back().kind == Item::Kind::end;
    writer.flush(is_last);
  }
  wire.say_goodbye();
}

void push_frames(Wire& wire, const RawRequest& upgrade, Subscription& subscription) {
  subscription.start([&wire] { wire.wake(); });
  FramePusher(wire).run(upgrade, subscription);
}

}  // namespace millrace::http
