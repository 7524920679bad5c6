#include <fmt/format.h>
#include <sys/mman.h>

#include <cerrno>
#include <system_error>

#include "api/job.hpp"
#include "api/result.hpp"
#include "host/node/plain_query.hpp"
#include "host/options/common_options.hpp"
#include "host/options/settings.hpp"

namespace millrace::v1 {
namespace {

// A plain query writes to a path.
class MemoryFile {
 public:
  MemoryFile() {
    if (descriptor_ < 0) fail();
  }
  ~MemoryFile() { close(descriptor_); }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  [[nodiscard]] std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

  [[nodiscard]] std::string content() const {
    std::string text(lseek(descriptor_, 0, SEEK_END), '\0');
    for (std::size_t at = 0; at < text.size();) {
      const ssize_t got = pread(descriptor_, &text[at], text.size() - at, static_cast<off_t>(at));
      if (got <= 0) fail();
      at += got;
    }
    return text;
  }

 private:
  [[noreturn]] static void fail() {
    throw IoError("cannot keep the result in memory: " + std::generic_category().message(errno));
  }

  int descriptor_ = memfd_create("millrace result", MFD_CLOEXEC);
};

Result answer(const Query& asked, const Settings& settings, Job& job) {
  PlainQueryOptions options;
  SettingsReader reader;
  add_query_options(reader, options.query);
  add_service_options(reader, options.query.services);
  OptionGroup others = add_limits(reader, options.resources);
  add_threads_option(others, options.resources);
  others.flag("--profile", "", options.profile);
  reader.apply(settings);

  const MemoryFile file;
  options.query.text = asked.text;
  options.query.path = path_of(asked, "<query>");
  options.out = file.path();
  options.format = ResultFormat::jsonl;
  run_plain_query(options, job, job.stop);
  return read_result(file.content());
}

}  // namespace

Result query(Query asked, Options options) {
  const auto job = std::make_shared<Job>();
  const auto result = std::make_shared<Result>();
  auto work = [job, result, asked = std::move(asked)](const Settings& settings) {
    *result = answer(asked, settings, *job);
  };
  Caller caller(job, std::move(options), std::move(work));
  Lock lock(job->mutex);
  caller.wait(lock, [] { return false; });
  job->rethrow_failure();
  return std::move(*result);
}

}  // namespace millrace::v1
