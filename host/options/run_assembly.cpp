#include "host/options/run_assembly.hpp"

#include <algorithm>

#include "host/node/operator.hpp"
#include "host/node/query_file.hpp"

namespace millrace {
namespace {

std::size_t endpoints_among(const RunArguments::NamedPlaces& places) {
  return std::ranges::count_if(places, [](const auto& place) { return is_endpoint(place.second); });
}

void check_ends(const RunArguments& given) {
  const std::size_t endpoints = endpoints_among(given.streams);
  const Defaults& defaults = given.defaults;
  if (defaults.input.sort && endpoints > 0 && endpoints == given.streams.size())
    throw UsageError("--sort needs a stream that ends: a file or a pipe", "--lateness orders a live stream");
  if (defaults.input.producers > 0 && endpoints == 0) throw UsageError("--producers needs an endpoint for --stream");
  if (defaults.output.wait_for > 0 && endpoints_among(given.outputs) == 0)
    throw UsageError("--wait-for needs an endpoint for --out");
}

// Among several files, one whose extension has a meaning keeps it.
StreamOptions given_stream(const RunArguments& given, const std::string& iri, const std::string& source) {
  StreamOptions stream = given.defaults.input;
  stream.iri = iri;
  stream.read_from(source);
  if (!is_endpoint(source) && given.streams.size() > 1 && syntax_for_extension(extension_of(source)))
    stream.syntax.reset();
  return stream;
}

OutputOptions given_output(const RunArguments& given, std::size_t queries, const std::string& iri,
                           const std::string& sink) {
  OutputOptions output = given.defaults.output;
  output.iri = iri;
  output.write_to(sink);
  const bool is_one_of_several = given.outputs.size() > 1 || (queries > 1 && !iri.empty());
  if (is_one_of_several && !is_endpoint(sink) && format_for_extension(extension_of(sink))) output.format.reset();
  return output;
}

}  // namespace

std::vector<Operator> read_operators(RunArguments& given, std::span<const QuerySource> queries, Log& log) {
  if (std::ranges::count(queries, "-", &QuerySource::path) > 1)
    throw UsageError("standard input can be read only once");
  const Limits limits = given.process_options().resources.limits;
  if (queries.size() > 1) share_arguments(given.defaults.own.query);
  std::vector<Operator> operators;
  for (const QuerySource& source : queries) {
    Operator& own = operators.emplace_back(Operator{given.defaults.own});
    own.options.query.path = source.path;
    own.options.query.text = source.text;
    own.query = read_operator_query(own.options, limits, log);
    complete(own);
  }
  check_shared_arguments(given.defaults.own.query);
  return operators;
}

RunOptions assemble_run(const RunArguments& given, std::vector<Operator> operators) {
  check_ends(given);
  RunOptions options = given.process_options();
  for (const auto& [iri, source] : given.streams) options.streams.push_back(given_stream(given, iri, source));
  for (const auto& [iri, sink] : given.outputs)
    options.outputs.push_back(given_output(given, operators.size(), iri, sink));
  options.operators = std::move(operators);
  given.give_mappings(options);
  return options;
}

}  // namespace millrace
