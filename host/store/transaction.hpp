// Runs the operations of one update. Each sees those before it, and nobody else sees any.
#pragma once

#include <string>

#include "host/query/update.hpp"
#include "host/store/stored_kb.hpp"

namespace millrace {

// Starts the labels of the KB's blank nodes, which a patch gives as they are.
inline constexpr std::string_view kb_label_start = "_:z_k";

// What the update makes of `committed`, less the edits that it has already. New blank nodes' labels start with
// `label_start`.
Layer run_update(const algebra::Update& update, const StoredKb& kb, const Changes& committed, std::string label_start);

}  // namespace millrace
