// The failures that a user can cause or meet. Each says where, what, and what to try; only the command line prints.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace millrace {

// A spot in a text. Lines and columns count from 1, columns in code points; 0 means unknown.
struct Place {
  std::string source;
  std::uint64_t line = 0;
  std::uint64_t column = 0;
  std::string excerpt;               // The line, or the part of a long line around the spot.
  std::uint64_t excerpt_column = 0;  // Where the spot is in `excerpt`.
  std::uint64_t width = 1;           // Code points to underline.
};

// The place of `bytes` bytes at byte `offset` of `line_text`, which holds one line without its end.
Place place_in_line(std::string source, std::uint64_t line, std::string_view line_text, std::size_t offset,
                    std::size_t bytes = 1);

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, std::string help = {});
  Error(Place place, const std::string& message, std::string help = {});

  [[nodiscard]] const Place& place() const { return details_->place; }
  [[nodiscard]] const std::string& help() const { return details_->help; }

 private:
  struct Details {
    Place place;
    std::string help;
  };
  std::shared_ptr<const Details> details_;  // Shared, so that copying an exception cannot throw.
};

// Text that breaks its grammar.
struct SyntaxError : Error {
  using Error::Error;
};
// A query that parses, but is invalid or is not evaluated.
struct QueryError : Error {
  using Error::Error;
};
// A stated limit was passed. The message has the amount allowed, and the help names the option that raises it.
struct LimitError : Error {
  using Error::Error;
};
struct IoError : Error {
  using Error::Error;
};
struct DeviceError : Error {
  using Error::Error;
};
// Options that are malformed or do not fit together.
struct UsageError : Error {
  using Error::Error;
};

// "FILE:LINE:COLUMN: error: ...", the excerpt with a marker under it, and the help. Ends with a line feed.
std::string render(const Error& error, std::string_view severity = "error");

// "FILE:LINE:COLUMN", as far as they are known.
std::string to_string(const Place& place);

// `text` with control characters and invalid UTF-8 replaced one for one, so that it cannot drive a terminal.
std::string printable(std::string_view text);

// A size for people: "512 bytes", "1.5 GiB".
std::string describe_bytes(std::uint64_t bytes);

}  // namespace millrace
