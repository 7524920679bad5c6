#include "io/jsonld/expansion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/read/event.hpp"
#include "io/text/spelling.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace::jsonld {
namespace {

using Relative = Context::Relative;

// The key that a value stands under. It has no term at the top, in a @graph and in @included.
struct Property {
  std::string_view key;
  const Term* term = nullptr;

  [[nodiscard]] Property in(const Context& context) const { return {key, key.empty() ? nullptr : context.find(key)}; }
  [[nodiscard]] Keywords container() const { return term == nullptr ? Keywords{} : term->meaning.container; }
};

// What a key of a map says of the nodes under it.
struct MapKey {
  std::string_view id;
  std::string_view predicate;
  std::string_view object;
};

// Where values go.
struct Slot {
  enum class Wrap : std::uint8_t { nothing, list, graph, graph_unless_one };

  std::string_view graph;
  std::string_view subject;    // Empty where nothing refers to the values.
  std::string_view predicate;  // Empty if RDF has no statement for it.
  bool is_reverse = false;
  bool is_in_map = false;
  Wrap wrap = Wrap::nothing;
  MapKey key;
  const Slot* list = nullptr;             // For a list's items: where that goes.
  std::string_view* last_cell = nullptr;  // Likewise. Empty before the first.
};

struct Entry {
  const Json* value;
  const Context* context;
  Keyword keyword;
  const Term* term;
  std::string_view predicate;
};

// An object's entries, with those of its nests.
struct Entries {
  std::vector<Entry> all;
  Keywords keywords;  // `none` stands for properties.
  const Context* of_types = nullptr;

  [[nodiscard]] const Entry* find(Keyword keyword) const {
    return keywords.has(keyword) ? &*std::ranges::find(all, keyword, &Entry::keyword) : nullptr;
  }
};

class Expander {
 public:
  Expander(ContextStore& contexts, Statements& out, const NoteDropped& note, const Json* whole)
      : contexts_(contexts), out_(out), note_(note), whole_(whole) {}

  void add(const Json& value, const Context& context, Property property, const Slot& slot) {
    if (value.is_array()) {
      add_items(value, context, property, slot);
    } else if (value.is_object()) {
      add_object(value, context, property, slot);
    } else if (!value.is_null()) {
      const Context& own = contexts_.for_property(context, property.term, value);
      add_scalar(value, own, &own == &context ? property.term : own.find(property.key), slot);
    }
  }

 private:
  void add_items(const Json& items, const Context& context, Property property, const Slot& slot) {
    if (slot.wrap == Slot::Wrap::list || slot.list != nullptr) {
      add_list(items, context, property, slot);
    } else {
      for (const Json& item : items.items()) add(item, context, property, slot);
    }
  }

  void add_list(const Json& items, const Context& context, Property property, Slot slot) {
    if (slot.wrap == Slot::Wrap::list) slot.wrap = Slot::Wrap::nothing;
    if (!takes_value(slot, items)) return;
    std::string_view last_cell;
    const Slot inside{.graph = slot.graph, .subject = slot.subject, .list = &slot, .last_cell = &last_cell};
    for (const Json& item : items.items()) add(item, context, property, inside);
    append_cell(inside, vocabulary::rdf_nil, items);
  }

  void append_cell(const Slot& inside, std::string_view cell, const Json& cause) {
    const std::string_view last = std::exchange(*inside.last_cell, cell);
    if (last.empty()) {
      put(*inside.list, cell, cause);
    } else {
      out_.add(last, vocabulary::rdf_rest, cell, inside.graph, cause);
    }
  }

  void put(const Slot& slot, std::string_view term, const Json& cause) {
    if (slot.list != nullptr || slot.wrap == Slot::Wrap::list) {
      const std::string_view cell = out_.fresh_node(cause);
      if (slot.list != nullptr) {
        append_cell(slot, cell, cause);
      } else {
        link(slot, cell, cause);
      }
      out_.add(cell, vocabulary::rdf_first, term, slot.graph, cause);
      if (slot.list == nullptr) out_.add(cell, vocabulary::rdf_rest, vocabulary::rdf_nil, slot.graph, cause);
    } else {
      link(slot, term, cause);
    }
  }

  void link(const Slot& slot, std::string_view term, const Json& cause) {
    if (slot.predicate.empty()) return;
    out_.add(slot.is_reverse ? term : slot.subject, slot.predicate, slot.is_reverse ? slot.subject : term, slot.graph,
             cause);
  }

  // For a literal or a list.
  bool takes_value(const Slot& slot, const Json& value) {
    if (slot.subject.empty()) {
      note_(Dropped::loose_value, value);
      return false;
    }
    if (slot.is_reverse) throw Flaw(value.source, "a reverse property takes nodes, not values or lists");
    if (!slot.key.id.empty() || !slot.key.object.empty() || slot.wrap >= Slot::Wrap::graph)
      throw Flaw(value.source, "the @container of this property takes nodes, not values or lists");
    return true;
  }

