#include "host/node/event_text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace millrace {

void for_each_statement(const Event& event, const SeeStatement& see) {
  event.for_each_piece([&](const Piece& piece) {
    const Chunk& chunk = piece.chunk->on_host();
    auto metadata = std::ranges::lower_bound(chunk.metadata, piece.section->triples_begin);
    for (std::uint32_t number = piece.section->triples_begin; number < piece.section->triples_end; ++number) {
      const bool is_metadata = metadata != chunk.metadata.end() && *metadata == number;
      if (is_metadata) ++metadata;
      const Triple& triple = chunk.triples[number];
      see(chunk.spelling(triple[0]), chunk.spelling(triple[1]), chunk.spelling(triple[2]),
          is_metadata ? "" : piece.name());
    }
  });
}

std::string text_of(const Event& event) {
  std::string text = event.text();
  if (!text.empty() || !event.first.chunk) return text;
  for_each_statement(event, [&](auto subject, auto predicate, auto object, std::string_view graph) {
    text += fmt::format("{} {} {} {}{}.\n", subject, predicate, object, graph, graph.empty() ? "" : " ");
  });
  return text.empty() && !event.first.name().empty() ? fmt::format("# {}\n", event.first.name()) : text;
}

}  // namespace millrace
