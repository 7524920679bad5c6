#include "io/jsonld/context_store.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/read/event.hpp"
#include "io/text/iri.hpp"

namespace millrace::jsonld {
namespace {

constexpr std::size_t most_kept_bytes = std::size_t{16} << 20U;
constexpr std::size_t most_ancestors = 16;
constexpr std::size_t most_open_remotes = 32;
constexpr std::size_t entry_bytes = 64;

}  // namespace

ContextStore::ContextStore(std::string base, const std::map<std::string, std::string>& known, const Limits& limits)
    : known_(known), limits_(limits), initial_{.base = std::move(base)} {}

const Context& ContextStore::begin_document() {
  open_remotes_ = 0;
  if (bytes_ <= most_kept_bytes) return initial_;
  results_.clear();
  contexts_.clear();
  terms_.clear();
  by_iri_.clear();
  by_text_.clear();
  texts_.clear();
  bytes_ = 0;
  return initial_;
}

const Context& ContextStore::with_local(const Context& active, const Json& local) {
  auto found = by_text_.find(local.source);
  if (found == by_text_.end()) {
    charge(local, sizeof(Text) + local.source.size() + (local.extent * sizeof(Json)));
    Text& copy = texts_.emplace_back(std::string(local.source));
    copy.context = &copy.tree.parse(copy.text, limits_);
    found = by_text_.emplace(copy.text, &copy).first;
  }
  const Text& copy = *found->second;
  try {
    return process(active, *copy.context, {}, {});
  } catch (Flaw& flaw) {
    if (!lies_in(copy.text, flaw.at)) raise_at(local, flaw);
    flaw.at = local.source.substr(flaw.at.data() - copy.text.data(), flaw.at.size());
    throw;
  }
}

const Context& ContextStore::for_property(const Context& active, const Term* term, const Json& use) {
  return scoped(active, term, {.overrides_protected = true}, use);
}

const Context& ContextStore::for_type(const Context& active, const Term* term, const Json& use) {
  return scoped(active, term, {.propagates = false}, use);
}

const Context& ContextStore::scoped(const Context& active, const Term* term, Manner manner, const Json& use) {
  try {
    return term == nullptr || term->context == nullptr ? active : process(active, *term->context, term->home, manner);
  } catch (const Flaw& flaw) {
    raise_at(use, flaw);
  }
}

void ContextStore::raise_at(const Json& use, const Flaw& flaw) const {
  const auto text = std::ranges::find_if(texts_, [&](const Text& each) { return lies_in(each.text, flaw.at); });
  std::string where = "the scoped context that applies here";
  if (text != texts_.end() && !text->iri.empty()) {
    const Place place = place_of(flaw.at, text->text);
    where = fmt::format("the context <{}>, at line {}, column {}", shortened(text->iri), place.line, place.column);
  }
  const std::string message = fmt::format("in {}: {}", where, flaw.what());
  throw flaw.is_limit ? Flaw(use.source, LimitError(message, flaw.help())) : Flaw(use.source, message, flaw.help());
}

const Context& ContextStore::process(const Context& active, const Json& local, std::string_view home, Manner manner) {
  const std::tuple key(&active, &local, manner);
  if (const auto found = results_.find(key); found != results_.end()) return *found->second;
  if (const Json* const stated = local.find("@propagate")) manner.propagates = stated->as_boolean();
  const Context* result = &active;
  if (!manner.propagates && active.previous == nullptr) {
    Context& marked = layer_on(active, local);
    marked.previous = &active;
    result = &marked;
  }
  for (const Json& item : local.items()) result = &process_item(*result, item, home, manner);
  charge(local, entry_bytes);
  results_.emplace(key, result);
  return *result;
}

const Context& ContextStore::process_item(const Context& active, const Json& item, std::string_view home,
                                          Manner manner) {
  charge(item, entry_bytes);
  if (item.is_null()) return cleared(active, item, manner);
  if (item.is_object()) return with_object(active, item, home, manner);
  if (!item.is_string()) throw Flaw(item.source, "a context is an object, an IRI or null, or an array of those");
  if (++open_remotes_ > most_open_remotes)
    throw Flaw(item.source, fmt::format("contexts name each other in a circle, or over {} deep", most_open_remotes));
  const Text& text = remote(item, home);
  manner.is_remote = true;
  const Context& result = process(active, *text.context, text.iri, manner);
  --open_remotes_;
  return result;
}

const Context& ContextStore::cleared(const Context& active, const Json& null, Manner manner) {
  for (const Context* layer = &active; layer != nullptr && !manner.overrides_protected; layer = layer->parent) {
    charge(null, layer->terms.size());
    for (const auto& [name, term] : layer->terms) {
      if (term != nullptr && term->is_protected && active.find(name) == term)
        throw Flaw(null.source, fmt::format("the term \"{}\" is protected, so null cannot clear it", shortened(name)));
    }
  }
  Context& result = layer_on(initial_, null);
  if (!manner.propagates) result.previous = active.previous;
  return result;
}

const Context& ContextStore::with_object(const Context& active, const Json& object, std::string_view home,
                                         Manner manner) {
  LocalContext local{.home = home, .overrides_protected = manner.overrides_protected};
  for (const Json& entry : object) local.entries.emplace(entry.key, &entry);
  if (const Json* const reference = local.find("@import")) {
    reference->require(reference->is_string(), "an IRI");
    const Json& imported = *remote(*reference, home).context;
    if (!imported.is_object() || imported.find("@import") != nullptr)
      throw Flaw(reference->source, "a context that is imported must be one object, with no @import of its own");
    for (const Json& entry : imported) local.entries.emplace(entry.key, &entry);
  }
  if (const Json* const version = local.find("@version")) version->require(version->source == "1.1", "the number 1.1");
  if (const Json* const direction = local.find("@direction")) check_direction(*direction);

  Context& result = layer_on(active, object);
  if (const Json* const base = local.find("@base"); base != nullptr && !manner.is_remote) {
    result.base = base->is_null() ? "" : resolve_iri(result.base, base->as_string());
    base->require(base->is_null() || is_absolute_iri(result.base), "an absolute IRI");
    check_length(result.base, *base);
  }
  if (const Json* const vocabulary = local.find("@vocab"); vocabulary != nullptr && vocabulary->is_null()) {
    result.vocabulary.reset();
  } else if (vocabulary != nullptr) {
    std::string scratch;
    std::string iri(result.expand(vocabulary->as_string(), Context::Relative::to_either, scratch));
    vocabulary->require(is_absolute_iri(iri) || iri.starts_with("_:"), "an absolute IRI, or the context needs a @base");
    check_length(iri, *vocabulary);
    result.vocabulary = std::move(iri);
  }
  if (const Json* const language = local.find("@language")) result.language = language_in(*language);
  charge(object, (local.entries.size() * entry_bytes) + result.base.size() + result.vocabulary.value_or("").size());
  define_terms(local, result, terms_, limits_, [this](const Json& cause, std::size_t bytes) { charge(cause, bytes); });
  return result;
}

// A long line of ancestors would make every lookup slow, so it is folded into one.
Context& ContextStore::layer_on(const Context& active, const Json& cause) {
  charge(cause, sizeof(Context) + active.base.size() + active.language.size() +
                    (active.vocabulary ? active.vocabulary->size() : 0));
  Context& layer = contexts_.emplace_back(
      Context{&active, active.ancestors + 1, {}, active.previous, active.base, active.vocabulary, active.language});
  if (layer.ancestors <= most_ancestors) return layer;
  for (; layer.parent != nullptr; layer.parent = layer.parent->parent) {
    charge(cause, layer.parent->terms.size() * entry_bytes);
    layer.terms.insert(layer.parent->terms.begin(), layer.parent->terms.end());
  }
  layer.ancestors = 0;
  return layer;
}

const ContextStore::Text& ContextStore::remote(const Json& reference, std::string_view home) {
  auto known = known_.find(resolve_iri(home.empty() ? std::string_view(initial_.base) : home, reference.text));
  if (known == known_.end()) known = known_.find(std::string(reference.text));
  if (known == known_.end()) {
    throw Flaw(reference.source,
               fmt::format("no file is known for the context <{}>, and nothing is fetched", shortened(reference.text)),
               fmt::format("save it, and name that file with --context {}=FILE", printable(shortened(reference.text))));
  }
  if (const auto found = by_iri_.find(known->first); found != by_iri_.end()) return *found->second;
  charge(reference, sizeof(Text) + known->second.size());
  Text& text = texts_.emplace_back(known->second, known->first);
  const Json& whole = text.tree.parse(text.text, limits_);
  text.context = whole.find("@context");
  if (text.context == nullptr) throw Flaw(whole.source, "its file must hold an object with the key \"@context\"");
  by_iri_.emplace(text.iri, &text);
  return text;
}

void ContextStore::charge(const Json& cause, std::size_t bytes) {
  const std::size_t most = 4 * std::max(limits_.message_bytes, most_kept_bytes);
  bytes_ += bytes;
  if (bytes_ <= most) return;
  throw Flaw(cause.source,
             LimitError(fmt::format("the contexts of this document need more than {}", describe_bytes(most)),
                        "raise the limit with --max-message"));
}

}  // namespace millrace::jsonld