  struct Node {
    std::string_view name;
    std::string_view graph;
  };

  // `name` may be empty.
  Node place_node(const Slot& slot, std::string_view name, bool is_graph, const Json& cause) {
    const bool is_wrapped = slot.wrap == Slot::Wrap::graph || (slot.wrap == Slot::Wrap::graph_unless_one && !is_graph);
    std::string_view outer = is_wrapped || name.empty() ? slot.key.id : name;
    if (outer.empty()) outer = out_.fresh_node(cause);
    put(slot, outer, cause);
    if (!slot.key.predicate.empty()) out_.add(outer, slot.key.predicate, slot.key.object, slot.graph, cause);
    if (!is_wrapped) return {outer, slot.graph};
    return {name.empty() ? out_.fresh_node(cause) : name, outer};
  }

  std::string_view node_named(std::string_view text, const Context& context, Relative relative, const Json& cause) {
    return out_.node(context.expand(text, relative, scratch_), cause);
  }

  // Value Expansion.
  std::string_view term_for(const Json& scalar, const Context& context, const Term* term) {
    const std::string_view type = term == nullptr ? std::string_view() : term->meaning.type;
    if (scalar.is_string() && (type == "@id" || type == "@vocab"))
      return node_named(scalar.text, context, type == "@id" ? Relative::to_base : Relative::to_either, scalar);
    const bool has_language = term != nullptr && term->meaning.language;
    return out_.literal(scalar, type.starts_with('@') && type != "@json" ? "" : type,
                        has_language ? *term->meaning.language : context.language);
  }

  void add_scalar(const Json& scalar, const Context& context, const Term* term, const Slot& slot) {
    const std::string_view value = term_for(scalar, context, term);
    if (value[0] != '"') {
      place_node(slot, value, false, scalar);
    } else if (takes_value(slot, scalar)) {
      put(slot, value, scalar);
    }
  }

  static Keyword keyword_for(std::string_view key, const Term* term) {
    return keyword_of(term == nullptr ? key : term->meaning.iri);
  }
  static Keyword keyword_in(const Context& context, std::string_view key) {
    return keyword_for(key, key.starts_with('@') ? nullptr : context.find(key));
  }

  // A type's context reaches the values of its node and its references, but not other nodes.
  static bool is_new_node(const Json& object, const Context& context) {
    std::size_t members = 0;
    bool has_id = false;
    for (const Json& member : object) {
      const Keyword keyword = keyword_in(context, member.key);
      if (keyword == Keyword::value) return false;
      has_id = has_id || keyword == Keyword::id;
      ++members;
    }
    return members != 1 || !has_id;
  }

  const Context& enter(const Json& object, const Context& outer, const Term* term, bool is_in_map) {
    const bool reverts = outer.previous != nullptr && !is_in_map && is_new_node(object, outer);
    const Context& context = contexts_.for_property(reverts ? *outer.previous : outer, term, object);
    const Json* const local = object.find("@context");
    return local == nullptr ? context : contexts_.with_local(context, *local);
  }

  const Context& with_types(const Json& object, const Context& context) {
    std::vector<std::tuple<std::string_view, std::string_view, const Term*, const Json*>> scoped;
    for (const Json& member : object) {
      if (keyword_in(context, member.key) != Keyword::type) continue;
      for (const Json& type : member.items()) {
        const Term* const term = type.is_string() ? context.find(type.text) : nullptr;
        if (term != nullptr && term->context != nullptr) scoped.emplace_back(member.key, type.text, term, &type);
      }
    }
    std::ranges::sort(scoped);
    const Context* result = &context;
    for (const auto& [key, name, term, type] : scoped) result = &contexts_.for_type(*result, term, *type);
    return *result;
  }

  void collect(const Json& object, const Context& context, Entries& entries) {
    for (const Json& member : object) {
      const Term* const term = context.find(member.key);
      const Keyword keyword = keyword_for(member.key, term);
      if (keyword == Keyword::context) continue;
      if (keyword == Keyword::none) {
        collect_property(member, context, term, entries);
      } else if (keyword == Keyword::nest) {
        for (const Json& nest : member.items()) {
          nest.require(nest.is_object(), "an object");
          if (nest.find("@context") != nullptr) throw Flaw(nest.source, "a @nest cannot have a @context");
          collect(nest, contexts_.for_property(context, term, nest), entries);
        }
      } else if (keyword == Keyword::other || keyword == Keyword::json || keyword == Keyword::no_key) {
        throw Flaw(member.source, fmt::format("\"{}\" cannot be a key here", shortened(member.key)),
                   keyword == Keyword::other ? "it belongs in the @context" : "");
      } else {
        if (entries.keywords.has(keyword) && keyword != Keyword::type && keyword != Keyword::included)
          throw Flaw(member.source, fmt::format("\"{}\" repeats a keyword of this object", shortened(member.key)));
        entries.keywords.add(keyword);
        entries.all.push_back({&member, &context, keyword});
      }
    }
  }

