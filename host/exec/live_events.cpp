#include "host/exec/live_events.hpp"

#include <algorithm>
#include <span>

namespace millrace {

void LiveEvents::follow(const WindowBatch& batch) {
  if (batch.method == WindowBatch::Method::first_slides) windows_.clear();
  windows_.resize(batch.sizes.size() / batch.evaluations.size());
  contents_.clear();
  auto member = batch.members.begin();
  auto chunk = batch.chunks.begin();
  for (std::uint32_t evaluation = 0; evaluation < batch.evaluations.size(); ++evaluation) {
    for (std::uint32_t number = 0; number < windows_.size(); ++number) {
      Window& window = windows_[number];
      const std::uint64_t first_new = window.events;
      for (; member != batch.members.end() && member->first == evaluation && member->window == number; ++member) {
        window.events += member->starts_event ? 1 : 0;
        window.members.push_back({*member, window.events - 1});
        while (chunk->get() != member->chunk) ++chunk;
        if (window.chunks.empty() || window.chunks.back().first != *chunk) window.chunks.emplace_back(*chunk, 0);
        window.chunks.back().second = window.events - 1;
      }
      contents_.push_back({window.events - batch.sizes[contents_.size()], first_new, window.events});
    }
  }
}

void LiveEvents::release() {
  const Content* last = &contents_[contents_.size() - windows_.size()];
  for (Window& window : windows_) {
    const std::uint64_t begin = last++->begin;
    while (!window.members.empty() && window.members.front().event < begin) window.members.pop_front();
    while (!window.chunks.empty() && window.chunks.front().second < begin) window.chunks.pop_front();
  }
}

std::uint64_t LiveEvents::size(std::uint32_t evaluation, std::size_t window) const {
  return content(evaluation, window).end - content(evaluation, window).begin;
}

void LiveEvents::list(std::uint32_t evaluation, std::size_t window, bool only_new, Members& members) const {
  const auto [begin, first_new, end] = content(evaluation, window);
  const std::deque<Held>& all = windows_[window].members;
  for (auto held = std::ranges::lower_bound(all, only_new ? first_new : begin, {}, &Held::event);
       held != all.end() && held->event < end; ++held)
    members.push_back(held->member);
}

WindowBatch LiveEvents::afresh(const WindowBatch& batch, std::uint32_t first, std::uint32_t last) const {
  WindowBatch result{.evaluations = {batch.evaluations.begin() + first, batch.evaluations.begin() + last + 1},
                     .has_lead_in = first < last};
  for (std::uint32_t evaluation = first; evaluation <= last; ++evaluation) {
    const std::size_t start = result.members.size();
    for (std::size_t window = 0; window < windows_.size(); ++window) list(evaluation, window, false, result.members);
    for (WindowBatch::Member& member : std::span(result.members).subspan(start)) {
      member.first = evaluation - first;
      member.last = member.first + 1;
    }
  }
  return result;
}

}  // namespace millrace
