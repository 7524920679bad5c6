#include "io/jsonld/reader.hpp"

#include <fmt/format.h>

#include "io/dscep/messages.hpp"
#include "io/jsonld/expansion.hpp"
#include "io/read/event.hpp"

namespace millrace::jsonld {
namespace {

constexpr std::size_t most_warnings = 32;

Error warning_of(Dropped why, const Json& value, std::string_view text, Position start) {
  const bool is_at_key = why != Dropped::loose_value && lies_in(text, value.key);
  Place place =
      place_of(is_at_key ? std::string_view(value.key.data() - 1, value.key.size() + 2) : value.source, text, start);
  if (why == Dropped::loose_value) return {std::move(place), "this value is under no property, so it is dropped"};
  const std::string key = shortened(value.key);
  if (why == Dropped::invalid_predicate)
    return {std::move(place), fmt::format("the key \"{}\" stands for no valid IRI, so it is dropped", key),
            "define it in the @context"};
  return {std::move(place), fmt::format("no context maps the key \"{}\", so it is dropped", key),
          "define it in the @context, as null if it is to be ignored, or give that a @vocab"};
}

}  // namespace

bool starts_as_document(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const std::size_t key = text.find_first_not_of(" \t\r\n[]{},");
  if (key == std::string_view::npos || text[key] != '"' || text.substr(0, key).find('{') == std::string_view::npos)
    return false;
  return !dscep::starts_as_message(text) || text.find("\"@context\"") != std::string_view::npos;
}

// What one thread reads with.
struct Reader::Desk {
  Desk(const std::string& base, const ReadOptions& options)
      : contexts(base, options.contexts, options.limits), statements(options.limits) {}

  JsonTree tree;
  ContextStore contexts;
  Statements statements;
  std::map<std::string_view, std::pair<Dropped, const Json*>> dropped;  // In this document, by key.
};

Reader::Reader(std::string base) : base_(std::move(base)) {}
Reader::~Reader() = default;

std::unique_ptr<Reader::Desk> Reader::take_desk(const ReadOptions& options) const {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return std::make_unique<Desk>(base_, options);
  std::unique_ptr<Desk> desk = std::move(idle_.back());
  idle_.pop_back();
  return desk;
}

bool Reader::read(std::string_view text, const Origin& origin, ChunkBuilder& builder) const {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  std::unique_ptr<Desk> desk = take_desk(builder.options());
  desk->dropped.clear();
  desk->statements.begin(origin.number, origin.label_scope);
  bool is_whole = true;
  try {
    const Json& document = desk->tree.parse(text, builder.options().limits, origin.start, origin.is_item ? 1 : 0);
    expand_to_rdf(document, !origin.is_item, desk->contexts, desk->statements, [&](Dropped why, const Json& value) {
      if (desk->dropped.size() < most_warnings)
        desk->dropped.try_emplace(why == Dropped::loose_value ? "" : value.key, why, &value);
    });
    if (desk->statements.all().empty() && !desk->dropped.empty() && text.find("\"@") == std::string_view::npos) {
      throw Flaw(document.source.substr(0, 1), "this is JSON, but not JSON-LD: it has no @context",
                 "add one; or for a stream of plain JSON, give a --mapping");
    }
    for (const Statement& statement : desk->statements.all()) builder.add(statement);
    if (!desk->dropped.empty()) warn(*desk, text, origin, builder);
  } catch (const Flaw& flaw) {
    builder.add_fault({place_of(flaw.at, text, origin.start), flaw.what(), flaw.help(), flaw.is_limit}, text);
    is_whole = false;
  }
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(desk));
  return is_whole;
}

void Reader::warn(Desk& desk, std::string_view text, const Origin& origin, ChunkBuilder& builder) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, dropped] : desk.dropped) {
    if (warned_of_.size() == most_warnings || !warned_of_.insert(shortened(key)).second) continue;
    builder.add_warning(warning_of(dropped.first, *dropped.second, text, origin.start));
    if (warned_of_.size() == most_warnings) builder.add_warning(Error("further keys are dropped without a warning"));
  }
}

}  // namespace millrace::jsonld
