// A back end indexes its partition, and copies its terms, when a batch first needs that. This says that there was no
// room, which later batches would find again.
#pragma once

#include "kernels/memory.hpp"

namespace millrace {

class NoRoomForKb : public OutOfMemory {
 public:
  using OutOfMemory::OutOfMemory;
};

}  // namespace millrace
