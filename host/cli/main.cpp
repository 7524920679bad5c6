// Runs a command, and turns its outcome into an exit status: 0 for success, 1 for a failure, 2 for bad usage.
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <new>

#include "host/cli/command_line.hpp"
#include "host/cli/console.hpp"
#include "host/node/explain.hpp"
#include "host/node/run.hpp"
#include "io/read/block_reader.hpp"
#include "io/text/byte_source.hpp"
#include "io/transport/zeromq.hpp"
#include "io/write/output_file.hpp"

namespace millrace {
namespace {

Stop& process_stop() {
  static Stop stop;
  return stop;
}

// The first signal asks for an orderly stop, and a second one ends the process.
Stop& stop_on_signals() {
  Stop& stop = process_stop();
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) {
    const int saved = errno;
    static_cast<void>(std::signal(SIGINT, SIG_DFL));
    static_cast<void>(std::signal(SIGTERM, SIG_DFL));
    process_stop().request();
    alarm(2);
    errno = saved;
  };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  action.sa_handler = [](int /*signal*/) {
    constexpr std::string_view news = "millrace: waiting for what has arrived to be taken; a second signal quits\n";
    const int saved = errno;
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, news.data(), news.size());
    errno = saved;
  };
  sigaction(SIGALRM, &action, nullptr);
  return stop;
}

void print(const std::string& text) {
  OutputFile out("-");
  out.write(text);
  out.close();
}

std::string diagnosis() {
  const GpuSurvey gpus = survey_gpus();
  const Resources resources = machine_resources();
  std::string text = fmt::format("millrace {}\nback ends: {}\n", MILLRACE_VERSION, gpus.built_in ? "cpu, cuda" : "cpu");
  text += fmt::format("cpu: {} threads, {} reader\n", resources.threads, name_of(chosen_instruction_set()));
  text += fmt::format("memory budget: {}\nzeromq: {}\n", describe_bytes(resources.memory_bytes), zeromq_version());
  for (std::size_t i = 0; i < gpus.devices.size(); ++i) text += fmt::format("device {}: {}\n", i, gpus.devices[i]);
  return text + (gpus.obstacle.empty() ? "gpu: usable\n" : fmt::format("gpu: not usable: {}\n", gpus.obstacle));
}

struct Executor {
  Console& console;

  void operator()(const RunOptions& options) const { run_query(options, console, stop_on_signals()); }
  void operator()(const ExplainCommand& command) const {
    explain_query(command.query, command.resources, print, console, process_stop());
  }
  void operator()(const ProduceOptions& options) const { produce(options, console, stop_on_signals()); }
  void operator()(const ConsumeCommand& command) const {
    consume(command.endpoint, command.out, console, stop_on_signals());
  }

  void operator()(const GenerateCommand& command) const {
    generate_workload(command.workload, command.folder, command.options);
    console.note(fmt::format("wrote {0}/stream.nq and {0}/kb.nt", command.folder));
  }

  void operator()(const DoctorCommand& /*command*/) const { print(diagnosis()); }
  void operator()(const PrintCommand& command) const { print(command.text); }
};

int run_command(int count, const char* const* arguments) {
  // A closed pipe or a file past its size limit is then an error like any other.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  Console console;
  try {
    std::visit(Executor{console}, parse_command_line(count, arguments));
    return 0;
  } catch (const Interrupted&) {
    return 0;
  } catch (const UsageError& error) {
    console.error(error);
    return 2;
  } catch (const Error& error) {
    console.error(error);
  } catch (const std::bad_alloc&) {
    console.error(Error("the system is out of memory", "a lower --memory makes batches smaller"));
  } catch (const std::exception& error) {
    console.error(Error(error.what()));
  }
  return 1;
}

}  // namespace
}  // namespace millrace

int main(int count, char** arguments) { return millrace::run_command(count, arguments); }
