// Reads a dataset's files into a knowledge base. It keeps the triples that a query and its rules can match. Of text it
// checks all the others too; of a snapshot it does not read them.
#pragma once

#include <functional>

#include "host/node/dataset.hpp"
#include "host/node/stop.hpp"
#include "host/reason/options.hpp"
#include "io/read/chunk.hpp"
#include "kb/knowledge_base.hpp"

namespace millrace {

struct Loading {
  const Dataset& dataset;
  const BoundQuery& query;
  const Reasoning& reasoning;
  KnowledgeBase& kb;
  const Resources& resources;
  Log& log;
  Stop& stop;
  bool may_change = false;  // Then no schema tells what the rules will need.
};

// Leaves the KB to be sealed. Throws Interrupted if it is stopped.
void read_dataset(const Loading& loading);

// The kinds of triple that read_dataset() would need. Under entailment the dataset must be of snapshots, and the KB is
// left with some of their triples.
TripleKinds find_partition(const Loading& loading);

// Shows what the filter keeps of the chosen graphs, as they are stated, perhaps with repeats. `user` is who needs it.
void scan_dataset(const Dataset& dataset, const TripleFilter& filter, const std::string& user,
                  const Resources& resources, Log& log, Stop& stop, const SeeParts& see);

// Shows the start of each file that can be read twice. A file that can no longer be read is passed over.
void skim_dataset(const Dataset& dataset, const BoundQuery& query, const Limits& limits,
                  const std::function<void(const Chunk&)>& see);

}  // namespace millrace
