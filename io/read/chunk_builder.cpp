#include "io/read/chunk_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <span>
#include <unordered_set>

#include "io/text/spelling.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace {
namespace {

using vocabulary::rdflib_default_graph;

// Batches have run since the table was cleared, and a chunk touches all of it: one sweep costs less than the misses.
void fetch_slots(const TermsView& terms) {
  constexpr std::uint32_t slots_in_line = 16;
  for (std::uint32_t slot = 0; slot < terms.slot_count; slot += slots_in_line) __builtin_prefetch(&terms.slots[slot]);
}

}  // namespace

void ChunkBuilder::add(const Statement& statement) {
  std::string& line = line_scratch_;
  line.clear();
  Statement padded = statement;
  const auto terms = {&padded.subject, &padded.predicate, &padded.object, &padded.graph};
  line.reserve(padded.subject.size() + padded.predicate.size() + padded.object.size() + padded.graph.size() + 8 +
               text_padding);
  for (std::string_view* term : terms) {
    if (term->empty()) continue;
    line += *term;
    *term = std::string_view(line).substr(line.size() - term->size());
    line += ' ';
  }
  line += '.';
  const std::size_t size = line.size();
  line.append(text_padding, ' ');
  if (!options_.keep_text || line.find("_:-") == std::string::npos) {
    add_padded(padded, {line.data(), size});
    return;
  }
  std::string labelled;  // N-Quads has no anonymous nodes.
  for (const std::string_view* term : terms) {
    if (term->starts_with("_:-")) {
      labelled += "_:anonymous-" + scope_.document;
      labelled += term->substr(2);
    } else {
      labelled += *term;
    }
    if (!term->empty()) labelled += ' ';
  }
  add_padded(padded, labelled + '.');
}

bool ChunkBuilder::change_section(const Statement& statement) {
  const std::string_view graph = statement.graph;
  const bool is_metadata = graph.empty() || graph == options_.metadata_graph || graph == rdflib_default_graph;
  if (options_.has_bare_triples()) {
    enter_bare_section(statement, is_metadata ? std::string_view() : graph);
    return false;
  }
  const std::string_view name = is_metadata ? statement.subject : graph;
  if (name != section_name_ || (is_metadata && options_.takes_plain_triples)) {
    open_section(intern(name), statement.line, is_metadata);
    section_name_ = name;
  }
  in_graph_ = !is_metadata;
  return is_metadata;
}

// Which event a statement is in depends on the blocks before, so this only sets apart those that may begin or end one.
void ChunkBuilder::enter_bare_section(const Statement& statement, std::string_view fourth_term) {
  const bool states_time = fourth_term.empty() && statement.predicate == options_.time_of_bare_triples();
  const bool is_marker = fourth_term.empty() && statement.predicate == options_.marker;
  const std::string_view run = fourth_term.empty() ? "." : fourth_term;
  if (states_time || is_marker) {
    open_section(intern(statement.subject), statement.line, false);
    if (is_marker) sections_.back().bare = Section::Bare::marker;
    if (states_time) set_stamp(Stamp::Source::time_property, statement.object, statement);
    leave_section();
  } else if (run != section_name_) {
    const bool is_timestamped = run[0] == '"';
    open_section(fourth_term.empty() || is_timestamped ? unbound : intern(fourth_term), statement.line, false);
    if (!fourth_term.empty())
      sections_.back().bare = is_timestamped ? Section::Bare::timestamped_lines : Section::Bare::in_graph;
    if (is_timestamped) set_stamp(Stamp::Source::time_property, fourth_term, statement);
    section_name_ = run;
  }
  count_bare_bytes(statement.subject.size() + statement.predicate.size() + statement.object.size());
}

void ChunkBuilder::count_bare_bytes(std::size_t bytes) {
  std::uint32_t& total = sections_.back().bare_bytes;
  total = static_cast<std::uint32_t>(std::min<std::size_t>(total + bytes, std::numeric_limits<std::uint32_t>::max()));
}

