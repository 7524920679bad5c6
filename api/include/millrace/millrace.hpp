// Millrace in your own process: push events, and take the results of continuous queries. It needs C++17.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#define MILLRACE_API __attribute__((visibility("default")))

// The library has other uses for some of these names.
#ifdef MILLRACE_BUILDS_LIBRARY
#define MILLRACE_INLINE
#else
#define MILLRACE_INLINE inline
#endif

namespace millrace {  // NOLINT(modernize-concat-nested-namespaces)
MILLRACE_INLINE namespace v1 {
  MILLRACE_API std::string_view version() noexcept;

  // what() has all of it, as the command line prints it.
  struct MILLRACE_API Error : std::runtime_error {
    enum class Kind : std::uint8_t { other, syntax, query, limit, io, device, usage };
    using std::runtime_error::runtime_error;

    Kind kind = Kind::other;
    std::string cause;
    std::string help;
    std::string source;      // A file, a query, or a stream with the number of the push. It may be empty.
    std::uint64_t line = 0;  // These two count from 1, and are 0 if unknown.
    std::uint64_t column = 0;
  };

  // Its views last as long as its Result, or a copy of that.
  struct Term {
    enum class Kind : std::uint8_t { unbound, iri, blank_node, literal };

    Kind kind = Kind::unbound;
    std::string_view value;     // The IRI, the label or the lexical form, in plain UTF-8.
    std::string_view datatype;  // Empty for xsd:string, and beside a language.
    std::string_view language;
  };

  // One evaluation of one query. An ASK has the column `boolean`. A graph has `subject`, `predicate` and `object`, and
  // `graph` too if its template has GRAPH.
  struct MILLRACE_API Result {
    std::string query;  // The IRI that it registers, or else its file.
    std::chrono::time_point<std::chrono::system_clock, std::chrono::nanoseconds> time;
    std::vector<std::string> columns;
    bool is_answer = false;  // Of an ASK.
    std::size_t rows = 0;
    std::vector<Term> cells;  // Row after row.
    std::shared_ptr<const void> storage;

    // Throws std::out_of_range.
    [[nodiscard]] const Term& at(std::size_t row, std::string_view column) const;
  };

  struct Query {
    std::string text;
    std::string path;  // It is read if there is no text. Otherwise it names the query, and may be empty.

    static Query from_file(std::string file) { return {{}, std::move(file)}; }
  };

  enum class Level : std::uint8_t { note, warning, report };  // A report is what `profile` or `why` asks for.

  // Both functions are called only inside a call to this library, on the thread that made it.
  struct Options {
    // The command line's options, without their dashes in front: {"kb", "music.ttl"}. A flag is `true` or `false`.
    std::vector<std::pair<std::string, std::string>> settings;

    // Without it, the text goes to standard error.
    std::function<void(Level level, const std::string& text)> log = nullptr;

    // Called twenty times a second during any wait. It may throw, which ends that call.
    std::function<void()> while_waiting = nullptr;
  };

  // Continuous queries, which run on threads of their own. Any threads may call a run at once. After a failure every
  // call throws that Error, but next() and wait() first give the results that came before it.
  class MILLRACE_API Run {
   public:
    // Returns once the KB is loaded. The streams that neither a `stream` setting nor a query supplies are to be pushed.
    explicit Run(std::vector<Query> queries, Options options = {});
    Run(Run&& other) noexcept;
    Run& operator=(Run&& other) noexcept;
    ~Run();  // Stops it.

    // One document with any number of events. `stream` is an IRI or a prefixed name, and is needed if there are
    // several. It waits while the run is behind, but not for results to be read: those are held, up to the `memory`
    // setting.
    void push(std::string_view events, std::string_view stream = {});

    // Ends the pushed streams, which closes their last windows, and waits until the run has ended.
    void finish();

    // The next result. There is none if the run has ended, or if all that was pushed so far has had its effect.
    std::optional<Result> next();

    // The same, but there is none only if the run has ended. It is for a thread that reads while another pushes.
    std::optional<Result> wait();

    // Ends the run, and discards its open windows. The results so far can still be read.
    void stop();

   private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
  };

  // A plain SPARQL query over a KB.
  MILLRACE_API Result query(Query asked, Options options = {});

}  // namespace v1
}  // namespace millrace

#undef MILLRACE_INLINE
#undef MILLRACE_API
