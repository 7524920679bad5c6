#include "host/node/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "host/node/identity.hpp"
#include "host/node/relay.hpp"
#include "host/node/sources.hpp"
#include "io/read/document_source.hpp"

namespace millrace {
namespace {

// A GPU's block has about a batch of lines. Its reader needs ten times its bytes, and as much is left for the rest.
constexpr std::uint64_t usual_line_bytes = 128;
constexpr std::uint64_t reader_growth = 20;

constexpr std::uint64_t fewest_blocks_for_auto = 8;

// Rules take every batch to the host, so for them `auto` has nothing to gain.
std::optional<DeviceReading::Options> device_reading_for(const Wiring::Input& input, const Inlet::Queries& queries,
                                                         const TextMemories& gpus, const Pace& pace) {
  if (gpus.empty() || input.options.mapping.is_given()) return std::nullopt;
  const std::uint64_t wanted = std::min(pace.batch.triples, gpu_batches.triples) * usual_line_bytes;
  const std::uint64_t room = gpus.front()->budget().limit() * gpus.size() / pace.threads / reader_growth;
  std::error_code is_no_file;
  const bool is_large =
      std::filesystem::file_size(input.options.source, is_no_file) >= wanted * fewest_blocks_for_auto && !is_no_file;
  bool is_forced = true;
  for (const std::size_t reader : input.readers) {
    const RunningQuery& query = queries[reader];
    if (query.backend() == BackendChoice::gpu) continue;
    if (query.backend() == BackendChoice::cpu || !is_large || query.has_rules()) return std::nullopt;
    is_forced = false;
  }
  return DeviceReading::Options{pace.threads, gpus, std::max(block_bytes, std::min(wanted, room)), is_forced};
}

}  // namespace

Inputs::Input::Input(std::size_t number, const Wiring& wiring, const Inlet::Queries& queries, const RunOptions& options)
    : wired(wiring.inputs[number]),
      record(fmt::format("input {}", number + 1)),
      inlet(Inlet::OfInput{number}, wiring, queries, options) {}

Inputs::Inputs(const RunOptions& options, const Wiring& wiring, Inlet::Queries& queries, Connections& connections,
               Log& log)
    : options_(options), queries_(queries), connections_(connections) {
  while (inputs_.size() < wiring.inputs.size()) {
    Input& input = inputs_.emplace_back(inputs_.size(), wiring, queries, options);
    const std::string& source = input.wired.options.source;
    if (connections.state() == nullptr || is_endpoint(source)) continue;
    input.bookmark.emplace(source, *connections.state(), input.record + " place",
                           [&](const Error& warning) { log.warn(warning); });
  }
}

void Inputs::listen() {
  for (Input& input : inputs_) {
    if (is_endpoint(input.wired.options.source)) listen(input);
  }
  if (!is_endpoint(options_.kb_updates.source)) return;
  patches_ = make_patch_source(
      connections_.open_receiver(connections_.endpoint(options_.kb_updates.source, false, "updates peers"),
                                 {options_.resources.limits.message_bytes}),
      patch_options());
  keep("updates messages", *patches_);
}

void Inputs::listen(Input& input) {
  const StreamOptions& stream = input.wired.options;
  Endpoint endpoint = connections_.endpoint(stream.source, stream.dials, input.record + " peers", stream.server_key);
  if (stream.dials) endpoint.subject = without_folder(stream.iri);
  std::shared_ptr<Receiver> receiver = connections_.open_receiver(
      endpoint, {input.inlet.options().limits.message_bytes, stream.is_results, options_.idle});
  input.receiver = receiver.get();
  if (!stream.relay.empty()) {
    endpoint = connections_.endpoint(stream.relay, false, input.record + " relay");
    endpoint.subject = without_folder(stream.iri);
    std::shared_ptr<Sender> sender = connections_.open_sender(endpoint, {.readers = stream.relay_readers});
    input.relay = sender.get();
    receiver =
        relayed(std::move(receiver), std::move(sender), stream.producers, connections_.state(), input.record + " ends");
  }
  input.source = source_of_messages(std::move(receiver), stream, input.inlet.scope(), options_.resources.limits);
  keep(input.record + " messages", *input.source);
}

void Inputs::keep(const std::string& record, ChunkSource& source) {
  if (connections_.state() != nullptr)
    connections_.state()->keep(record, [&source](Archive& archive) { source.transfer(archive); });
}

void Inputs::open(const ReaderContext& context, Budget& held_updates, const TextMemories& gpus, const Pace& pace,
                  const Stop& stop) {
  for (Input& input : inputs_) {
    open(input, context, stop);
    const ReadOptions& read_options = input.inlet.options();
    const auto reading = device_reading_for(input.wired, queries_, gpus, pace);
    if (reading && DeviceReading::can_read(read_options)) input.device.emplace(read_options, *reading);
    for_pipeline_.push_back({*input.source, read_options, *input.distributor, input.device ? &*input.device : nullptr});
  }
  if (!options_.kb_updates.source.empty())
    open_updates({held_updates, context.rejects, context.log, context.stats}, stop);
}

void Inputs::open(Input& input, const ReaderContext& context, const Stop& stop) {
  const StreamOptions& stream = input.wired.options;
  input.inlet.serve(input.wired.readers, queries_);
  if (!input.source)
    input.source = source_of_file(stream, input.inlet.scope(), options_.resources.limits, stop.descriptor());
  const Distributor::Options rules{.sort = stream.sort,
                                   .is_live = !input.source->progress(),
                                   .is_results = stream.is_results,
                                   .idle = options_.idle,
                                   .receiver = input.receiver};
  Distributor& distributor =
      input.distributor.emplace(Document{stream.source}.name(), input.inlet.options(), rules, context);
  if (State* const state = connections_.state()) {
    input.inlet.keep(*state, input.record + " triples");
    state->keep(input.record, [&distributor](Archive& archive) { archive(distributor); });
    if (input.bookmark) distributor.follow(*input.bookmark, *input.source, stop);
    if (state->is_resumed() && !acknowledges(stream.source) && is_endpoint(stream.source)) distributor.expect_gap();
  }
}

PatchOptions Inputs::patch_options() const {
  return {Document{options_.kb_updates.source}.name(), options_.resources.limits, waits_for_live_updates(),
          options_.kb_updates.time_unit, options_.kb_updates.max_ahead};
}

void Inputs::open_updates(const ReaderContext& context, const Stop& stop) {
  if (!patches_) patches_ = open_patch(options_.kb_updates.source, patch_options(), stop.descriptor());
  std::vector<ChangingKb*> readers;
  for (RunningQuery& query : queries_) {
    if (query.changes() != nullptr) readers.push_back(query.changes());
  }
  const bool is_live = !patches_->progress();
  updates_.emplace(UpdateFeed::Options{.source_name = patch_options().name,
                                       .is_live = is_live,
                                       .is_endpoint = is_endpoint(options_.kb_updates.source),
                                       .is_waited_for = !is_live || waits_for_live_updates(),
                                       .idle = options_.idle},
                   std::move(readers), context);
  if (connections_.state() != nullptr)
    connections_.state()->keep("updates", [this](Archive& archive) { archive(*updates_); });
  for_pipeline_.push_back({*patches_, for_patches_, *updates_});
}

std::vector<Dataflow::Input> Inputs::for_dataflow() {
  std::vector<Dataflow::Input> all;
  all.reserve(inputs_.size());
  for (Input& input : inputs_) all.push_back({*input.distributor, input.relay});
  return all;
}

bool Inputs::has_open_event() const {
  return std::ranges::any_of(inputs_, [](const Input& input) { return input.distributor->has_open_event(); });
}

void Inputs::hang_up() {
  for (Input& input : inputs_) input.source.reset();
  patches_.reset();
}

}  // namespace millrace
