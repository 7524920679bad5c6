#include "host/node/wiring.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "host/plan/outputs.hpp"
#include "host/window/scheduler.hpp"

namespace millrace {
namespace {

void add_once(std::vector<std::size_t>& numbers, std::size_t number) {
  if (std::ranges::find(numbers, number) == numbers.end()) numbers.push_back(number);
}

Place place_of_stream(const algebra::Query& query, const std::string& stream) {
  const auto reads_it = [&](const algebra::WindowDeclaration& window) { return window.reads(stream); };
  return place_of(query, std::ranges::find_if(query.windows, reads_it)->range);
}

class Wirer {
 public:
  explicit Wirer(std::span<const Operator> operators) {
    for (const Operator& own : operators) queries_.push_back(own.query);
    wiring_.queries.resize(queries_.size());
    for (std::size_t query = 0; query < queries_.size(); ++query) {
      for (std::string& name : streams_of(queries_[query])) link_to_query(query, std::move(name));
    }
    for (std::size_t query = 0; query < queries_.size(); ++query) put_in_order(query);
  }

  void add_inputs(std::span<const StreamOptions> streams) {
    const StreamOptions* unnamed = nullptr;
    for (const StreamOptions& stream : streams) {
      if (!stream.iri.empty()) {
        supply_by_name(stream);
      } else if (std::exchange(unnamed, &stream) != nullptr) {
        throw UsageError("only one --stream may leave out its IRI", "write --stream IRI=SOURCE");
      }
    }
    std::vector<std::string> missing;
    std::ranges::copy_if(external_, std::back_inserter(missing),
                         [&](const std::string& name) { return !supplies_.contains(name); });
    if (unnamed != nullptr) {
      supply_the_rest(*unnamed, missing);
    } else if (!missing.empty()) {
      throw UsageError(
          fmt::format("{} reads the stream {}, and nothing supplies it", reader_of(missing[0]), missing[0]),
          missing.size() == 1 && streams.empty() ? "add --stream FILE, --stream - or --stream tcp://HOST:PORT"
                                                 : "add --stream IRI=SOURCE, or the query that registers it");
    }
    for (std::size_t query = 0; query < queries_.size(); ++query) {
      for (Wiring::Stream& stream : wiring_.queries[query].streams) {
        if (!stream.is_input) continue;
        stream.origin = input_for(*supplies_.at(stream.name));
        add_once(wiring_.inputs[stream.origin].readers, query);
      }
    }
  }

  void add_sinks(std::span<const OutputOptions> outputs, const OutputOptions& default_output) {
    std::vector<Targets> targets(queries_.size());
    const OutputOptions* unnamed = nullptr;
    for (const OutputOptions& output : outputs) {
      if (!output.iri.empty()) {
        target_by_name(output, targets);
      } else if (std::exchange(unnamed, &output) != nullptr) {
        throw UsageError("only one --out may leave out its IRI", "write --out IRI=SINK");
      }
    }
    bool is_rest_taken = false;
    for (std::size_t query = 0; query < queries_.size(); ++query) {
      if (targets[query].empty() && wiring_.queries[query].readers.empty()) {
        targets[query].push_back(unnamed != nullptr ? unnamed : &default_output);
        is_rest_taken = true;
      }
      for (const OutputOptions* const target : targets[query]) sink_for(*target).queries.push_back(query);
    }
    if (unnamed != nullptr && !is_rest_taken)
      throw UsageError(fmt::format("no results are left for --out {}", unnamed->sink), "write --out IRI=SINK");
  }

  Wiring finish() && { return std::move(wiring_); }

 private:
  using Targets = std::vector<const OutputOptions*>;

  void link_to_query(std::size_t reader, std::string name) {
    Wiring::Stream stream{std::move(name)};
    for (std::size_t number = 0; number < queries_.size(); ++number) {
      const algebra::Query& query = queries_[number];
      if (query.name != stream.name) continue;
      if (!stream.is_input) {
        throw QueryError(place_of(query, query.name_range),
                         fmt::format("{} registers {} too, and {} reads it", queries_[stream.origin].source, query.name,
                                     queries_[reader].source),
                         "give each a name of its own, and read both");
      }
      if (!gives_graphs(query.form)) {
        throw QueryError(place_of_stream(queries_[reader], stream.name),
                         fmt::format("{} is the result of {} in {}, which gives no events", query.name,
                                     name_of(query.form), query.source),
                         "only the stream of a CONSTRUCT or a DESCRIBE can be read");
      }
      stream.is_input = false;
      stream.origin = number;
      add_once(wiring_.queries[number].readers, reader);
    }
    if (stream.is_input && std::ranges::find(external_, stream.name) == external_.end())
      external_.push_back(stream.name);
    wiring_.queries[reader].streams.push_back(std::move(stream));
  }

