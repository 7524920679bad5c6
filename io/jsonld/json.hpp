// JSON as a tree whose values know where they stand in its text.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/limits.hpp"
#include "kernels/error.hpp"

namespace millrace::jsonld {

// An error whose place is still a view into the text.
struct Flaw : Error {
  Flaw(std::string_view where, const std::string& message, std::string advice = {})
      : Error(message, std::move(advice)), at(where) {}
  Flaw(std::string_view where, const LimitError& error) : Error(error), at(where), is_limit(true) {}

  std::string_view at;
  bool is_limit = false;
};

struct Position {
  std::uint64_t line = 1;
  std::uint64_t column = 1;

  void pass(std::string_view text);
};

[[nodiscard]] bool lies_in(std::string_view text, std::string_view part);

// Of a part of `text`, which begins at `start`.
Place place_of(std::string_view part, std::string_view text, Position start = {});

// What a value holds follows it in memory, and iterating gives that.
struct Json {
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };

  struct Iterator {
    const Json* value;
    const Json& operator*() const { return *value; }
    void operator++() { value += value->extent; }
    bool operator==(const Iterator&) const = default;
  };

  std::string_view source;
  std::string_view text;  // Of a string, without quotes and escapes. Otherwise the source.
  std::string_view key;   // If it is in an object.
  Position position;
  std::uint32_t extent = 1;  // Itself, and all that it holds.
  Kind kind = Kind::null;

  [[nodiscard]] bool is_null() const { return kind == Kind::null; }
  [[nodiscard]] bool is_string() const { return kind == Kind::string; }
  [[nodiscard]] bool is_array() const { return kind == Kind::array; }
  [[nodiscard]] bool is_object() const { return kind == Kind::object; }

  [[nodiscard]] Iterator begin() const { return {this + 1}; }
  [[nodiscard]] Iterator end() const { return {this + extent}; }
  [[nodiscard]] const Json* find(std::string_view name) const;

  // An array's items, or else itself alone.
  struct Items {
    Iterator first;
    Iterator last;
    [[nodiscard]] Iterator begin() const { return first; }
    [[nodiscard]] Iterator end() const { return last; }
  };
  [[nodiscard]] Items items() const { return {is_array() ? begin() : Iterator{this}, end()}; }

  // These throw a Flaw that names its key.
  [[nodiscard]] std::string_view as_string() const;
  [[nodiscard]] bool as_boolean() const;
  void require(bool holds, std::string_view expected) const;
};

class JsonTree {
 public:
  // The result borrows `text`, and lasts until the next call. Throws Flaw, also for a key that an object has twice.
  const Json& parse(std::string_view text, const Limits& limits, Position start = {}, std::size_t outer_levels = 0);

 private:
  std::vector<Json> values_;
  std::deque<std::string> unescaped_;
};

}  // namespace millrace::jsonld
