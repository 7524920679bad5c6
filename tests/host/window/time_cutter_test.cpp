#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "host/window/cutter.hpp"

namespace millrace {
namespace {

using Windows = std::map<std::int64_t, std::set<std::size_t>>;  // From a closing time to its events.

// The definition, tried at every closing time.
Windows by_definition(const std::vector<std::int64_t>& times, const algebra::WindowShape& shape,
                      const TimeOptions& options) {
  Windows windows;
  for (std::int64_t close = options.origin.time_since_epoch().count() - (shape.step.count() * 500); close < 1000;
       close += shape.step.count()) {
    const std::int64_t from = close - shape.far.count();
    const std::int64_t to = close - shape.near.count();
    for (std::size_t event = 0; event < times.size(); ++event) {
      const std::int64_t time = times[event];
      if (options.closed_left ? from <= time && time < to : from < time && time <= to) windows[close].insert(event);
    }
  }
  return windows;
}

void take_closed(Cutter& cutter, const BatchLimits& limits, const Chunk& chunk, Windows& windows) {
  while (cutter.has_closed_window()) {
    const WindowBatch batch = cutter.take(limits);
    ASSERT_LE(batch.evaluations.size(), limits.evaluations);
    ASSERT_TRUE(batch.evaluations.size() == 1 || batch.members.size() <= limits.triples);
    for (const Evaluation& evaluation : batch.evaluations) {
      const std::int64_t close = evaluation.time.time_since_epoch().count();
      ASSERT_TRUE(windows.empty() || windows.rbegin()->first < close);
      windows[close];
    }
    for (const WindowBatch::Member& member : batch.members) {
      ASSERT_LE(member.last - member.first, batch.overlap);
      for (std::uint32_t number = member.first; number < member.last; ++number) {
        windows[batch.evaluations.at(number).time.time_since_epoch().count()].insert(member.section -
                                                                                     chunk.sections.data());
      }
    }
  }
}

TEST(TimeCutter, GivesTheWindowsOfTheDefinitionInBatchesOfAnySize) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto up_to = [&](unsigned most) { return static_cast<std::int64_t>(1 + (random() % most)); };
    algebra::WindowShape shape{
        .form = algebra::WindowForm::stepped_time, .near = Duration(up_to(3) - 1), .step = Duration(up_to(7))};
    shape.far = shape.near + Duration(up_to(15));
    const TimeOptions options{seed % 2 == 0, Timestamp(Duration(up_to(20) - 10))};
    const BatchLimits limits{static_cast<std::uint64_t>(up_to(20)), static_cast<std::uint32_t>(up_to(12))};

    const auto chunk = std::make_shared<Chunk>();
    chunk->sections.resize(25);
    const auto cutter = make_time_cutter(shape, options);
    std::vector<std::int64_t> times;
    Windows found;
    std::int64_t time = -60;
    for (const Section& section : chunk->sections) {
      times.push_back(time += random() % 8 == 0 ? up_to(30) : up_to(3) - 1);
      cutter->advance(Timestamp(Duration(time)));
      cutter->add({.time = Timestamp(Duration(time)), .size = 1, .first = {chunk, &section}});
      if (random() % 4 == 0) take_closed(*cutter, limits, *chunk, found);
    }
    cutter->finish();
    take_closed(*cutter, limits, *chunk, found);
    ASSERT_EQ(found, by_definition(times, shape, options));
  }
}

}  // namespace
}  // namespace millrace