void ChunkBuilder::change_graph(const Statement& statement) {
  const bool is_default = statement.graph.empty() || statement.graph == rdflib_default_graph;
  open_section(is_default ? unbound : intern(statement.graph), statement.line, false);
  section_name_ = statement.graph;
}

void ChunkBuilder::open_section(TermId name, std::uint64_t line, bool is_metadata) {
  if (sections_.empty()) fetch_slots(terms_.view());
  close_section();
  sections_.push_back({.name = name,
                       .triples_begin = static_cast<std::uint32_t>(triples_.size()),
                       .starts_with_metadata = is_metadata,
                       .line = line,
                       .text_begin = text_.size()});
}

void ChunkBuilder::close_section() {
  if (sections_.empty()) return;
  sections_.back().triples_end = static_cast<std::uint32_t>(triples_.size());
  sections_.back().text_end = text_.size();
}

// Each statement of the default graph has started a section. It stays metadata if it describes a graph, or a heartbeat.
// Only among graphs, or in a message of nothing else, does a timestamp make a heartbeat: otherwise it is data.
void ChunkBuilder::adopt_plain_triples(bool as_one_event) {
  close_section();
  const std::span sections = std::span(sections_).subspan(messages_.empty() ? 0 : messages_.back().sections_end);
  const auto has_stamp = [](const Section& section) { return section.stamp.source != Stamp::Source::none; };
  const bool has_events =
      std::ranges::any_of(sections, [](const Section& section) { return section.graph_size > 0; }) ||
      (as_one_event && std::ranges::all_of(sections, [&](const Section& section) {
         return has_stamp(section) || section.fault != no_fault;
       }));
  std::unordered_set<TermId> events;
  for (const Section& section : sections) {
    if (section.graph_size > 0 || (has_events && has_stamp(section))) events.insert(section.name);
  }

  TermId name = unbound;
  std::vector<std::uint32_t> adopted;
  for (Section& section : sections) {
    if (section.fault != no_fault || events.contains(section.name)) continue;
    if (name == unbound || !as_one_event) {
      const std::string line = as_one_event ? "" : fmt::format("-{}-{}", block_number_, &section - sections.data());
      name = terms_.intern(fmt::format("{}{}{}", plain_event_label_start, scope_.document, line));
    }
    section.name = name;
    section.graph_size = 1;
    section.starts_with_metadata = section.ends_with_metadata = false;
    section.is_plain = true;
    if (section.triples_begin < section.triples_end) adopted.push_back(section.triples_begin);
  }
  if (adopted.empty()) return;
  const auto is_adopted = [&](std::uint32_t triple) { return std::ranges::binary_search(adopted, triple); };
  metadata_.erase(std::remove_if(std::ranges::lower_bound(metadata_, adopted.front()), metadata_.end(), is_adopted),
                  metadata_.end());
}

void ChunkBuilder::note_time(const Statement& statement, std::uint8_t roles, bool is_metadata) {
  const auto source = static_cast<Stamp::Source>(roles / first_time_role);
  if (!is_metadata && source != Stamp::Source::time_property) return;
  if (sections_.back().stamp.source != Stamp::Source::none)
    open_section(sections_.back().name, statement.line, is_metadata);
  set_stamp(source, statement.object, statement);
}

void ChunkBuilder::set_stamp(Stamp::Source source, std::string_view literal, const Statement& statement) {
  Stamp& stamp = sections_.back().stamp;
  stamp = {.source = source, .literal = intern(literal), .line = statement.line, .column = statement.column};
  if (literal[0] == '"') stamp.parsed = parse_timestamp(split_spelling(literal).lexical, options_.time_unit);
}

void ChunkBuilder::keep_line(std::string_view line) {
  text_ += line;
  if (!line.ends_with('\n')) text_ += '\n';
}

