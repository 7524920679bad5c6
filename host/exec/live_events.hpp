// The events in each window, for batches of slides, which list only those that enter.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "host/window/window_batch.hpp"

namespace millrace {

class LiveEvents {
 public:
  using Members = std::vector<WindowBatch::Member>;

  // Moves on to a batch of slides, of which the other functions then speak.
  void follow(const WindowBatch& batch);

  // Lets go of what the batch's last evaluation does not hold.
  void release();

  [[nodiscard]] std::uint64_t size(std::uint32_t evaluation, std::size_t window) const;

  // Adds the window's members in that evaluation, or only those that entered with it.
  void list(std::uint32_t evaluation, std::size_t window, bool only_new, Members& members) const;

  // The evaluations [first, last] as a batch that needs nothing kept. It borrows its chunks.
  [[nodiscard]] WindowBatch afresh(const WindowBatch& batch, std::uint32_t first, std::uint32_t last) const;

 private:
  struct Held {
    WindowBatch::Member member;
    std::uint64_t event;  // They are counted in each window.
  };

  struct Window {
    std::deque<Held> members;
    std::deque<std::pair<ChunkPtr, std::uint64_t>> chunks;  // Each with the last event that needs it.
    std::uint64_t events = 0;
  };

  // Events.
  struct Content {
    std::uint64_t begin;
    std::uint64_t first_new;
    std::uint64_t end;
  };

  [[nodiscard]] const Content& content(std::uint32_t evaluation, std::size_t window) const {
    return contents_[(evaluation * windows_.size()) + window];
  }

  std::vector<Window> windows_;
  std::vector<Content> contents_;
};

}  // namespace millrace
