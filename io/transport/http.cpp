#include "io/transport/http.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <new>

#include "io/text/iri.hpp"
#include "io/text/late_library.hpp"
#include "io/text/unicode.hpp"
#include "kernels/error.hpp"

namespace millrace {
namespace {

const LateLibrary& curl_library() {
  static const LateLibrary library(MILLRACE_CURL_LIBRARY, "an HTTP request");
  return library;
}

#define FROM_CURL(function) MILLRACE_LATE(curl_library(), function)

struct Download {
  HttpReply& reply;
  std::size_t most_bytes;
};

std::size_t take_body(const char* bytes, std::size_t /*one*/, std::size_t size, void* context) {
  auto& [reply, most_bytes] = *static_cast<Download*>(context);
  try {
    if (size <= most_bytes - reply.body.size()) {
      reply.body.append(bytes, size);
      return size;
    }
  } catch (const std::bad_alloc&) {
    reply.body = {};  // No exception may pass through libcurl.
  }
  reply.outcome = HttpReply::Outcome::too_large;
  return 0;
}

std::size_t take_header(const char* bytes, std::size_t /*one*/, std::size_t size, void* context) {
  constexpr std::size_t most_headers = 256;
  std::set<std::string>& names = static_cast<HttpReply*>(context)->header_names;
  const std::string_view line(bytes, size);
  try {
    names.insert(ascii_lowered(line.substr(0, line.find(':'))));
  } catch (const std::bad_alloc&) {
    return 0;
  }
  return names.size() <= most_headers ? size : 0;
}

// Left to itself, libcurl before 7.84 starts up in a way that is not safe on two threads.
CURL* new_handle() {
  static const CURLcode started = FROM_CURL(curl_global_init)(CURL_GLOBAL_DEFAULT);
  return started == CURLE_OK ? FROM_CURL(curl_easy_init)() : nullptr;
}

template <class Value>
void set(CURL* curl, CURLoption option, Value value) {
  if (const CURLcode code = FROM_CURL(curl_easy_setopt)(curl, option, value); code != CURLE_OK)
    throw IoError(fmt::format("libcurl refuses a setting: {}", FROM_CURL(curl_easy_strerror)(code)));
}

}  // namespace

std::optional<std::string> bare_http_url(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parts(FROM_CURL(curl_url)(), FROM_CURL(curl_url_cleanup));
  if (!parts || FROM_CURL(curl_url_set)(parts.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) return std::nullopt;
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    FROM_CURL(curl_url_get)(parts.get(), which, &text, CURLU_NO_DEFAULT_PORT);
    const std::unique_ptr<char, decltype(&curl_free)> owner(text, FROM_CURL(curl_free));
    return std::string(text == nullptr ? "" : text);
  };
  if (part(CURLUPART_SCHEME) != "http" && part(CURLUPART_SCHEME) != "https") return std::nullopt;
  for (const CURLUPart dropped : {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_FRAGMENT})
    FROM_CURL(curl_url_set)(parts.get(), dropped, nullptr, 0);
  FROM_CURL(curl_url_set)(parts.get(), CURLUPART_HOST, ascii_lowered(part(CURLUPART_HOST)).c_str(), 0);
  return part(CURLUPART_URL);
}

// Only a transfer of the multi interface can be woken from another thread.
struct HttpClient::Handles {
  std::array<char, CURL_ERROR_SIZE> trouble{};
  std::string accept;
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl{new_handle(), FROM_CURL(curl_easy_cleanup)};
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{FROM_CURL(curl_multi_init)(),
                                                              FROM_CURL(curl_multi_cleanup)};