TermId ChunkBuilder::intern_scoped(std::string_view blank_node) {
  label_scratch_.clear();
  scope_.append(label_scratch_, blank_node);
  const std::size_t size = label_scratch_.size();
  label_scratch_.append(sizeof(TermBlock), ' ');
  return terms_.intern_padded({label_scratch_.data(), size});
}

TermId ChunkBuilder::intern_unpadded(std::string_view term) {
  if (term.empty()) return unbound;
  return term[0] == '_' && scope_.rewrites(term) ? intern_scoped(term) : terms_.intern(term);
}

std::uint8_t ChunkBuilder::find_roles(TermId term) {
  const std::string_view text = terms_.text(term);
  Stamp::Source source = Stamp::Source::none;
  if (text == vocabulary::prov_at_time) source = Stamp::Source::at_time;
  if (text == vocabulary::prov_generated_at_time) source = Stamp::Source::generated_at_time;
  if (text == options_.time_property) source = Stamp::Source::time_property;
  if (options_.has_bare_triples()) source = Stamp::Source::none;  // Their sections have their stamps already.
  if (term >= roles_.size()) roles_.resize(std::max<std::size_t>(term + 1, roles_.size() * 2));
  roles_[term] =
      options_.filter->roles_of(terms_.view()[term]) | role_known | (static_cast<unsigned>(source) * first_time_role);
  return roles_[term];
}

void ChunkBuilder::add_fault(Fault fault, std::string_view text, std::string_view first, std::string_view last) {
  fault.first_term = intern_unpadded(first);
  fault.last_term = intern_unpadded(last);
  leave_section();
  const bool follows_fault =
      sections_.size() > (messages_.empty() ? 0 : messages_.back().sections_end) && sections_.back().fault != no_fault;
  if (!follows_fault || faults_.back().first_term != fault.first_term || faults_.back().last_term != fault.last_term ||
      faults_.back().lost_its_name != fault.lost_its_name) {
    open_section(unbound, fault.place.line, false);
    sections_.back().fault = static_cast<std::uint32_t>(faults_.size());
    faults_.push_back(std::move(fault));
  }
  if (options_.has_bare_triples()) count_bare_bytes(text.size());
  if (options_.keep_text) keep_line(text);
}

void ChunkBuilder::end_message(std::uint64_t number) {
  if (options_.takes_plain_triples) adopt_plain_triples(true);
  messages_.push_back({number, sections_.size()});
  leave_section();
}

void ChunkBuilder::discard_message() {
  const std::size_t kept = messages_.empty() ? 0 : messages_.back().sections_end;
  if (kept < sections_.size()) {
    triples_.resize(sections_[kept].triples_begin);
    while (!metadata_.empty() && metadata_.back() >= triples_.size()) metadata_.pop_back();
    text_.resize(sections_[kept].text_begin);
  }
  for (; sections_.size() > kept; sections_.pop_back()) {
    if (sections_.back().fault != no_fault) faults_.pop_back();
  }
  leave_section();
}

std::shared_ptr<Chunk> ChunkBuilder::finish(std::uint64_t lines) {
  close_section();
  if (options_.takes_plain_triples) adopt_plain_triples(false);
  auto chunk = std::make_shared<Chunk>();
  const TermsView& terms = terms_.view();
  chunk->blocks.assign(terms.blocks, terms.blocks + terms.block_count);
  chunk->entries.assign(terms.entries, terms.entries + terms.count);
  chunk->triples = triples_;  // Copies are of the exact size, and the builder keeps its room.
  chunk->metadata = metadata_;
  chunk->sections = sections_;
  chunk->text = text_;
  chunk->faults = std::exchange(faults_, {});
  chunk->warnings = std::exchange(warnings_, {});
  chunk->messages = std::exchange(messages_, {});
  chunk->lines = lines;
  terms_.reset();
  roles_.clear();
  triples_.clear();
  metadata_.clear();
  sections_.clear();
  text_.clear();
  leave_section();
  statements_ = 0;
  return chunk;
}

}  // namespace millrace
