#include "host/node/plain_query.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/exec/adaptive_program.hpp"
#include "host/exec/batch_encoder.hpp"
#include "host/exec/result_builder.hpp"
#include "host/node/file_guard.hpp"
#include "host/node/prepared_query.hpp"
#include "host/plan/outputs.hpp"
#include "io/write/output_file.hpp"

namespace millrace {
namespace {

std::optional<ResultFormat> format_for_file(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == "json" || extension == "srj") return ResultFormat::json;
  if (extension == "xml" || extension == "srx") return ResultFormat::xml;
  return format_for_extension(extension);
}

ResultFormat choose_format(const PlainQueryOptions& options, algebra::QueryForm form) {
  const std::optional<ResultFormat> format = options.format ? options.format : format_for_file(options.out);
  if (!format && options.is_terminal) return gives_graphs(form) ? ResultFormat::trig : ResultFormat::table;
  if (!format) return gives_graphs(form) ? ResultFormat::nquads : ResultFormat::json;
  if (is_rdf(*format) && !gives_graphs(form)) {
    throw UsageError(
        fmt::format("{} gives no graph, and nquads, trig, ntriples, turtle and jelly are for graphs", name_of(form)),
        "use --format table, json, xml, tsv or csv");
  }
  return *format;
}

// One evaluation does not repay starting a device and copying the KB to it.
BackendChoice choose_backend(BackendChoice wanted) {
  return wanted == BackendChoice::gpu ? usable_choice(wanted) : BackendChoice::cpu;
}

class PlainQuery {
 public:
  PlainQuery(const PlainQueryOptions& options, Log& log)
      : options_(options),
        log_(log),
        prepared_(
            read_plain_query(options.query, options.resources.limits, "`millrace run` runs continuous queries", log),
            read_reasoning(options.query, options.resources.limits)),
        dataset_(resolve_dataset(prepared_.query(), options.query, true, log)),
        format_(choose_format(options, query().form)),
        backend_(choose_backend(options.query.backend)) {
    warn_of_unread_files({&dataset_, 1}, options.query, log);
    check_files();
    prepared_.connect(options.query.services, options.resources, log);
  }

  void run(Stop& stop) {
    std::optional<OutputFile> stats_file;
    if (!options_.stats_path.empty()) stats_file.emplace(options_.stats_path);
    std::exception_ptr failure;
    try {
      const StageTimer timer(stats_, Stage::total);
      load(stop);
      evaluate();
    } catch (...) {
      failure = std::current_exception();
    }
    if (stats_file) {
      stats_file->write(stats_.json());
      stats_file->close();
    }
    if (failure) std::rethrow_exception(failure);
  }

 private:
  [[nodiscard]] const algebra::Query& query() const { return prepared_.query().query(); }

  void check_files() const {
    std::vector<std::string> inputs = dataset_.paths();
    inputs.push_back(options_.query.path);
    std::ranges::copy(options_.query.rule_files, std::back_inserter(inputs));
    if (std::ranges::count(inputs, "-") > 1) throw UsageError("standard input can be read only once");
    inputs.insert(inputs.end(), options_.query.kb_files.begin(), options_.query.kb_files.end());
    for (const QueryOptions::Graph& graph : options_.query.graphs) inputs.push_back(graph.path);
    inputs.push_back(options_.query.instances.text);
    check_files_differ(std::move(inputs), {options_.out, options_.stats_path});
  }

  void load(Stop& stop) {
    const StageTimer timer(stats_, Stage::load_kb);
    prepared_.load_dataset(dataset_, backend_, options_.query.optimize, options_.resources, log_, stop);
    const Partition partition = prepared_.kb().partition();
    stats_.kb_triples = std::uint64_t{partition.triples.size} + partition.quads.size;
  }

  void evaluate() {
    const PlainEvaluation::Means means{backend_, options_.resources.memory_bytes, options_.query.optimize,
                                       options_.profile};
    const std::string text = PlainEvaluation(prepared_, means, log_, stats_, profile_).text(format_);
    std::optional<StageTimer> timer(std::in_place, stats_, Stage::write);
    OutputFile out(options_.out);
    out.write(text);
    out.close();
    timer.reset();
    report();
  }

