// Gives some blocks of a snapshot as the chunks that their text would have given.
#pragma once

#include <memory>
#include <vector>

#include "io/read/chunk_source.hpp"
#include "kb/snapshot.hpp"

namespace millrace {

struct ChosenBlock {
  const snapshot::Part* part = nullptr;
  const snapshot::BlockPlace* place = nullptr;
};

// Those that can hold what a reader with these options keeps.
std::vector<ChosenBlock> blocks_to_read(const snapshot::Document& document, const ReadOptions& options);

// Borrows `snapshot`.
std::unique_ptr<ChunkSource> make_snapshot_source(const Snapshot& snapshot, std::vector<ChosenBlock> blocks,
                                                  BlankScope scope);

}  // namespace millrace
