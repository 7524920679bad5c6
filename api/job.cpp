#include "api/job.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstdio>

#include "io/text/byte_source.hpp"
#include "io/transport/endpoint.hpp"

namespace millrace::v1 {
namespace {

constexpr std::size_t most_waiting_messages = 10'000;
constexpr std::chrono::milliseconds waiting_interval{50};

// A pushed stream goes by its IRI alone.
millrace::Error as_shown(const millrace::Error& error) {
  Place place = error.place();
  if (place.source.starts_with(local_scheme)) place.source.erase(0, local_scheme.size());
  return {std::move(place), error.what(), error.help()};
}

std::string text_of(const millrace::Error& error, std::string_view severity) {
  std::string text = render(as_shown(error), severity);
  text.pop_back();
  return text;
}

Error::Kind kind_of(const millrace::Error& error) {
  if (dynamic_cast<const SyntaxError*>(&error) != nullptr) return Error::Kind::syntax;
  if (dynamic_cast<const QueryError*>(&error) != nullptr) return Error::Kind::query;
  if (dynamic_cast<const LimitError*>(&error) != nullptr) return Error::Kind::limit;
  if (dynamic_cast<const IoError*>(&error) != nullptr) return Error::Kind::io;
  if (dynamic_cast<const DeviceError*>(&error) != nullptr) return Error::Kind::device;
  return dynamic_cast<const UsageError*>(&error) != nullptr ? Error::Kind::usage : Error::Kind::other;
}

Error published(const millrace::Error& error) {
  const Place place = as_shown(error).place();
  Error made(text_of(error, "error"));
  made.kind = kind_of(error);
  made.cause = error.what();
  made.help = printable(error.help());
  made.source = printable(place.source);
  made.line = place.line;
  made.column = place.column;
  return made;
}

std::exception_ptr failure_of(const std::function<void()>& work) {
  try {
    work();
    return nullptr;
  } catch (const Interrupted&) {
    return nullptr;
  } catch (const millrace::Error& error) {
    return std::make_exception_ptr(published(error));
  } catch (const std::bad_alloc&) {
    return std::make_exception_ptr(
        published(LimitError("the system is out of memory", "a lower --memory makes batches smaller")));
  } catch (const std::exception& error) {
    return std::make_exception_ptr(published(millrace::Error(error.what())));
  }
}

// Signals are the program's. A closed pipe is then an error like any other.
void block_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&signals, fault);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void call_unlocked(Lock& lock, const std::function<void()>& call) {
  lock.unlock();
  call();
  lock.lock();
}

void print_message(Level level, const std::string& text) {
  static_cast<void>(std::fprintf(stderr, "%s%s\n", level == Level::note ? "millrace: " : "", text.c_str()));
}

}  // namespace

std::string_view version() noexcept { return MILLRACE_VERSION; }

std::string path_of(const Query& query, const std::string& otherwise) {
  if (query.text.empty() && query.path.empty()) throw UsageError("the query is empty");
  return query.path.empty() ? otherwise : query.path;
}

void throw_error(const millrace::Error& error) { throw published(error); }

void Job::warn(const millrace::Error& warning) { tell(Level::warning, text_of(warning, "warning")); }

// To forget finish() is an easy way to lose the last results.
void Job::note_loss(const std::string& news) {
  is_unfinished ? warn(millrace::Error(news, "finish() closes the last windows")) : note(news);
}

void Job::tell(Level level, std::string_view text) {
  std::string shown;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    shown += (shown.empty() ? "" : "\n") + printable(line);
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
  }
  const Lock lock(mutex);
  if (messages.size() < most_waiting_messages) {
    messages.emplace_back(level, std::move(shown));
  } else {
    ++untold_messages;
  }
  changed.notify_all();
}

Caller::Caller(std::shared_ptr<Job> job, Options options, Work work)
    : job_(std::move(job)), options_(std::move(options)) {
  if (!options_.log) options_.log = print_message;
  thread_ = std::thread([own = job_, work = std::move(work), settings = std::move(options_.settings)] {
    block_signals();
    std::exception_ptr failure = failure_of([&] { work(settings); });
    const Lock lock(own->mutex);
    own->failure = std::move(failure);
    own->is_over = true;
    own->changed.notify_all();
  });
}

Caller::~Caller() {
  if (getpid() != process_) {  // A child of fork() has no such thread, and would stop its parent's.
    thread_.detach();
    return;
  }
  Lock lock(job_->mutex);
  job_->stop.request();
  job_->changed.notify_all();
  const bool leaves_it = has_given_up_ && !job_->is_over;
  lock.unlock();
  leaves_it ? thread_.detach() : thread_.join();
}

void Caller::wait(Lock& lock, const std::function<bool()>& is_ready) {
  auto last_call = std::chrono::steady_clock::now();
  for (pass_on_messages(lock); !job_->is_over && !is_ready(); pass_on_messages(lock)) {
    if (job_->changed.wait_until(lock, last_call + waiting_interval) == std::cv_status::no_timeout) continue;
    last_call = std::chrono::steady_clock::now();
    has_given_up_ = true;
    if (options_.while_waiting) call_unlocked(lock, options_.while_waiting);
    has_given_up_ = false;
  }
}

void Caller::pass_on_messages(Lock& lock) {
  while (!job_->messages.empty()) {
    const std::pair<Level, std::string> message = std::move(job_->messages.front());
    job_->messages.pop_front();
    if (const std::uint64_t untold = std::exchange(job_->untold_messages, 0))
      job_->messages.emplace_back(Level::warning, fmt::format("{} further messages were left out", untold));
    call_unlocked(lock, [&] { options_.log(message.first, message.second); });
  }
}

}  // namespace millrace::v1