  // No results are a usual answer to a plain query, so only a near miss is worth a word.
  void report() const {
    if (options_.profile) log_.show(profile_.describe(prepared_.query()));
    if (stats_.results > 0) return;
    const Error why =
        prepared_.explain_no_results(dataset_, options_.resources.limits, Observations(prepared_.query()), profile_);
    if (!why.help().empty()) log_.warn(why);
  }

  const PlainQueryOptions& options_;
  Log& log_;
  Stats stats_;
  Profile profile_;
  PreparedQuery prepared_;
  Dataset dataset_;
  ResultFormat format_;
  BackendChoice backend_;
};

}  // namespace

void run_plain_query(const PlainQueryOptions& options, Log& log, Stop& stop) { PlainQuery(options, log).run(stop); }

algebra::Query read_plain_query(const QueryOptions& options, const Limits& limits, const std::string& help, Log& log) {
  algebra::Query query = read_query(options, limits, log);
  if (!query.windows.empty())
    throw QueryError(place_of(query, query.windows.front().range), "this query reads a stream", help);
  if (query.stream_operator == algebra::StreamOperator::dstream) {
    throw QueryError(place_of(query, query.stream_operator_range),
                     "DSTREAM needs a window, since nothing leaves the KB");
  }
  return query;
}

void PlainEvaluation::run(const std::function<void(const Result&)>& take) {
  const BoundQuery& bound = prepared_.query();
  const WindowBatch windows{.evaluations = {{.time = std::chrono::system_clock::now()}}};
  BatchEncoder encoder(bound);
  Batch batch = encoder.encode(windows, 0, 1);
  batch.is_timed = means_.is_timed;
  const Solutions solutions = solve(batch);

  const StageTimer timer(stats_, Stage::format);
  ResultBuilder results(bound, {.most_bytes = means_.memory_bytes, .report_empty = true});
  results.build(batch, solutions, windows.evaluations, false, [&](const Result& result) {
    take(result);
    stats_.results = result.rows;
  });
}

std::string PlainEvaluation::text(ResultFormat format) {
  const std::unique_ptr<ResultFormatter> formatter = make_formatter(format, layout_of(prepared_.query().query()));
  std::string text = formatter->header();
  run([&](const Result& result) {
    if (format == ResultFormat::xml && !std::ranges::all_of(result.cells, fits_xml)) {
      log_.warn(Error("XML cannot hold some characters of the results, such as controls, so U+FFFD stands for them",
                      "--format json keeps them"));
    }
    formatter->append(result, text);
  });
  return text;
}

Solutions PlainEvaluation::solve(const Batch& batch) {
  const StageTimer timer(stats_, Stage::execute);
  AdaptiveProgram program(prepared_.query(), prepared_.kb_counts(), means_.optimize);
  Backends backends(prepared_.kb().partition(), means_.backend, means_.memory_bytes, 1,
                    [&](const std::string& news) { log_.note(news); });
  Solutions solutions;
  try {
    const Program& steps = program.for_batch(batch);
    ++stats_.batches.at(static_cast<std::size_t>(backends.run(0, steps, batch, solutions)));
    profile_.add(program.plan(), steps, batch, solutions);
  } catch (const OutOfMemory& failure) {
    throw LimitError(Place{prepared_.query().query().source},
                     fmt::format("the query needs {} of memory or more, and the limit is {}",
                                 describe_bytes(std::max(failure.needed_bytes(), backends.budget_bytes())),
                                 describe_bytes(backends.budget_bytes())),
                     "raise the limit with --memory, or look in `millrace explain` for a join that shares no variable");
  }
  stats_.evaluations = 1;
  stats_.rows_processed = solutions.rows_processed;
  stats_.peak_device_bytes = backends.peak_device_bytes();
  return solutions;
}

}  // namespace millrace