  void collect_property(const Json& member, const Context& context, const Term* term, Entries& entries) {
    if (member.is_null() && (term == nullptr || term->meaning.type != "@json")) return;
    const std::string_view iri =
        term != nullptr ? term->meaning.iri : context.expand(member.key, Relative::to_vocabulary, scratch_);
    if (iri.find(':') == std::string_view::npos) {
      if (term == nullptr) note_(Dropped::unmapped_key, member);
      return;
    }
    const std::string_view predicate = out_.predicate(iri, member);
    if (predicate.empty()) note_(Dropped::invalid_predicate, member);
    if (predicate.empty() && !iri.starts_with("_:")) return;
    entries.keywords.add(Keyword::none);
    entries.all.push_back({&member, &context, Keyword::none, term, predicate});
  }

  void add_object(const Json& object, const Context& outer, Property property, const Slot& slot) {
    using enum Keyword;
    Entries entries{.of_types = &enter(object, outer, property.term, slot.is_in_map)};
    const Context& active = with_types(object, *entries.of_types);
    entries.all.reserve(8);
    collect(object, active, entries);
    const Keywords keywords = entries.keywords;
    if (const Entry* const entry = entries.find(index)) entry->value->require(entry->value->is_string(), "a string");
    if (keywords.has(value)) {
      add_value(object, entries, slot);
    } else if (keywords.has(list) || keywords.has(set)) {
      const Entry& items = *entries.find(keywords.has(list) ? list : set);
      if (!keywords.are_among(Keywords::of(items.keyword, index)))
        throw Flaw(object.source, "beside a @list or a @set there can only be an @index");
      Slot own = slot;
      own.is_in_map = false;
      if (keywords.has(list)) add_list(*items.value, active, property.in(active), own);
      if (keywords.has(set) && items.value->is_array()) add_items(*items.value, active, property.in(active), own);
      if (keywords.has(set) && !items.value->is_array()) add(*items.value, active, property.in(active), own);
    } else if (&object == whole_ && keywords == Keywords::of(graph)) {
      add(*entries.all[0].value, *entries.all[0].context, {}, {});
    } else if (keywords != Keywords::of(language)) {
      add_node(object, entries, slot);
    }
  }

  void add_value(const Json& object, const Entries& entries, const Slot& slot) {
    using enum Keyword;
    if (!entries.keywords.are_among(Keywords::of(value, type, index)) &&
        !entries.keywords.are_among(Keywords::of(value, language, direction, index)))
      throw Flaw(object.source, "beside a @value there can only be a @type, or else a @language and a @direction");
    const Json& content = *entries.find(value)->value;
    std::string tag;
    std::string_view datatype;
    if (const Entry* const entry = entries.find(direction)) check_direction(*entry->value);
    if (const Entry* const entry = entries.find(language)) tag = language_in(*entry->value);
    if (const Entry* const entry = entries.find(type)) {
      datatype = entries.of_types->expand(entry->value->as_string(), Relative::to_either, scratch_);
      entry->value->require(!datatype.empty(), "an IRI");
    }
    if (datatype != "@json") {
      if (content.is_null()) return;
      content.require(!content.is_array() && !content.is_object(), "a string, a number, true or false");
      content.require(tag.empty() || content.is_string(), "a string, since it has a language");
    }
    if (takes_value(slot, object)) put(slot, out_.literal(content, datatype, tag), content);
  }

  void add_node(const Json& object, const Entries& entries, const Slot& slot) {
    using enum Keyword;
    std::string_view name;
    if (const Entry* const entry = entries.find(id))
      name = node_named(entry->value->as_string(), *entry->context, Relative::to_base, *entry->value);
    const bool is_graph = entries.keywords.has(graph) && entries.keywords.are_among(Keywords::of(graph, id, index));
    const Node node = place_node(slot, name, is_graph, object);
    for (const Entry& entry : entries.all) {
      const Json& content = *entry.value;
      if (entry.keyword == none) add_property(entry, node, false);
      if (entry.keyword == reverse) add_reverse(content, *entry.context, node);
      if (entry.keyword == graph || entry.keyword == included) {
        content.require(content.is_object() || content.is_array(), "an object or an array");
        add(content, *entry.context, {}, {.graph = entry.keyword == graph ? node.name : node.graph});
      }
      if (entry.keyword != type) continue;
      for (const Json& item : content.items()) {
        const std::string_view kind = node_named(item.as_string(), *entries.of_types, Relative::to_either, item);
        out_.add(node.name, vocabulary::rdf_type, kind, node.graph, item);
      }
    }
  }

