#include "host/node/convert.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/node/event_reader.hpp"
#include "host/node/file_guard.hpp"
#include "host/node/kb_file.hpp"
#include "host/node/pipeline.hpp"
#include "host/node/sources.hpp"
#include "io/read/document_source.hpp"
#include "io/text/iri.hpp"
#include "io/write/event_separator.hpp"
#include "io/write/formatters.hpp"
#include "io/write/output_file.hpp"

namespace millrace {
namespace {

class Converter final : public ChunkConsumer, EventHandler {
 public:
  Converter(const ConvertOptions& options, Log& log) : options_(options), log_(log), file_(options.output) {
    if (options.to == RdfSyntax::jelly) encoder_.emplace(options.jelly).add_options();
  }

  void start_input(const std::string& path, const ReadOptions& reading) {
    input_.path = path;
    name_ = Document{path}.name();
    lines_ = 0;
    if (reading.events) assembler_.emplace(name_, reading, false, static_cast<EventHandler&>(*this));
  }

  void consume(std::shared_ptr<Chunk> chunk, std::optional<double> progress) override {
    if (assembler_) {
      assembler_->add(chunk);
    } else {
      copy(*chunk);
    }
    write();
    log_.progress({name_, progress, statements_, "statements"});
  }

  void input_ended() override {
    if (assembler_) assembler_->finish();
  }

  void input_paused() override {
    if (!options_.jelly.is_grouped) end_frame();
    write();
  }

  void end_input() {
    if (encoder_) encoder_->end_graph();
    end_frame();
    write();
  }

  void close() { file_.close(); }

 private:
  void copy(const Chunk& chunk) {
    show_warnings(chunk, input_, log_);
    std::uint32_t next = 0;
    std::string_view graph;
    for (const Section& section : chunk.sections) {
      add_triples(chunk, std::exchange(next, section.triples_begin), section.triples_begin, graph);
      if (section.fault != no_fault) raise_fault(chunk, input_, lines_);
      graph = chunk.spelling(section.name);
      if (!graph.empty() && !options_.has_graphs()) refuse_graph(graph, lines_ + section.line);
    }
    add_triples(chunk, next, chunk.triples.size(), graph);
    lines_ += chunk.lines;
  }

  void accept(Event event) override {
    const std::string_view name = event.first.name();
    const std::string time = timestamp_spelling(event.time);
    if (name == last_event_) add({separator_name, vocabulary::prov_generated_at_time, time});
    last_event_ = name;
    add({name, vocabulary::prov_generated_at_time, time});
    const Section& section = *event.first.section;
    if (event.size > 0) add_triples(*event.first.chunk, section.triples_begin, section.triples_end, name);
  }

  void reject(const Fault& fault, const Event& /*event*/) override { fault.raise(); }
  void warn(const Error& warning) override { log_.warn(warning); }

  void add_triples(const Chunk& chunk, std::size_t begin, std::size_t end, std::string_view graph) {
    for (const auto& [subject, predicate, object] : std::span(chunk.triples).subspan(begin, end - begin))
      add({chunk.spelling(subject), chunk.spelling(predicate), chunk.spelling(object), graph});
  }

  [[noreturn]] void refuse_graph(std::string_view graph, std::uint64_t line) const {
    throw SyntaxError(Place{name_, line},
                      fmt::format("this statement is in the graph {:.200}, and the output has only triples", graph),
                      "write N-Quads, or Jelly of quads or graphs");
  }

  void add(const Statement& statement) {
    ++statements_;
    if (encoder_) {
      encode(statement);
      return;
    }
    for (const std::string_view term : {statement.subject, statement.predicate, statement.object, statement.graph}) {
      if (!term.empty()) text_.append(term) += ' ';
    }
    text_ += ".\n";
  }

  void encode(const Statement& statement) {
    const bool is_full = in_frame_ == options_.frame_statements || encoder_->frame_bytes() >= jelly::usual_frame_bytes;
    if (is_full && !options_.jelly.is_grouped) end_frame();
    try {
      encoder_->add(statement);
    } catch (const LimitError& error) {
      throw LimitError(Place{name_}, error.what(), error.help());
    }
    ++in_frame_;
  }

  // An empty frame matters only where it stands for an empty input.
  void end_frame() {
    if (encoder_ && (encoder_->frame_bytes() > 0 || options_.jelly.is_grouped)) encoder_->end_frame(text_);
    in_frame_ = 0;
  }

  // After a failure, none of the text is written again.
  void write() {
    std::swap(text_, written_);
    text_.clear();
    file_.write(written_);
  }

  const ConvertOptions& options_;
  Log& log_;
  OutputFile file_;
  std::optional<jelly::Encoder> encoder_;
  std::optional<EventAssembler> assembler_;
  std::string last_event_;
  Dataset::File input_;
  std::string name_;
  std::string text_;
  std::string written_;
  std::uint64_t lines_ = 0;
  std::uint64_t statements_ = 0;
  std::uint64_t in_frame_ = 0;
};

// Labels can all stay as they are where no node is anonymous, and no other document needs labels of its own.
Document document_of(const ConvertOptions& options, std::size_t number) {
  const std::string& path = options.inputs[number];
  const std::optional<RdfSyntax> syntax = options.from ? options.from : syntax_for_extension(extension_of(path));
  const bool has_only_labels =
      syntax == RdfSyntax::nquads || syntax == RdfSyntax::ntriples || syntax == RdfSyntax::jelly;
  const std::string name = fmt::format("d{}", number + 1);
  return {path,
          syntax,
          {.name = number == 0 || options.shared_blank_nodes ? "" : name,
           .document = name,
           .is_verbatim = has_only_labels && options.inputs.size() == 1 && !options.events.mapping.is_given()}};
}

}  // namespace

void convert(const ConvertOptions& options, Log& log, Stop& stop) {
  if (std::ranges::count(options.inputs, "-") > 1) throw UsageError("standard input can be read only once");
  check_files_differ(options.inputs, {options.output});
  check_files_differ({options.events.mapping.path}, {options.output});
  TripleFilter everything;
  everything.keep({}, {});
  algebra::Query names;
  names.base = file_iri(".");
  ReadOptions reading = read_options_for(options.events, names, everything, options.resources.limits);
  reading.events = reading.has_bare_triples() || options.events.mapping.is_given();
  reading.keep_graphs = !reading.events;
  reading.shared_blank_nodes = options.shared_blank_nodes;
  std::vector<Stats> unused(options.resources.threads);
  std::optional<Converter> converter;
  for (std::size_t number = 0; number < options.inputs.size(); ++number) {
    const Document document = document_of(options, number);
    StreamOptions stream = options.events;
    stream.source = document.path;
    stream.syntax = document.syntax;
    const auto source = source_of_file(stream, document.scope, reading.limits, stop.descriptor());
    if (!converter) converter.emplace(options, log);  // A mistyped input leaves the output as it was.
    converter->start_input(options.inputs[number], reading);
    try {
      run_pipeline(*source, reading, *converter, unused, stop);
    } catch (const Error&) {
      converter->end_input();
      throw;
    }
    converter->end_input();
  }
  log.end_progress();
  if (converter) converter->close();
}

}  // namespace millrace
