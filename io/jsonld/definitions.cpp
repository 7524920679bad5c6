#include "io/jsonld/definitions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/jsonld/lexical.hpp"
#include "io/read/event.hpp"
#include "io/text/iri.hpp"
#include "io/text/lexer.hpp"
#include "io/text/spelling.hpp"

namespace millrace::jsonld {
namespace {

constexpr std::array settings_of_context{"@base",      "@direction", "@import",  "@language",
                                         "@propagate", "@protected", "@version", "@vocab"};
constexpr std::array keys_of_term{"@id",       "@reverse", "@container", "@context",   "@direction", "@index",
                                  "@language", "@nest",    "@prefix",    "@protected", "@type"};

bool is_among(std::string_view key, const auto& keys) { return std::ranges::find(keys, key) != keys.end(); }
bool names_node(std::string_view iri) { return is_absolute_iri(iri) || iri.starts_with("_:"); }

std::string scoped_context_of(const Term& term) {
  std::string text;
  if (term.context != nullptr) append_canonical(text, *term.context);
  return text;
}

Keywords container_in(const Json& stated) {
  using enum Keyword;
  Keywords container;
  for (const Json& item : stated.items()) {
    if (!stated.is_null()) container.add(keyword_of(item.as_string()));
  }
  const std::array allowed{Keywords::of(list), Keywords::of(set, graph, id), Keywords::of(set, graph, index),
                           Keywords::of(set, type), Keywords::of(set, language)};
  stated.require(std::ranges::any_of(allowed, [&](Keywords each) { return container.are_among(each); }),
                 "@list, @set, @language, @index, @id, @type or @graph, or a combination that JSON-LD allows");
  return container;
}

class Definer {
 public:
  Definer(const LocalContext& local, Context& context, std::deque<Term>& terms, const Limits& limits,
          const Charge& charge)
      : local_(local), context_(context), terms_(terms), limits_(limits), charge_(charge) {
    if (const Json* const all = local.find("@protected")) protects_all_ = all->as_boolean();
  }

  // A term may need others of the same context, whatever their order.
  void define(std::string_view name) {
    const Json* const value = local_.find(name);
    if (value == nullptr || is_among(name, settings_of_context)) return;
    const auto [progress, is_new] = is_defined_.try_emplace(name, false);
    if (!is_new && progress->second) return;
    if (!is_new) throw Flaw(value->source, fmt::format("the term \"{}\" is defined by itself", shortened(name)));
    if (++depth_ > limits_.nesting) throw Flaw(value->source, nested_too_deeply({}, limits_.nesting));
    const Term* const before = context_.find(name);
    context_.terms[name] = nullptr;
    const std::optional<Term> term = read(name, *value);
    const bool is_kept = before != nullptr && before->is_protected && !local_.overrides_protected;
    if (is_kept &&
        (!term || term->meaning != before->meaning || scoped_context_of(*term) != scoped_context_of(*before)))
      throw Flaw(value->source, fmt::format("the term \"{}\" is protected, and cannot be changed", shortened(name)));
    if (term) {
      for (const std::string* iri : {&term->meaning.iri, &term->meaning.type, &term->meaning.index})
        check_length(*iri, *value);
      charge_(*value, sizeof(Term) + value->source.size() + term->meaning.iri.size() + term->meaning.type.size());
      context_.terms[name] = is_kept ? before : &terms_.emplace_back(*term);
    }
    is_defined_[name] = true;
    --depth_;
  }

 private:
  // Nothing for one that is to be ignored.
  std::optional<Term> read(std::string_view name, const Json& value) {
    if (name.empty()) throw Flaw(value.source, "a term cannot be empty");
    if (name == "@type" && value.is_object()) {
      for (const Json& entry : value) {
        if (entry.key != "@protected" && (entry.key != "@container" || entry.text != "@set"))
          throw Flaw(entry.source, "@type can only be made a @set, or @protected");
      }
      return std::nullopt;
    }
    if (keyword_of(name) != Keyword::none) throw Flaw(value.source, fmt::format("{} cannot be defined", name));
    if (looks_like_keyword(name)) return std::nullopt;
    value.require(value.is_null() || value.is_string() || value.is_object(), "a string, an object or null");

    Term term{.is_protected = protects_all_, .context = value.find("@context"), .home = local_.home};
    const Json* const reverse = value.find("@reverse");
    const Json* const id = value.is_object() ? value.find("@id") : &value;
    if (reverse != nullptr && (id != nullptr || value.find("@nest") != nullptr))
      throw Flaw(value.source, "a term with @reverse has no @id and no @nest");
    const Json* const stated = reverse != nullptr ? reverse : id;
    if (stated != nullptr && looks_like_keyword(stated->text) && keyword_of(stated->text) == Keyword::none)
      return std::nullopt;
    Term::Meaning& meaning = term.meaning;
    if (reverse != nullptr) {
      meaning.is_reverse = true;
      meaning.iri = expand(reverse->as_string());
      reverse->require(names_node(meaning.iri), "an absolute IRI");
    } else if (id == nullptr || (id->is_string() && id->text == name)) {
      meaning.iri = implied_iri(name, value);
    } else if (!id->is_null()) {
      meaning.iri = stated_iri(name, *id);
      meaning.is_prefix = value.is_string() && name.find_first_of(":/") == std::string_view::npos &&
                          (meaning.iri.starts_with("_:") || is_among({&meaning.iri.back(), 1}, iri_delimiters));
    }
    for (const Json& entry : value) read_entry(name, entry, term);
    settle_container(value, meaning);
    return term;
  }