  void add_reverse(const Json& object, const Context& outer, Node node) {
    object.require(object.is_object(), "an object");
    Entries entries;
    collect(object, enter(object, outer, nullptr, false), entries);
    for (const Entry& entry : entries.all) {
      if (entry.keyword != Keyword::none) throw Flaw(entry.value->source, "@reverse holds properties, not keywords");
      add_property(entry, node, true);
    }
  }

  void add_property(const Entry& entry, Node node, bool is_reversed) {
    using enum Keyword;
    const Json& content = *entry.value;
    const Property property{content.key, entry.term};
    const Keywords container = property.container();
    const bool is_keyed = container.has(id) || container.has(index) || container.has(type);
    Slot slot{node.graph, node.name, entry.predicate,
              is_reversed != (entry.term != nullptr && entry.term->meaning.is_reverse)};
    if (container.has(list)) slot.wrap = Slot::Wrap::list;
    if (container.has(graph) && !is_keyed) slot.wrap = Slot::Wrap::graph;
    if (slot.is_reverse && container.has(list)) throw Flaw(content.source, "a reverse property cannot be a list");
    if (entry.term != nullptr && entry.term->meaning.type == "@json") {
      if (takes_value(slot, content)) put(slot, out_.literal(content, "@json", {}), content);
    } else if (content.is_object() && container.has(language)) {
      add_language_map(content, *entry.context, slot);
    } else if (content.is_object() && is_keyed) {
      if (container.has(graph)) slot.wrap = Slot::Wrap::graph_unless_one;
      slot.is_in_map = true;
      for (const Json& member : content) add_keyed(member, *entry.context, property, slot);
    } else {
      add(content, *entry.context, property, slot);
    }
  }

  void add_language_map(const Json& map, const Context& context, const Slot& slot) {
    for (const Json& member : map) {
      const std::string_view tag = keyword_in(context, member.key) == Keyword::no_key ? "" : member.key;
      if (!is_language_tag(tag))
        throw Flaw(member.source, fmt::format("the key \"{}\" is not a language tag", shortened(tag)));
      for (const Json& text : member.items()) {
        if (text.is_null()) continue;
        text.require(text.is_string(), "a string");
        if (takes_value(slot, text)) put(slot, out_.literal(text, {}, tag), text);
      }
    }
  }

  void add_keyed(const Json& member, const Context& context, Property property, Slot slot) {
    const Term::Meaning& meaning = property.term->meaning;
    const Context& of_keys = contexts_.for_property(context, property.term, member);  // As compaction wrote them.
    const Context* inside = &context;
    if (meaning.container.has(Keyword::type)) {
      if (context.previous != nullptr) inside = context.previous;
      inside = &contexts_.for_type(*inside, (inside == &context ? of_keys : *inside).find(member.key), member);
    }
    if (keyword_in(of_keys, member.key) != Keyword::no_key) slot.key = meaning_of_key(member, of_keys, meaning);
    if (inside != &context && property.in(*inside).term != nullptr) property = property.in(*inside);
    add(member, *inside, property, slot);
  }

  MapKey meaning_of_key(const Json& member, const Context& context, const Term::Meaning& meaning) {
    if (meaning.container.has(Keyword::id)) return {.id = node_named(member.key, context, Relative::to_base, member)};
    if (meaning.container.has(Keyword::type))
      return {.predicate = vocabulary::rdf_type,
              .object = node_named(member.key, context, Relative::to_either, member)};
    if (meaning.index.empty()) return {};
    const Json key{member.source, member.key, {}, member.position, 1, Json::Kind::string};
    const std::string_view object = term_for(key, context, context.find(meaning.index));
    return {.predicate = out_.predicate(context.expand(meaning.index, Relative::to_vocabulary, scratch_), member),
            .object = object};
  }

  ContextStore& contexts_;
  Statements& out_;
  const NoteDropped& note_;
  const Json* whole_;
  std::string scratch_;
};

}  // namespace

void expand_to_rdf(const Json& document, bool is_whole, ContextStore& contexts, Statements& out,
                   const NoteDropped& note) {
  if (!document.is_object() && !document.is_array())
    throw Flaw(document.source, "JSON-LD is an object, or an array of objects");
  Expander(contexts, out, note, is_whole ? &document : nullptr).add(document, contexts.begin_document(), {}, {});
}

}  // namespace millrace::jsonld
