#include "host/cli/commands.hpp"
#include "host/cli/process.hpp"
#include "host/node/build_snapshot.hpp"
#include "host/node/check_snapshot.hpp"
#include "host/node/query_file.hpp"
#include "host/options/common_options.hpp"

namespace millrace {
namespace {

class KbCommand final : public Command {
 public:
  KbCommand() : Command("kb", "Build and check snapshots of a knowledge base") {}

  void run(Log& /*log*/) override {
    throw UsageError("kb needs a command: build or check", "see `millrace kb --help`");
  }
};

class BuildCommand final : public Command {
 public:
  BuildCommand()
      : Command("kb build", "Write a snapshot, which --kb and --graph open without parsing",
                "Examples:\n"
                "  millrace kb build ontology.ttl facts.nt.gz -o all.kb\n"
                "  millrace kb build all.kb -o genres.kb --for genres.rq --entail rdfs") {
    argument("FILE", "Files of RDF, or snapshots", options_.files);
    group("Output").text("-o,--out", "SNAPSHOT", "The file to write or replace", options_.out).is_required = true;
    OptionGroup reading = group("Reading");
    add_context_option(reading, options_.query.contexts);
    OptionGroup cut = group("Cutting it down");
    cut.value("--for", "QUERY", "Hold only what this query can touch; repeatable",
              [this](const std::string& /*option*/, const std::string& text) { options_.query_paths.push_back(text); })
        .is_repeatable = true;
    add_meaning_options(cut, options_.query);
    OptionGroup limits = add_limits(*this, options_.resources);
    add_threads_option(limits, options_.resources);
  }

  void run(Log& log) override {
    if (options_.out.empty() || options_.out == "-") throw UsageError("-o needs the name of a file");
    QueryOptions& query = options_.query;
    if (options_.query_paths.empty() && (!query.parameters.empty() || !query.instances.text.empty()))
      throw UsageError("--param and --instances need a query", "add --for QUERY");
    if (options_.query_paths.size() > 1) share_arguments(query);
    if (options_.query_paths.empty() &&
        (query.entailment != Entailment::none || !query.rule_files.empty() || query.stream_schema)) {
      log.warn(Error("without --for, the options on reasoning change nothing: a snapshot holds no derived facts",
                     "give them to `run` or `query`"));
      query = {.contexts = query.contexts};
    }
    build_snapshot(options_, log, stop_on_signals());
    check_shared_arguments(query);
  }

 private:
  BuildOptions options_;
};

class CheckCommand final : public Command {
 public:
  CheckCommand() : Command("kb check", "Check every byte of snapshots, and show what they hold") {
    argument("SNAPSHOT", "Files from `millrace kb build`", paths_);
  }

  void run(Log& log) override {
    for (const std::string& path : paths_) print_text(check_snapshot(path, log));
  }

 private:
  std::vector<std::string> paths_;
};

}  // namespace

std::unique_ptr<Command> make_kb_command() { return std::make_unique<KbCommand>(); }
std::unique_ptr<Command> make_kb_build_command() { return std::make_unique<BuildCommand>(); }
std::unique_ptr<Command> make_kb_check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace millrace
