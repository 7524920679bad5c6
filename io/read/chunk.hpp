// What a reader makes of a block of input: its terms, the triples that are kept, and a table of sections.
//
// A section is a run of adjacent statements of one event. Blocks are cut at any line and parsed in parallel, so an
// event may have sections in several chunks; EventAssembler puts them together, and reads only this table to do so.
//
// A chunk that a GPU has read stays there. The host has no triples, and of the terms only the first: the names.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/timestamp.hpp"
#include "kb/triple.hpp"
#include "kernels/error.hpp"
#include "kernels/memory.hpp"
#include "kernels/text/stored_chunk.hpp"

namespace millrace {

class Archive;

// An error in the input, kept until its line number is known and it is clear whether it stops the run.
struct Fault {
  Place place;
  std::string message;
  std::string help;
  bool is_limit = false;

  // The terms at the two ends of the broken text, of which one may be the name of its event.
  TermId first_term = unbound;
  TermId last_term = unbound;
  bool lost_its_name = false;  // It is a statement whose end, and so whose graph, cannot be read.
  bool is_of_crash = false;    // No fault of the input, so it stops no run, and does not come again with it.

  static Fault from(const Error& error);
  [[noreturn]] void raise() const;

  // Only what it says.
  void transfer(Archive& archive);
};

Error in_source(const Error& warning, std::string source);

// A timestamp as an event states it.
struct Stamp {
  enum class Source : std::uint8_t { none, at_time, generated_at_time, time_property };  // The later wins.
  Source source = Source::none;
  TermId literal = unbound;
  ParsedTimestamp parsed;
  std::uint64_t line = 0;
  std::uint64_t column = 0;
};

inline constexpr std::uint32_t no_fault = ~0U;

// It has at most one timestamp, and a fault has a section to itself.
struct Section {
  // With --event-end. A marker, and a triple that states a time, has a section to itself, named after its subject.
  enum class Bare : std::uint8_t { triples, marker, timestamped_lines, in_graph };

  TermId name = unbound;
  std::uint32_t triples_begin = 0;
  std::uint32_t triples_end = 0;
  std::uint32_t graph_size = 0;  // Statements in the event's graph, kept or not.
  std::uint32_t fault = no_fault;
  bool starts_with_metadata = false;
  bool ends_with_metadata = false;
  bool is_plain = false;  // A triple of no graph. It is in an event all the same, whose name is made up.
  bool removes = false;   // In a patch.
  Bare bare = Bare::triples;
  std::uint32_t bare_bytes = 0;  // Of its terms, kept or not.
  std::uint64_t line = 0;
  std::size_t text_begin = 0;
  std::size_t text_end = 0;
  Stamp stamp;
};

struct Chunk {
  // Where one message ends. Of files, only DSCEP's have any.
  struct Message {
    std::uint64_t number = 0;  // 0 in a file.
    std::size_t sections_end = 0;
    std::uint32_t partition = 0;
  };

  // What a transport says of a stream's time, beside its messages.
  struct Notice {
    std::uint32_t partition = 0;
    std::optional<Timestamp> watermark;  // Without one, the partition is not waited for until it speaks.
  };

  Chunk() = default;
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;
  ~Chunk() {
    if (budget != nullptr) budget->give_back(bytes());
  }

  [[nodiscard]] TermsView terms() const {
    return {.blocks = blocks.data(), .entries = entries.data(), .count = static_cast<std::uint32_t>(entries.size())};
  }

  // A chunk that has all of its terms, triples and metadata in host memory. Any thread may call it.
  [[nodiscard]] const Chunk& on_host() const { return stored ? downloaded() : *this; }

  [[nodiscard]] std::string_view spelling(TermId term) const {
    return term == unbound ? "" : (term <= entries.size() ? *this : on_host()).terms()[term].text();
  }

  [[nodiscard]] std::uint64_t bytes() const {
    return sizeof(Chunk) + (blocks.size() * sizeof(TermBlock)) + (entries.size() * sizeof(TermEntry)) +
           (triples.size() * sizeof(Triple)) + (metadata.size() * sizeof(std::uint32_t)) +
           (sections.size() * sizeof(Section)) + text.size() + (stored ? stored->sizes().bytes() : 0);
  }

  // Only what windows and updates need of it: no faults, lines, timestamps or text.
  void transfer(Archive& archive);

  std::vector<TermBlock> blocks;
  std::vector<TermEntry> entries;
  std::vector<Triple> triples;
  std::vector<std::uint32_t> metadata;  // Which of the triples are metadata, in rising order.
  std::vector<Section> sections;
  std::vector<Fault> faults;
  std::vector<Error> warnings;  // Their places have whole line numbers, and no source.
  std::vector<Message> messages;
  std::optional<Notice> notice;         // It follows the messages.
  std::optional<std::uint64_t> offset;  // From where its file can be read again.
  std::string text;                     // The sections as N-Quads, if that was asked for.
  std::uint64_t lines = 0;              // By how much the line numbers of the next chunk must be raised.
  Budget* budget = nullptr;             // Where its bytes are charged, if anywhere.
  std::shared_ptr<const StoredChunk> stored;

 private:
  const Chunk& downloaded() const;

  mutable std::once_flag download_;
  mutable std::unique_ptr<Chunk> copy_;
};

using ChunkPtr = std::shared_ptr<const Chunk>;

void transfer_section(Archive& archive, ChunkPtr& chunk, const Section*& section);

}  // namespace millrace
