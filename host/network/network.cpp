#include "host/network/network.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "host/mapping/mapped_sources.hpp"
#include "host/network/checks.hpp"
#include "host/node/operator.hpp"
#include "host/node/query_file.hpp"
#include "host/query/printer.hpp"
#include "host/window/scheduler.hpp"
#include "io/text/unicode.hpp"

namespace millrace {
namespace {

class Builder {
 public:
  Builder(Draft draft, const Defaults& defaults, const Limits& limits, Log& log)
      : draft_(std::move(draft)), defaults_(defaults) {
    network_ = {.keys = draft_.keys, .kafka = draft_.kafka, .is_of_dscep = draft_.is_of_dscep};
    for (const Draft::Operator& stated : draft_.operators) {
      if (const Network::Member* const twin = member_named(stated.options.name))
        throw QueryError(stated.place,
                         fmt::format("there is an operator of this name already, at {}", to_string(twin->place)));
      network_.members.push_back(
          {{stated.options, read_at(stated, limits, log)}, stated.place, stated.node, stated.workers});
    }
    check_shared_arguments(defaults.own.query);
    for (std::size_t number = 0; number < draft_.operators.size(); ++number) name_results(number);
    for (std::size_t number = 0; number < draft_.operators.size(); ++number) give_windows(number);
    std::ranges::for_each(draft_.streams, std::bind_front(&Builder::describe, this));
  }

  void redirect(const Redirection& redirection) {
    const Stated name{redirection.stream};
    const auto is_meant = [&](const Network::Stream& stream) {
      if (!name.text.empty()) return stream.iri == iri_of(name);
      return redirection.is_source ? !stream.writer : stream.readers.empty();
    };
    const char* const option = redirection.is_source ? "--stream" : "--out";
    const auto stream = std::ranges::find_if(network_.streams, is_meant);
    if (std::ranges::count_if(network_.streams, is_meant) != 1 || redirection.is_source == stream->writer.has_value()) {
      std::vector<std::string> names;
      for (const Network::Stream& each : network_.streams) {
        if (redirection.is_source != each.writer.has_value()) names.push_back(each.name.text);
      }
      throw UsageError(fmt::format("{} must name one of {}", option, fmt::join(names, ", ")),
                       fmt::format("write {} NAME={}", option, redirection.place));
    }
    if (redirection.is_source) {
      if (network_.is_of_dscep) stream->input = defaults_.input;
      stream->input.read_from(redirection.place);
      if (transport_of(redirection.place) == Transport::plain || transport_of(redirection.place) == Transport::link)
        return;
      stream->node.clear();
      stream->via = {};
      return;
    }
    OutputOptions output = stream->outputs.empty() ? defaults_.output : stream->outputs.front();
    if (defaults_.output.format || format_for_extension(extension_of(redirection.place)))
      output.format = defaults_.output.format;
    const bool has_no_format = !output.format && !format_for_extension(extension_of(redirection.place));
    if (network_.is_of_dscep && has_no_format) output.format = ResultFormat::dscep;
    output.write_to(redirection.place);
    if (redirected_.insert(stream->iri).second) stream->outputs.clear();
    stream->outputs.push_back(std::move(output));
  }

  // One with no name is for each stream from outside that has none, unless that is a file of RDF.
  void give_mapping(const std::string& name, const std::string& path) {
    bool is_taken = false;
    for (Network::Stream& stream : network_.streams) {
      const bool is_meant = name.empty() ? !stream.input.mapping.is_given() && may_be_records(stream.input.source)
                                         : stream.iri == iri_of({name});
      if (stream.writer || !is_meant) continue;
      stream.input.mapping.path = path;
      is_taken = true;
    }
    if (!is_taken)
      throw UsageError(fmt::format("--mapping {} is for no stream from outside", name.empty() ? path : name));
  }

