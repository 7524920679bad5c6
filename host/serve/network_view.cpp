#include "host/serve/network_view.hpp"

#include <fmt/format.h>

#include "host/serve/result_sender.hpp"
#include "io/read/document_source.hpp"
#include "io/text/spelling.hpp"

namespace millrace::serve {
namespace {

std::string address_of_tap(const Query& query) {
  return fmt::format("{}the results of {}", local_scheme, query.name());
}

}  // namespace

NetworkView::NetworkView(RunOptions& run, const ChannelLimits& limits, RejectLog& rejects)
    : wiring_(wire(run.operators, run.streams, run.outputs, run.default_output)),
      rejects_(rejects),
      inputs_(wiring_.inputs.size()) {
  Directory directory;
  for (const Operator& own : run.operators) {
    const std::string text = own.options.command.words.empty() ? own.query.text : "";
    const auto& query = queries_.emplace_back(
        std::make_shared<Query>(QueryDefinition{own.options.name, text}, own, std::make_shared<Channel>(limits)));
    directory.queries[query->name()] = {query};
    if (query->writes()) directory.streams[query->writes()->iri()] = {query->writes()};
    run.taps.push_back({.sink = address_of_tap(*query)});
  }
  for (const Wiring::Query& query : wiring_.queries) {
    for (const Wiring::Stream& stream : query.streams) {
      if (!stream.is_input) continue;
      const std::string iri(without_brackets(stream.name));
      std::shared_ptr<Stream>& shown = directory.streams[iri].stream;
      if (!shown) shown = std::make_shared<Stream>(iri, "", std::make_shared<Channel>(limits));
      inputs_[stream.origin] = {shown, Document{wiring_.inputs[stream.origin].options.source}.name()};
    }
  }
  directory_ = std::make_shared<Directory>(std::move(directory));
  run.watcher = this;
  run.transport.local = this;
}

void NetworkView::observe(const RunStatus& status) {
  for (std::size_t number = 0; const RunStatus::Input& input : status.inputs)
    inputs_[number++].stream->set_counts({.events = input.events, .rejected = input.rejected, .latest = input.reached});
  for (const std::size_t number : wiring_.order) {
    RunStatus::Input all;
    for (const Wiring::Stream& stream : wiring_.queries[number].streams) {
      add_to(all, stream.is_input ? status.inputs[stream.origin]
                                  : RunStatus::Input{queries_[stream.origin]->results()->start_of_last(0) - 1});
    }
    queries_[number]->set_counts(all, status.queries[number], status.held_bytes);
  }
}

void NetworkView::leave_out(const Error& reason, bool is_late, std::string_view statements) {
  const std::string& source = reason.place().source;
  const auto input = std::ranges::find_if(
      inputs_, [&](const Input& each) { return source == each.source || source.starts_with(each.source + ' '); });
  rejects_.add({is_late, input == inputs_.end() ? "" : input->stream->iri()}, reason, statements);
}

std::unique_ptr<Receiver> NetworkView::open_receiver(const Endpoint& endpoint) {
  throw UsageError(endpoint.address + " is neither a file nor an endpoint", std::string(endpoint_forms));
}

std::unique_ptr<Sender> NetworkView::open_sender(const Endpoint& endpoint) {
  const auto query =
      std::ranges::find(queries_, endpoint.address, [](const auto& each) { return address_of_tap(*each); });
  if (query == queries_.end()) open_receiver(endpoint);
  return open_result_tap(*(*query)->results());
}

}  // namespace millrace::serve