  void read_entry(std::string_view name, const Json& entry, Term& term) {
    Term::Meaning& meaning = term.meaning;
    if (!is_among(entry.key, keys_of_term))
      throw Flaw(entry.source, fmt::format("the definition of a term has no key \"{}\"", shortened(entry.key)));
    if (entry.key == "@protected") term.is_protected = entry.as_boolean();
    if (entry.key == "@container") meaning.container = container_in(entry);
    if (entry.key == "@language") meaning.language = language_in(entry);
    if (entry.key == "@direction") check_direction(entry);
    if (entry.key == "@nest")
      entry.require(entry.as_string() == "@nest" || keyword_of(entry.text) == Keyword::none, "@nest or a term");
    if (entry.key == "@type") {
      meaning.type = entry.as_string() == "@vocab" ? "@vocab" : expand(entry.text);
      entry.require(
          is_absolute_iri(meaning.type) || is_among(meaning.type, std::array{"@id", "@vocab", "@json", "@none"}),
          "an absolute IRI, @id, @vocab, @json or @none");
    }
    if (entry.key == "@index") {
      meaning.index = entry.as_string();
      entry.require(is_absolute_iri(expand(entry.text)), "a property");
    }
    if (entry.key == "@prefix") {
      meaning.is_prefix = entry.as_boolean();
      if (name.find_first_of(":/") != std::string_view::npos || (meaning.is_prefix && meaning.iri.starts_with('@')))
        throw Flaw(entry.source, "an IRI or a keyword cannot be a prefix");
    }
  }

  static void settle_container(const Json& value, Term::Meaning& meaning) {
    if (!meaning.type.empty()) meaning.language.reset();
    if (meaning.is_reverse && !meaning.container.are_among(Keywords::of(Keyword::set, Keyword::index)))
      throw Flaw(value.source, "the @container of a term with @reverse is @set or @index");
    if (!meaning.index.empty() && !meaning.container.has(Keyword::index))
      throw Flaw(value.source, "a term with an @index needs the @container @index");
    if (!meaning.container.has(Keyword::type)) return;
    if (meaning.type.empty()) meaning.type = "@id";
    if (meaning.type != "@id" && meaning.type != "@vocab")
      throw Flaw(value.source, "the @type of a term with the @container @type is @id or @vocab");
  }

  std::string stated_iri(std::string_view name, const Json& id) {
    std::string iri = expand(id.as_string());
    id.require(names_node(iri) || keyword_of(iri) != Keyword::none, "an absolute IRI, or the context needs a @vocab");
    if (iri == "@context") throw Flaw(id.source, "@context cannot have another name");
    if (name.find('/') == std::string_view::npos && name.find(':', 1) >= name.size() - 1) return iri;
    is_defined_[name] = true;
    if (expand(name) != iri) throw Flaw(id.source, "a term that looks like an IRI cannot stand for another");
    return iri;
  }

  std::string implied_iri(std::string_view name, const Json& value) {
    if (const std::string_view prefix = prefix_of(name); !prefix.empty()) {
      define(prefix);
      const Term* const term = context_.find(prefix);
      if (term != nullptr) return term->meaning.iri + std::string(name.substr(prefix.size() + 1));
    }
    if (name.find(':', 1) != std::string_view::npos) return std::string(name);
    if (context_.vocabulary) return *context_.vocabulary + std::string(name);
    throw Flaw(value.source, fmt::format("the term \"{}\" needs an @id, or the context a @vocab", shortened(name)));
  }

  std::string expand(std::string_view text) {
    if (!looks_like_keyword(text)) define(text);
    if (const std::string_view prefix = prefix_of(text); !prefix.empty()) define(prefix);
    std::string scratch;
    return std::string(context_.expand(text, Context::Relative::to_vocabulary, scratch));
  }

  static constexpr std::array iri_delimiters{":", "/", "?", "#", "[", "]", "@"};

  const LocalContext& local_;
  Context& context_;
  std::deque<Term>& terms_;
  const Limits& limits_;
  const Charge& charge_;
  bool protects_all_ = false;
  std::unordered_map<std::string_view, bool> is_defined_;  // False while it is being defined.
  std::size_t depth_ = 0;
};

}  // namespace

const Json* LocalContext::find(std::string_view key) const {
  const auto found = entries.find(key);
  return found == entries.end() ? nullptr : found->second;
}

void define_terms(const LocalContext& local, Context& context, std::deque<Term>& terms, const Limits& limits,
                  const Charge& charge) {
  Definer definer(local, context, terms, limits, charge);
  for (const auto& [name, value] : local.entries) definer.define(name);
}

std::string language_in(const Json& value) {
  if (value.is_null()) return {};
  value.require(is_language_tag(value.as_string()), "a language tag, such as en or pt-BR");
  return std::string(value.text);
}

void check_length(std::string_view iri, const Json& cause) {
  constexpr std::size_t most_bytes = 4096;
  if (iri.size() <= most_bytes) return;
  throw Flaw(cause.source, LimitError(fmt::format("an IRI in a context may have at most {} bytes", most_bytes)));
}

void check_direction(const Json& value) {
  value.require(value.is_null() || value.text == "ltr" || value.text == "rtl", "ltr or rtl");
}

}  // namespace millrace::jsonld
