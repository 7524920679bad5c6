// Input in two stages: take() claims the next block, one thread at a time, and parse() reads it, on many at once.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/read/device_reading.hpp"

namespace millrace {

// Small enough that a block and its dictionary stay in a core's second-level cache.
inline constexpr std::size_t block_bytes = std::size_t{128} << 10U;

// What one thread reads with, and keeps from block to block.
struct Workbench {
  struct Message {
    std::size_t end = 0;  // In `text`. Each ends with a line feed, unless it is Jelly.
    std::uint64_t number = 0;
    BlankScope scope;
    std::uint64_t refused_bytes = 0;  // If it was too large, its size; the text then has only its start.
    std::uint32_t partition = 0;
    std::string topic;
  };

  explicit Workbench(const ReadOptions& options, DeviceReading* reading = nullptr, unsigned own_thread = 0)
      : device(reading), thread(own_thread), builder(options) {}

  // Of N-Quads. A GPU wants far more at once.
  [[nodiscard]] std::size_t block_size(std::size_t on_host) const {
    return device != nullptr ? device->block_bytes() : on_host;
  }

  DeviceReading* device;  // Null if only the host reads.
  unsigned thread;
  ChunkBuilder builder;
  std::string text;
  std::uint64_t offset = 0;  // Of the block in its file.
  std::vector<Message> messages;
  std::optional<Chunk::Notice> notice;
  std::shared_ptr<Chunk> parsed;  // If taking the block was to parse it.
  std::shared_ptr<void> desk;     // What only its source knows of. It must not outlive that.
};

class ChunkSource {
 public:
  enum class Taken : std::uint8_t { block, nothing_yet, end };

  virtual ~ChunkSource() = default;

  // With `may_wait`, waits for input rather than return nothing_yet, and may throw Interrupted.
  virtual Taken take(Workbench& bench, bool may_wait) = 0;

  virtual std::shared_ptr<Chunk> parse(Workbench& bench) const = 0;

  // The share that has been taken, if the input has a size. Not for use during take().
  [[nodiscard]] virtual std::optional<double> progress() const { return std::nullopt; }

  // After nothing_yet, this becomes readable when it is worth taking again.
  [[nodiscard]] virtual int descriptor() const { return -1; }

  // Before the first take(): goes on from the offset of one of its chunks, if it can.
  virtual bool seek(std::uint64_t /*offset*/) { return false; }

  // What a source of messages keeps in a checkpoint, beside its receiver.
  virtual void transfer(Archive& /*archive*/) {}
};

}  // namespace millrace
