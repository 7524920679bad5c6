#include "host/network/checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/node/sink_format.hpp"
#include "host/plan/outputs.hpp"

namespace millrace {
namespace {

void check_stream(const Network& network, const Network::Stream& stream) {
  const auto& [name, place] = stream.name;
  if (!stream.writer) {
    if (stream.input.source.empty()) {
      throw QueryError(place,
                       fmt::format("{} reads the stream {}, and nobody writes it",
                                   network.members[stream.readers[0]].own.options.name, name),
                       network.is_of_dscep
                           ? fmt::format("set KAFKA_BROKER in scepconfig.properties, or add --stream {}=FILE", name)
                           : "give it a [[stream]] with a `from`, or add the operator that registers it");
    }
    const Transport transport = transport_of(stream.input.source);
    if ((transport == Transport::file || transport == Transport::kafka || transport == Transport::mqtt) &&
        (!stream.node.empty() || !stream.via.empty())) {
      throw QueryError(
          place,
          fmt::format("each node reads {} by itself, so this stream has no `node` and no `via`", stream.input.source),
          "to have a file on one machine only, make `from` a link:// and send the file with `millrace produce`");
    }
    if (!stream.outputs.empty())
      throw QueryError(place, fmt::format("no operator writes {}, so it has nothing for a `to`", name));
    return;
  }
  Operator writer = network.members[*stream.writer].own;
  if (!stream.input.source.empty() && !network.is_of_dscep)
    throw QueryError(place,
                     fmt::format("the operator {} writes {}, so it cannot have a `from`", writer.options.name, name));
  if (!stream.readers.empty() && (!gives_graphs(writer.query.form) || writer.options.command.is_client)) {
    const Network::Member& reader = network.members[stream.readers[0]];
    throw QueryError(reader.place,
                     fmt::format("{} reads {}, and the operator {} gives no events", reader.own.options.name, name,
                                 writer.options.name),
                     "only the stream of a CONSTRUCT, a DESCRIBE or an operator's command can be read");
  }
  try {
    for (const OutputOptions& output : stream.outputs) fit_format(output, std::array{&writer});
  } catch (const UsageError& error) {
    throw QueryError(place, error.what(), error.help());
  }
}

class CycleFinder {
 public:
  explicit CycleFinder(const Network& network) : network_(network), is_clear_(network.members.size()) {}

  void visit(std::size_t member) {
    if (is_clear_[member]) return;
    if (const auto again = std::ranges::find(path_, member); again != path_.end()) refuse({again, path_.end()});
    path_.push_back(member);
    for (const std::size_t stream : network_.members[member].reads) {
      if (const std::optional<std::size_t> writer = network_.streams[stream].writer) visit(*writer);
    }
    path_.pop_back();
    is_clear_[member] = true;
  }

 private:
  // Each reads the next.
  [[noreturn]] void refuse(std::span<const std::size_t> cycle) const {
    const Network::Member& first = network_.members[cycle[0]];
    std::string story = first.own.options.name;
    for (std::size_t at = 0; at < cycle.size(); ++at) {
      const Network::Member& next = network_.members[cycle[(at + 1) % cycle.size()]];
      story += fmt::format("{} reads {} from {}", at == 0 ? "" : ", which", network_.streams[next.writes].name.text,
                           next.own.options.name);
    }
    throw QueryError(first.place, "the operators form a cycle: " + story, "no operator may depend on its own results");
  }

  const Network& network_;
  std::vector<bool> is_clear_;
  std::vector<std::size_t> path_;
};

// Two streams cannot be told apart on one link, or in one topic.
void check_addresses_differ(const Network& network) {
  std::map<std::string, Place> taken;
  const auto take = [&](const std::string& address, const Place& place) {
    if (!is_endpoint(address)) return;
    const auto [earlier, is_new] = taken.try_emplace(address, place);
    if (!is_new)
      throw QueryError(place, fmt::format("{} is in use already, at {}", address, to_string(earlier->second)));
  };
  for (const Network::Member& member : network.members) take(member.workers.address.text, member.workers.address.place);
  for (const Network::Stream& stream : network.streams) {
    take(stream.via.address.text, stream.via.address.place);
    if (!stream.writer) take(stream.input.source, stream.name.place);
  }
  for (const Network::Stream& stream : network.streams) {
    for (const OutputOptions& output : stream.outputs) {
      if (taken.contains(output.sink)) take(output.sink, stream.name.place);
    }
  }
}

}  // namespace

void check_network(const Network& network) {
  for (const Network::Stream& stream : network.streams) check_stream(network, stream);
  CycleFinder finder(network);
  for (std::size_t member = 0; member < network.members.size(); ++member) finder.visit(member);
  check_addresses_differ(network);
}

void check_links(const Network& network) {
  for (const Network::Stream& stream : network.streams) {
    const std::vector<std::string> readers = network.far_readers(stream);
    const bool is_in_topic = network.is_of_dscep && transport_of(stream.input.source) == Transport::kafka;
    if (readers.empty() || !stream.via.empty() || is_in_topic) continue;
    throw QueryError(
        stream.name.place,
        fmt::format("{} has no way from the node {} to the node {}", stream.name.text, stream.node, readers[0]),
        network.is_of_dscep ? "set KAFKA_BROKER in scepconfig.properties"
                            : "give its [[stream]] a `via`, such as link://HOST:PORT or kafka://BROKERS/TOPIC");
  }
  for (const Network::Member& member : network.members) {
    if (!network.keys.empty() && !network.keys.contains(member.node))
      throw QueryError(member.place, fmt::format("[keys] has none for the node {}", member.node));
  }
}

}  // namespace millrace
