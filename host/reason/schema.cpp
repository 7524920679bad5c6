#include "host/reason/schema.hpp"

#include <algorithm>
#include <utility>

#include "io/text/spelling.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace {
namespace {

std::pair<TermId, TermId> predicate_and_subject(const Triple& triple) { return {triple[1], triple[0]}; }
std::pair<TermId, TermId> predicate_and_object(const Triple& triple) { return {triple[1], triple[2]}; }

}  // namespace

TermId plain_cardinality(TermId written, Dictionary& terms) {
  if (!terms.text(written).starts_with('"')) return written;
  std::string_view digits = split_spelling(terms.text(written)).lexical;
  while (digits.size() > 1 && (digits.front() == '+' || digits.front() == '0')) digits.remove_prefix(1);
  if (digits != "0" && digits != "1") return written;
  std::string spelling;
  append_literal(spelling, digits, without_brackets(vocabulary::xsd_integer));
  return terms.intern(spelling);
}

bool Schema::add(const Rows& triples, const Goals& kinds, Dictionary& terms) {
  first_ = terms.intern(vocabulary::rdf_first);
  rest_ = terms.intern(vocabulary::rdf_rest);
  nil_ = terms.intern(vocabulary::rdf_nil);
  const TermId most = terms.find(owl("maxCardinality"));
  const TermId most_qualified = terms.find(owl("maxQualifiedCardinality"));
  for (std::uint32_t row = 0; row < triples.size; ++row) {
    Triple triple{triples.column(0)[row], triples.column(1)[row], triples.column(2)[row]};
    if (!kinds.covers(triple[1], triple[2])) continue;
    if (triple[1] == most || triple[1] == most_qualified) triple[2] = plain_cardinality(triple[2], terms);
    by_subject_.push_back(triple);
  }
  std::ranges::sort(by_subject_, {}, [](const Triple& triple) { return Triple{triple[1], triple[0], triple[2]}; });
  by_subject_.erase(std::ranges::unique(by_subject_).begin(), by_subject_.end());
  if (by_subject_.size() == by_object_.size()) return false;
  by_object_ = by_subject_;
  std::ranges::sort(by_object_, {}, predicate_and_object);
  return true;
}

std::span<const Triple> Schema::find(TermId subject, TermId predicate, TermId object) const {
  if (subject != unbound)
    return std::ranges::equal_range(by_subject_, std::pair(predicate, subject), {}, predicate_and_subject);
  if (object != unbound)
    return std::ranges::equal_range(by_object_, std::pair(predicate, object), {}, predicate_and_object);
  return std::ranges::equal_range(by_subject_, predicate, {}, [](const Triple& triple) { return triple[1]; });
}

// Terms that are the same as an item are items too. Any one will do, since the rules for owl:sameAs add the others.
std::vector<Triple> Schema::list_triples(TermId head) const {
  std::vector<Triple> triples;
  for (TermId node = head; node != nil_; node = triples.back()[2]) {
    const std::span<const Triple> item = find(node, first_, unbound);
    const std::span<const Triple> rest = find(node, rest_, unbound);
    if (item.empty() || rest.empty() || triples.size() > by_subject_.size()) return {};
    triples.insert(triples.end(), {item.front(), rest.front()});
  }
  return triples;
}

std::vector<TermId> Schema::list(TermId head) const {
  std::vector<TermId> items;
  for (const Triple& triple : list_triples(head)) {
    if (triple[1] == first_) items.push_back(triple[2]);
  }
  return items;
}

}  // namespace millrace