  Network finish() && {
    for (Network::Stream& stream : network_.streams) {
      const Transport transport = transport_of(stream.input.source);
      if (stream.writer) stream.node = network_.members[*stream.writer].node;
      if (stream.node.empty() && (transport == Transport::plain || transport == Transport::link))
        stream.node = network_.members[stream.readers.front()].node;
      if (stream.readers.empty() && stream.outputs.empty()) stream.outputs.emplace_back(defaults_.output).write_to("-");
    }
    check_network(network_);
    return std::move(network_);
  }

 private:
  static algebra::Query read_at(const Draft::Operator& stated, const Limits& limits, Log& log) {
    try {
      return read_operator_query(stated.options, limits, log);
    } catch (const IoError& error) {
      throw IoError(
          stated.place,
          fmt::format("{}: {}", error.place().source.empty() ? stated.options.query.path : error.place().source,
                      error.what()),
          error.help());
    } catch (const UsageError& error) {
      throw QueryError(error.place().source.empty() ? stated.place : error.place(),
                       fmt::format("in the operator {}, {}", stated.options.name, error.what()), error.help());
    }
  }

  [[nodiscard]] const Network::Member* member_named(const std::string& name) const {
    const auto found = std::ranges::find(network_.members, name,
                                         [](const Network::Member& member) { return member.own.options.name; });
    return found == network_.members.end() ? nullptr : &*found;
  }

  [[nodiscard]] bool is_in_a_query(const std::string& iri) const {
    return std::ranges::any_of(network_.members, [&](const Network::Member& member) {
      return member.own.query.name == iri || std::ranges::count(streams_of(member.own.query), iri) > 0;
    });
  }

  // An IRI may use the prefixes and the base of any query. A word that means nothing to them gets an IRI of ours.
  [[nodiscard]] std::string spell(const Stated& name) const {
    if (name.text.empty() || !std::ranges::all_of(name.text, [](unsigned char byte) {
          return is_iri_character(byte) || byte == '<' || byte == '>';
        }))
      throw QueryError(name.place, fmt::format("\"{}\" cannot be a name: it must be a word or an IRI", name.text));
    const std::string as_it_is = name.text.starts_with('<') ? name.text : '<' + name.text + '>';
    const bool is_word = name.text.find(':') == std::string::npos;
    std::string best = is_word ? "<urn:millrace:" + as_it_is.substr(1) : as_it_is;
    for (const Network::Member& member : network_.members) {
      std::string meaning = spell_iri(name.text, member.own.query);
      if (!network_.is_of_dscep && is_in_a_query(meaning)) return meaning;
      if (!is_word && best == as_it_is) best = std::move(meaning);
    }
    return best;
  }

  [[nodiscard]] std::string iri_of(const Stated& name) const {
    const auto known =
        std::ranges::find(network_.streams, name.text, [](const Network::Stream& stream) { return stream.name.text; });
    if (known != network_.streams.end()) return known->iri;
    const Network::Member* const member = member_named(name.text);
    return member != nullptr ? member->own.query.name : spell(name);
  }

  std::size_t stream_for(const std::string& iri, const Stated& name) {
    const auto known = std::ranges::find(network_.streams, iri, &Network::Stream::iri);
    if (known != network_.streams.end()) return known - network_.streams.begin();
    network_.streams.push_back({iri, name, defaults_.input});
    return network_.streams.size() - 1;
  }

  void name_results(std::size_t number) {
    const Draft::Operator& stated = draft_.operators[number];
    Network::Member& member = network_.members[number];
    algebra::Query& query = member.own.query;
    Stated name = stated.writes.text.empty() ? Stated{stated.options.name, stated.place} : stated.writes;
    if (stated.writes.text.empty() && !query.name.empty()) {
      if (!query.name.starts_with("<file:")) name.text = print_spelling(query, query.name);
    } else {
      query.name = spell(name);
    }
    Network::Stream& stream = network_.streams[member.writes = stream_for(query.name, name)];
    if (stream.writer) {
      throw QueryError(
          name.place,
          fmt::format("the operator {} writes {} too", network_.members[*stream.writer].own.options.name, name.text),
          "give each a stream of its own; an operator's `reads` can merge them");
    }
    stream.writer = number;
  }