  void put_in_order(std::size_t query) {
    if (std::ranges::find(wiring_.order, query) != wiring_.order.end()) return;
    if (const auto again = std::ranges::find(path_, query); again != path_.end()) refuse_cycle({again, path_.end()});
    path_.push_back(query);
    for (const Wiring::Stream& stream : wiring_.queries[query].streams) {
      if (!stream.is_input) put_in_order(stream.origin);
    }
    path_.pop_back();
    wiring_.order.push_back(query);
  }

  // Each of `cycle` reads the next.
  [[noreturn]] void refuse_cycle(std::span<const std::size_t> cycle) const {
    const auto next = [&](std::size_t at) -> const algebra::Query& { return queries_[cycle[(at + 1) % cycle.size()]]; };
    const algebra::Query& first = queries_[cycle[0]];
    std::string story = first.source;
    for (std::size_t at = 0; at < cycle.size(); ++at)
      story += fmt::format("{} reads {} from {}", at == 0 ? "" : ", which", next(at).name, next(at).source);
    throw QueryError(place_of_stream(first, next(0).name), "the queries form a cycle: " + story,
                     "no query may depend on its own results");
  }

  // An IRI in an option may use the prefixes and the base of any query.
  [[nodiscard]] std::set<std::string> meanings_of(const std::string& iri) const {
    std::set<std::string> meanings;
    for (const algebra::Query& query : queries_) meanings.insert(spell_iri(iri, query));
    return meanings;
  }

  void supply_by_name(const StreamOptions& stream) {
    const std::set<std::string> meanings = meanings_of(stream.iri);
    bool is_read = false;
    for (const std::string& name : external_) {
      if (!meanings.contains(name)) continue;
      if (!supplies_.emplace(name, &stream).second) throw UsageError(fmt::format("--stream names {} twice", name));
      is_read = true;
    }
    if (is_read) return;
    for (const algebra::Query& query : queries_) {
      if (meanings.contains(query.name))
        throw UsageError(fmt::format("--stream names {}, which {} registers", query.name, query.source));
    }
    throw UsageError(fmt::format("--stream names {}, and no query reads it", spell_iri(stream.iri, queries_[0])),
                     fmt::format("the streams to supply are {}", fmt::join(external_, ", ")));
  }

  void supply_the_rest(const StreamOptions& stream, const std::vector<std::string>& missing) {
    if (missing.empty())
      throw UsageError(fmt::format("no query reads --stream {}: every stream has its source", stream.source));
    if (missing.size() > 1) {
      throw UsageError(fmt::format("--stream {} could be any of {}", stream.source, fmt::join(missing, ", ")),
                       "write --stream IRI=SOURCE for each");
    }
    supplies_[missing[0]] = &stream;
  }

  [[nodiscard]] const std::string& reader_of(const std::string& name) const {
    const auto reads_it = [&](const algebra::Query& query) { return std::ranges::count(streams_of(query), name) > 0; };
    return std::ranges::find_if(queries_, reads_it)->source;
  }

  std::size_t input_for(const StreamOptions& stream) {
    for (std::size_t input = 0; input < wiring_.inputs.size(); ++input) {
      if (wiring_.inputs[input].options.source == stream.source) return input;
    }
    wiring_.inputs.push_back({stream});
    return wiring_.inputs.size() - 1;
  }

  void target_by_name(const OutputOptions& output, std::vector<Targets>& targets) const {
    const std::set<std::string> meanings = meanings_of(output.iri);
    std::set<std::string> registered;
    bool is_written = false;
    for (std::size_t query = 0; query < queries_.size(); ++query) {
      const std::string& name = queries_[query].name;
      if (!name.empty()) registered.insert(name);
      if (!meanings.contains(name)) continue;
      if (std::ranges::count(targets[query], output.sink, &OutputOptions::sink) > 0)
        throw UsageError(fmt::format("--out names {} twice for {}", name, output.sink));
      targets[query].push_back(&output);
      is_written = true;
    }
    if (is_written) return;
    throw UsageError(fmt::format("--out names {}, and no query registers it", spell_iri(output.iri, queries_[0])),
                     registered.empty() ? "" : fmt::format("the names are {}", fmt::join(registered, ", ")));
  }

  Wiring::Sink& sink_for(const OutputOptions& output) {
    for (Wiring::Sink& sink : wiring_.sinks) {
      if (sink.options.sink == output.sink) return sink;
    }
    return wiring_.sinks.emplace_back(Wiring::Sink{output});
  }

  std::vector<algebra::Query> queries_;
  Wiring wiring_;
  std::vector<std::string> external_;  // The streams that are read, and that no query registers.
  std::map<std::string, const StreamOptions*> supplies_;
  std::vector<std::size_t> path_;
};

}  // namespace

Wiring wire(std::span<const Operator> operators, std::span<const StreamOptions> streams,
            std::span<const OutputOptions> outputs, const OutputOptions& default_output) {
  Wirer wirer(operators);
  wirer.add_inputs(streams);
  wirer.add_sinks(outputs, default_output);
  return std::move(wirer).finish();
}

}  // namespace millrace
