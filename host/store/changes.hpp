// All that updates have done, as layers that never change. So a copy is cheap, and a query keeps the one it began with.
// Each layer is kept over twice as large as the next, so there are few, and an edit is seldom copied.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "host/node/dataset.hpp"
#include "host/store/edit_set.hpp"

namespace millrace {

using Layer = std::shared_ptr<const EditSet>;  // Sealed.

class Changes final : public Amendments {
 public:
  void push(Layer layer);

  // These, and then `later`, without merging any.
  [[nodiscard]] Changes under(const Changes& later) const;

  [[nodiscard]] Layer merged() const;
  [[nodiscard]] bool empty() const { return layers_.empty(); }
  [[nodiscard]] std::uint64_t bytes() const;

  // Nothing if the files decide.
  [[nodiscard]] std::optional<bool> has(const QuadText& quad) const;

  [[nodiscard]] bool has_dropped(std::string_view graph) const override;
  void leave_out_removed(const TermsView& terms, std::string_view graph, std::vector<Triple>& triples) const override;
  void show_added(const TripleFilter& filter, const GraphChoice& choice, const SeeParts& see) const override;

 private:
  std::vector<Layer> layers_;  // The oldest first.
};

}  // namespace millrace