  void give_windows(std::size_t number) {
    const Draft::Operator& stated = draft_.operators[number];
    Network::Member& member = network_.members[number];
    algebra::Query& query = member.own.query;
    std::vector<std::string> iris;
    iris.reserve(stated.reads.size());
    for (const Stated& name : stated.reads) stream_for(iris.emplace_back(iri_of(name)), name);
    try {
      redirect_windows(query, iris,
                       stated.window.text.empty() ? std::nullopt : std::optional(parse_window(stated.window.text)));
    } catch (const SyntaxError& error) {
      throw SyntaxError(stated.window.place, error.what(), error.help());
    }
    if (query.windows.empty() && !iris.empty()) {
      throw QueryError(stated.place,
                       fmt::format("{} has no window, and its query has none either", stated.options.name),
                       network_.is_of_dscep ? "add its windowInfo" : "add a `window`");
    }
    if (member.own.options.event_id.empty() && id_variable(query, stated.usual_event_id) &&
        std::ranges::none_of(query.construct_template,
                             [](const algebra::TemplateQuad& quad) { return quad.graph.has_value(); }))
      member.own.options.event_id = stated.usual_event_id;
    complete(member.own);
    for (const std::string& iri : streams_of(query)) {
      const auto window = std::ranges::find_if(query.windows, [&](const auto& each) { return each.reads(iri); });
      member.reads.push_back(stream_for(iri, {print_spelling(query, iri), place_of(query, window->range)}));
      network_.streams[member.reads.back()].readers.push_back(number);
    }
  }

  void describe(const Draft::Stream& stated) {
    const auto stream = std::ranges::find(network_.streams, iri_of(stated.name), &Network::Stream::iri);
    if (stream == network_.streams.end()) {
      std::vector<std::string> names;
      names.reserve(network_.streams.size());
      for (const Network::Stream& each : network_.streams) names.push_back(each.name.text);
      throw QueryError(stated.name.place, fmt::format("no operator reads or writes the stream {}", stated.name.text),
                       fmt::format("the streams are {}", fmt::join(names, ", ")));
    }
    if (!described_.insert(stream->iri).second)
      throw QueryError(stated.name.place,
                       fmt::format("this stream is described already, at {}", to_string(stream->name.place)));
    const auto is_on_it = [&](std::size_t reader) { return network_.members[reader].node == stated.node.text; };
    if (!stated.node.text.empty() && (stream->writer || std::ranges::none_of(stream->readers, is_on_it)))
      throw QueryError(stated.node.place, "only a stream from outside has a node, which must be one that reads it");
    stream->name = stated.name;
    stream->input = stated.input;
    stream->outputs = stated.outputs;
    stream->via = stated.via;
    stream->node = stated.node.text;
  }

  Draft draft_;
  const Defaults& defaults_;
  Network network_;
  std::set<std::string> described_;
  std::set<std::string> redirected_;
};

void add_node(std::vector<std::string>& nodes, const std::string& node) {
  if (std::ranges::count(nodes, node) == 0) nodes.push_back(node);
}

}  // namespace

std::string path_beside(const std::string& file, const std::string& path) {
  if (path == "-" || is_endpoint(path)) return path;
  return std::filesystem::path(file).parent_path() / path;
}

std::vector<std::string> Network::nodes() const {
  std::vector<std::string> names;
  for (const Member& member : members) add_node(names, member.node);
  return names;
}

std::vector<std::string> Network::far_readers(const Stream& stream) const {
  std::vector<std::string> names;
  for (const std::size_t reader : stream.readers) {
    if (!stream.node.empty() && members[reader].node != stream.node) add_node(names, members[reader].node);
  }
  return names;
}

Network make_network(Draft draft, std::span<const Redirection> redirections, const Defaults& defaults,
                     const Limits& limits, Log& log) {
  Builder builder(std::move(draft), defaults, limits, log);
  for (const Redirection& redirection : redirections) builder.redirect(redirection);
  for (const auto& [name, path] : defaults.mappings) builder.give_mapping(name, path);
  return std::move(builder).finish();
}

}  // namespace millrace