  CURLcode perform(const std::atomic<bool>& is_cancelled) {
    trouble.front() = '\0';
    if (FROM_CURL(curl_multi_add_handle)(multi.get(), curl.get()) != CURLM_OK) return CURLE_FAILED_INIT;
    int running = 1;
    while (!is_cancelled && FROM_CURL(curl_multi_perform)(multi.get(), &running) == CURLM_OK && running > 0 &&
           FROM_CURL(curl_multi_poll)(multi.get(), nullptr, 0, 1000, nullptr) == CURLM_OK) {
    }
    int others = 0;
    const CURLMsg* const done = FROM_CURL(curl_multi_info_read)(multi.get(), &others);
    const CURLcode code = done == nullptr ? CURLE_ABORTED_BY_CALLBACK : done->data.result;
    FROM_CURL(curl_multi_remove_handle)(multi.get(), curl.get());
    return code;
  }
};

HttpClient::HttpClient(std::string_view accepted_type, std::chrono::nanoseconds timeout, std::size_t most_body_bytes)
    : handles_(std::make_unique<Handles>()), most_body_bytes_(most_body_bytes) {
  CURL* const curl = handles_->curl.get();
  if (curl == nullptr || !handles_->multi) throw std::bad_alloc();
  handles_->accept = fmt::format("Accept: {}", accepted_type);
  constexpr std::chrono::milliseconds longest = std::chrono::days(24);  // libcurl counts in 31 bits.
  set(curl, CURLOPT_TIMEOUT_MS, long{std::min(std::chrono::ceil<std::chrono::milliseconds>(timeout), longest).count()});
  set(curl, CURLOPT_USERAGENT, "Millrace");
  set(curl, CURLOPT_ACCEPT_ENCODING, "");
  set(curl, CURLOPT_PROXY, "");
  set(curl, CURLOPT_NOSIGNAL, 1L);
  set(curl, CURLOPT_ERRORBUFFER, handles_->trouble.data());
  set(curl, CURLOPT_HEADERFUNCTION, &take_header);
  set(curl, CURLOPT_WRITEFUNCTION, &take_body);
}

HttpClient::~HttpClient() = default;

HttpReply HttpClient::post(const std::string& url, std::string_view field, std::string_view value) {
  return post_body(url, "application/x-www-form-urlencoded", fmt::format("{}={}", field, percent_encoded(value)), {});
}

void HttpClient::cancel() {
  is_cancelled_ = true;
  FROM_CURL(curl_multi_wakeup)(handles_->multi.get());
}

HttpReply HttpClient::post_body(const std::string& url, std::string_view type, std::string_view body,
                                const std::vector<std::string>& headers) {
  std::vector<std::string> lines{handles_->accept, "Expect:", fmt::format("Content-Type: {}", type)};
  lines.insert(lines.end(), headers.begin(), headers.end());
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> list(nullptr, FROM_CURL(curl_slist_free_all));
  for (const std::string& line : lines) {
    if (std::ranges::any_of(line, [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; }))
      return {HttpReply::Outcome::broken, "a header has a control character"};
    curl_slist* const first = FROM_CURL(curl_slist_append)(list.get(), line.c_str());
    if (first == nullptr) throw std::bad_alloc();
    if (!list) list.reset(first);
  }

  CURL* const curl = handles_->curl.get();
  HttpReply reply;
  Download download{reply, most_body_bytes_};
  set(curl, CURLOPT_URL, url.c_str());
  set(curl, CURLOPT_HTTPHEADER, list.get());
  set(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  set(curl, CURLOPT_POSTFIELDS, body.empty() ? "" : body.data());  // With null, libcurl would read standard input.
  set(curl, CURLOPT_HEADERDATA, &reply);
  set(curl, CURLOPT_WRITEDATA, &download);
  if (const CURLcode code = handles_->perform(is_cancelled_); code != CURLE_OK) {
    if (is_cancelled_) return {HttpReply::Outcome::broken, "the request was cancelled"};
    if (reply.outcome == HttpReply::Outcome::too_large) return reply;
    return {HttpReply::Outcome::broken,
            handles_->trouble.front() == '\0' ? FROM_CURL(curl_easy_strerror)(code) : handles_->trouble.data()};
  }

  const char* redirect = nullptr;
  curl_off_t retry_after = 0;
  FROM_CURL(curl_easy_getinfo)(curl, CURLINFO_RESPONSE_CODE, &reply.status);
  FROM_CURL(curl_easy_getinfo)(curl, CURLINFO_REDIRECT_URL, &redirect);
  FROM_CURL(curl_easy_getinfo)(curl, CURLINFO_RETRY_AFTER, &retry_after);
  if (redirect != nullptr) reply.redirect = redirect;
  reply.retry_after = std::chrono::seconds(retry_after);
  return reply;
}

}  // namespace millrace
