#include "host/serve/observer.hpp"

#include <fmt/format.h>

#include "host/plan/outputs.hpp"
#include "host/serve/state_record.hpp"
#include "io/http/message.hpp"
#include "io/text/unicode.hpp"

namespace millrace::serve {
namespace {

constexpr std::chrono::seconds delivery_timeout{30};
constexpr std::chrono::seconds saving_interval{1};
constexpr int shortest_pause_ms = 100;
constexpr int longest_pause_ms = 10'000;
constexpr std::size_t most_reply_bytes = 65536;

// The other side may decode these, and so reach a path that is not below the prefix.
bool may_climb(const std::string& url) {
  const std::string path = ascii_lowered(url.substr(0, url.find('?')));
  return std::ranges::any_of(std::array{"%2e", "%2f", "%5c", "\\", "/.."},
                             [&](const char* piece) { return path.find(piece) != std::string::npos; });
}

}  // namespace

std::string allowed_url(const std::string& url, const std::vector<std::string>& allowed) {
  if (allowed.empty())
    throw http::Refusal(403, "this server allows no observers", "start it with --allow-observer URL");
  const std::optional<std::string> bare = url.find('\0') == std::string::npos ? bare_http_url(url) : std::nullopt;
  if (!bare) throw http::Refusal(400, "this is not an HTTP or HTTPS URL");
  const auto covers = [&](const std::string& prefix) {
    const std::string_view rest = std::string_view(*bare).substr(std::min(prefix.size(), bare->size()));
    return bare->starts_with(prefix) && (rest.empty() || prefix.ends_with('/') || rest[0] == '/' || rest[0] == '?');
  };
  if (may_climb(*bare) || std::ranges::none_of(allowed, covers))
    throw http::Refusal(403, fmt::format("{} is not below a URL that --allow-observer gives", *bare));
  return *bare;
}

Observer::Observer(std::string url, const Query& query, const std::filesystem::path& folder)
    : url_(std::move(url)),
      query_name_(query.name()),
      type_(gives_graphs(query.as_operator().query.form) ? "application/n-quads" : "application/sparql-results+json"),
      reader_(query.results(), query.results()->start_of_last(0)),
      client_("*/*", delivery_timeout, most_reply_bytes) {
  reader_.on_news([this] { news_.ring(); });
  if (folder.empty()) return;
  if (read_record(folder_.emplace(folder), "next", [&](Archive& archive) { archive(saved_); })) reader_.go_to(saved_);
  save();
}

Observer::~Observer() {
  is_stopping_ = true;
  stopping_.ring();
  client_.cancel();
}

void Observer::start() {
  thread_ = std::jthread([this] {
    while (!is_stopping_) {
      try {
        run();
      } catch (const std::exception& error) {
        set_error(error.what());
        static_cast<void>(stopping_.wait(-1, longest_pause_ms));
      }
    }
  });
}

void Observer::run() {
  int pause_ms = shortest_pause_ms;
  for (Clock::time_point next_save; !is_stopping_;) {
    news_.hush();
    const std::optional<Channel::Entry> entry = reader_.front().entry;
    if (!entry || entry->is_end()) {
      static_cast<void>(news_.wait(stopping_.descriptor(), folder_ && saved_ != reader_.next() ? 200 : -1));
    } else if (deliver(*entry)) {
      reader_.pass(entry->id, folder_.has_value());
      pause_ms = shortest_pause_ms;
    } else {
      static_cast<void>(stopping_.wait(-1, pause_ms));
      pause_ms = std::min(pause_ms * 2, longest_pause_ms);
    }
    if (Clock::now() < next_save) continue;
    save();
    next_save = Clock::now() + saving_interval;
  }
  save();
}

bool Observer::deliver(const Channel::Entry& entry) {
  const HttpReply reply = client_.post_body(
      url_, type_, *entry.text, {"Millrace-Query: " + query_name_, fmt::format("Millrace-Id: {}", entry.id)});
  const bool is_taken = reply.status / 100 == 2;
  set_error(is_taken ? "" : reply.status == 0 ? reply.trouble : fmt::format("it answered {}", reply.status));
  return is_taken;
}

void Observer::save() {
  std::uint64_t next = reader_.next();
  if (!folder_ || next == saved_) return;
  write_record(*folder_, "next", [&](Archive& archive) { archive(next); });
  reader_.release(saved_ = next);
}

void Observer::set_error(std::string error) {
  const std::scoped_lock lock(mutex_);
  error_ = std::move(error);
}

Observer::Status Observer::status() const {
  const std::scoped_lock lock(mutex_);
  return {url_, reader_.next() - 1, reader_.backlog().missed, error_};
}

}  // namespace millrace::serve
