#include "host/store/patch_text.hpp"

#include <fmt/format.h>

#include "io/read/patch_parser.hpp"
#include "kb/editable_graphs.hpp"

namespace millrace {
namespace {

bool stands_for_graph(const QuadText& quad) {
  return !quad[3].empty() && quad[0] == graph_itself && quad[1] == graph_itself && quad[2] == graph_itself;
}

std::string row_of(QuadText quad, bool adds) {
  if (stands_for_graph(quad))
    throw QueryError(fmt::format("the triple that has {} three times is reserved", graph_itself));
  if (quad[3] == "<urn:x-arq:DefaultGraph>" || quad[3] == "<urn:x-arq:DefaultGraphNode>")
    throw QueryError(fmt::format("the name {} is reserved", quad[3]), "leave it out to change the default graph");
  if (quad[1].empty()) quad = {graph_itself, graph_itself, graph_itself, quad[3]};
  return fmt::format("{} {} {} {} {}{}.\n", adds ? 'A' : 'D', quad[0], quad[1], quad[2], quad[3],
                     quad[3].empty() ? "" : " ");
}

}  // namespace

std::vector<std::string> write_patches(const EditSet& edits, const Limits& limits) {
  std::vector<std::string> patches;
  const auto write = [&](const EditSet::Edit& edit) {
    const std::string row = row_of(edits.text(edit.key), edit.adds());
    if (row.size() > limits.message_bytes) {
      throw LimitError(fmt::format("a triple of this update has {}, and the limit is {}", describe_bytes(row.size()),
                                   describe_bytes(limits.message_bytes)),
                       "raise the limit with --max-message");
    }
    if (patches.empty() || patches.back().size() + row.size() > limits.message_bytes) patches.emplace_back();
    patches.back() += row;
  };
  const std::span<const EditSet::Edit> graphs = edits.edits_of(unbound);
  const std::span<const EditSet::Edit> triples = edits.edits().subspan(graphs.size());
  for (const auto& [run, adds] : {std::pair(triples, false), {graphs, false}, {graphs, true}, {triples, true}}) {
    for (const EditSet::Edit& edit : run) {
      if (edit.adds() == adds) write(edit);
    }
  }
  return patches;
}

void read_patch(std::string_view patch, const Limits& limits, EditSet& edits) {
  using Kind = PatchRow::Kind;
  const auto bytes = text_in_memory(patch);
  PatchParser parser(*bytes, "the KB's changes", limits, std::chrono::milliseconds(1));
  for (PatchRow row = parser.next(true); row.kind != Kind::end; row = parser.next(true)) {
    QuadText quad{row.terms[0], row.terms[1], row.terms[2], row.terms[3]};
    if (stands_for_graph(quad)) quad = itself(quad[3]);
    if (row.kind == Kind::add) edits.add(quad);
    if (row.kind == Kind::remove) edits.remove(quad);
  }
}

}  // namespace millrace
