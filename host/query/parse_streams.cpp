#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "host/query/duration.hpp"
#include "host/query/grammar.hpp"

namespace millrace::algebra {

using std::chrono::nanoseconds;

void Grammar::registration_and_prologue() {
  read_prologue();
  if (!accept("REGISTER")) return;
  if (!stream_operator() && !accept("STREAM")) accept("QUERY");
  const WrittenName name = stream_name();
  if (const std::size_t begin = here(); accept("COMPUTED")) {
    expect("EVERY");
    query().computed_every = positive_duration();
    query().computed_every_range = since(begin);
  }
  expect("AS");
  read_prologue();
  query().name = resolve(name);
  query().name_range = name.range;
}

Grammar::WrittenName Grammar::stream_name() {
  const std::size_t begin = here();
  if (token().is_iri()) {
    WrittenName name{token().kind, std::string(token().prefix), std::string(token().text), token_range()};
    advance();
    return name;
  }
  // A bare name like `hot-rooms.2` is several tokens with no space between them.
  const auto at_part = [this] {
    return token().kind == TokenKind::word || token().is_number() || at("-") || at("_") || at(".");
  };
  if (!at_part() || at("AS")) fail_expecting("the name of a stream");
  do {
    advance();
  } while (at_part() && touches_previous());
  return {TokenKind::iri, {}, std::string(text_of(since(begin))), since(begin)};
}

std::string Grammar::resolve(const WrittenName& name) const {
  return spelling_of({name.kind, name.text, name.prefix, {name.range.begin}, name.range.end});
}

bool Grammar::stream_operator() {
  static constexpr std::array all{StreamOperator::rstream, StreamOperator::istream, StreamOperator::dstream};
  const auto* const written =
      std::ranges::find_if(all, [this](StreamOperator one) { return at(algebra::name_of(one)); });
  if (written == all.end()) return false;
  if (query().stream_operator_range.end > 0 && query().stream_operator != *written) {
    fail_invalid(token_range(),
                 fmt::format("the query is already registered as {}", algebra::name_of(query().stream_operator)));
  }
  query().stream_operator = *written;
  query().stream_operator_range = token_range();
  advance();
  return true;
}

bool Grammar::window_declaration(std::size_t begin, bool named) {
  WindowDeclaration window;
  if (named && accept("WINDOW")) {
    const SourceRange name_range = token_range();
    window.name = read_iri("the IRI of a window");
    if (std::ranges::count(query().windows, window.name, &WindowDeclaration::name) > 0) {
      fail_invalid(name_range, fmt::format("window {} is declared twice", text_of(name_range)));
    }
    expect("ON");
    accept("STREAM");
    window.stream = resolve(stream_name());
  } else if (accept("STREAM")) {
    window.stream = resolve(stream_name());
    window.as_named_graph = named;
    if (named) window.name = window.stream;
  } else {
    return false;
  }
  window.in_default_graph = !window.as_named_graph;  // Until a WINDOW block names it.
  if (accept("[")) {
    window.shape = window_shape();
    expect("]");
  }
  window.range = since(begin);
  query().windows.push_back(std::move(window));
  return true;
}

WindowShape Grammar::window_shape() {
  const std::size_t begin = here();
  WindowShape shape;
  const bool is_range = accept("RANGE");
  if (accept("TRIPLES")) {
    shape.form = WindowForm::triples;
    shape.count = positive_count();
    accept("TUMBLING");
  } else if (is_range) {
    shape.far = positive_duration();
    time_window_step(shape);
  } else if (accept("ITEM") || accept("ITEMS") || accept("ELEMENTS") || accept("ROWS")) {
    shape.count = positive_count();
    if (accept("STEP") || accept("SLIDE")) {
      shape.count_step = positive_count();
    } else if (accept("TUMBLING")) {
      shape.count_step = shape.count;
    }
  } else if (accept("FROM") || at("NOW")) {
    window_relative_to_now(shape, begin);
  } else if (accept("MESSAGE")) {
    shape.form = WindowForm::message;
  } else if (accept("ALL")) {
    shape.form = WindowForm::all;
  } else {
    fail_expecting("RANGE, FROM, ITEM, TRIPLES, MESSAGE, NOW or ALL",
                   "a window is written like [RANGE PT10S STEP PT1S]");
  }
  return shape;
}

void Grammar::time_window_step(WindowShape& shape) {
  if (accept("STEP") || accept("SLIDE")) {
    shape.step = positive_duration();
  } else if (accept("TUMBLING")) {
    shape.step = shape.far - shape.near;
  }
  shape.form = shape.step.count() > 0 ? WindowForm::stepped_time : WindowForm::time;
}

void Grammar::window_relative_to_now(WindowShape& shape, std::size_t begin) {
  shape.far = time_before_now();
  if (at("]") && equal_ignoring_ascii_case(text_of(since(begin)), "NOW")) {
    shape.form = WindowForm::now;
    return;
  }
  if (accept("TO")) shape.near = time_before_now();
  if (shape.far <= shape.near) {
    fail_invalid(since(begin), "this window does not start before it ends", "write it like FROM NOW-PT2H TO NOW-PT1H");
  }
  time_window_step(shape);
}

nanoseconds Grammar::time_before_now() {
  expect("NOW");
  if (accept("-")) return duration();
  return token().is_number() && token().text.starts_with('-') ? duration(true) : nanoseconds(0);
}

// A duration is any number of tokens: `PT0.5S` is a word, a decimal and a word.
nanoseconds Grammar::duration(bool after_minus) {
  const std::size_t begin = here();
  const auto at_part = [this] {
    if (at("STEP") || at("SLIDE") || at("TUMBLING") || at("TO") || at("AS")) return false;
    return token().kind == TokenKind::word || token().is_number() || at("-");
  };
  if (!at_part()) fail_expecting("a duration", "write it like PT10S, P1D, 10s or 500ms");
  std::string text;
  for (; at_part(); advance()) {
    if (!text.empty() && !touches_previous()) text += ' ';
    text += token().text;
  }
  try {
    return parse_duration(std::string_view(text).substr(after_minus ? 1 : 0));
  } catch (const SyntaxError& error) {
    fail_syntax(since(begin), error.what(), error.help());
  }
}

nanoseconds Grammar::positive_duration() {
  const std::size_t begin = here();
  const nanoseconds length = duration();
  if (length.count() == 0) fail_invalid(since(begin), "this duration must be longer than zero");
  return length;
}

std::uint64_t Grammar::positive_count() {
  const SourceRange range = token_range();
  const std::uint64_t count = read_count();
  if (count == 0) fail_invalid(range, "this count must be more than zero");
  if (count > std::numeric_limits<std::int64_t>::max()) fail_invalid(range, "this count does not fit in 63 bits");
  return count;
}

PatternPtr Grammar::window_block(std::size_t begin) {
  const SourceRange name_range = token_range();
  Window block{read_variable_or_iri()};
  const auto* const name = std::get_if<Constant>(&block.name);
  bool found = false;
  for (std::size_t i = 0; i < query().windows.size(); ++i) {
    WindowDeclaration& window = query().windows[i];
    if (window.name.empty() || (name != nullptr && name->spelling != window.name)) continue;
    window.in_default_graph = false;
    if (name != nullptr) block.declaration = i;
    found = true;
  }
  if (!windows_are_declared_) {
    window_used_early_ = true;
  } else if (!found) {
    const std::string_view written = name != nullptr ? text_of(name_range) : "<...>";
    fail_invalid(name_range,
                 name != nullptr ? fmt::format("window {} is not declared", written) : "the query has no named window",
                 fmt::format("add \"FROM NAMED WINDOW {} ON <...> [RANGE ...]\" before WHERE", written));
  }
  block.input = group();
  return make(std::move(block), since(begin));
}

}  // namespace millrace::algebra
