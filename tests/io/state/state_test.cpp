#include "io/state/state.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <future>
#include <random>
#include <set>

#include "host/deal/task.hpp"
#include "io/link/frames.hpp"
#include "io/read/chunk_builder.hpp"
#include "tests/support/temporary_folder.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

struct Blob {
  std::string bytes;

  void transfer(Archive& archive) { archive(bytes); }
};

using Blobs = std::vector<std::shared_ptr<const Blob>>;

std::shared_ptr<const Blob> large_blob(char fill) {
  return std::make_shared<const Blob>(Blob{std::string(3 << 19, fill)});
}

std::set<std::string> files_in(const fs::path& folder) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

TEST(Archive, HasTheDocumentedEncoding) {
  std::string bytes;
  std::uint64_t number = 300;
  Timestamp time(Duration(-2));
  std::optional<std::string> text = "ab";
  std::map<std::string, bool> map{{"k", true}};
  Archive::writing(bytes)(number, time, text, map);
  EXPECT_EQ(bytes,
            "\xAC\x02\x03\x01\x02"
            "ab\x01\x01k\x01"s);
}

TEST(State, AStepThatFailedAheadFailsTheNextCheckpoint) {
  const test::TemporaryFolder folder;
  const StateOptions options{folder.path("state")};
  Bell bell;
  std::uint64_t number = 1;
  const auto transfer = [&](Archive& archive) { archive(number); };
  {
    std::promise<void> begun;
    State state(options, bell);
    state.keep("number", transfer);
    state.begin();
    state.do_ahead("file", [&] {
      begun.set_value();
      throw IoError("the disk has failed");
    });
    begun.get_future().wait();
    number = 2;
    state.take();
    EXPECT_THROW(state.finish_commit(), IoError);
  }
  State state(options, bell);
  ASSERT_TRUE(state.keep("number", transfer));
  EXPECT_EQ(number, 1);
}

TEST(State, WritesAPartOnceAndRemovesItWhenItIsNoLongerNamed) {
  const test::TemporaryFolder folder;
  const StateOptions options{folder.path("state")};
  Bell bell;
  Blobs blobs{large_blob('a')};
  blobs.push_back(blobs[0]);
  const auto transfer = [&](Archive& archive) { archive(blobs); };
  {
    State state(options, bell);
    EXPECT_FALSE(state.keep("blobs", transfer));
    state.begin();
    state.take();
    state.finish_commit();
    EXPECT_EQ(files_in(options.path), (std::set{"checkpoint"s, "parts-1"s}));
  }
  blobs.clear();
  State state(options, bell);
  ASSERT_TRUE(state.keep("blobs", transfer));
  ASSERT_EQ(blobs.size(), 2);
  EXPECT_EQ(blobs[0], blobs[1]);
  EXPECT_EQ(blobs[0]->bytes, large_blob('a')->bytes);
  state.begin();
  blobs[1] = large_blob('b');
  state.take();
  state.finish_commit();
  EXPECT_EQ(files_in(options.path), (std::set{"checkpoint"s, "parts-1"s, "parts-3"s}));
  blobs.erase(blobs.begin());
  state.take();
  state.finish_commit();
  EXPECT_EQ(files_in(options.path), (std::set{"checkpoint"s, "parts-3"s}));
}

TEST(State, TellsNoOneOfACheckpointThatFailed) {
  const test::TemporaryFolder folder;
  const StateOptions options{folder.path("state")};
  Bell bell;
  std::uint64_t value = 1;
  std::uint64_t told = 0;
  {
    State state(options, bell);
    state.keep("value", [&](Archive& archive) {
      archive(value);
      if (value == 2) archive.bundle().before_commit.emplace_back([] { throw IoError("the disk is full"); });
      archive.bundle().after_commit.emplace_back([&told, saved = value] { told = saved; });
    });
    state.begin();
    value = 2;
    state.take();
    EXPECT_THROW(state.finish_commit(), IoError);
    EXPECT_TRUE(state.is_due());
  }
  State(options, bell).keep("value", [&](Archive& archive) { archive(value); });
  EXPECT_EQ(value, 1);
  EXPECT_EQ(told, 1);
}

std::string sample_task() {
  TripleFilter everything;
  everything.keep({}, {});
  const ReadOptions options{.filter = &everything};
  ChunkBuilder builder(options);
  builder.add({"<a:s>", "<a:p>", "\"o\"", "<a:g>"});
  builder.add({"_:b", "<a:p>", "<a:s>", "<a:h>"});
  const ChunkPtr chunk = builder.finish(0);
  return pack_task(
      7, {{{}, {}}, {{chunk.get(), chunk->sections.data(), 0, 1}, {chunk.get(), &chunk->sections[1], 1, 2}}, {chunk}});
}

TEST(Task, ThatIsDamagedIsRefusedOrStaysWithinItself) {
  const std::string whole = sample_task();
  EXPECT_FALSE(unpack_task(8, whole));
  const WindowBatch sound = unpack_task(7, whole).value();
  EXPECT_EQ(sound.chunks[0]->spelling(sound.members[1].section->name), "<a:h>");
  std::mt19937 dice(1);
  unsigned refused = 0;
  for (unsigned round = 0; round < 20'000; ++round) {
    std::string bytes = whole;
    bytes[dice() % bytes.size()] = static_cast<char>(dice());
    try {
      const WindowBatch batch = unpack_task(7, bytes).value_or(WindowBatch{});
      for (const WindowBatch::Member& member : batch.members) {
        ASSERT_LE(member.last, batch.evaluations.size());
        for (std::uint32_t triple = member.section->triples_begin; triple < member.section->triples_end; ++triple)
          ASSERT_LE(std::ranges::max(member.chunk->triples.at(triple)), member.chunk->entries.size());
      }
    } catch (const IoError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 5000);
}

TEST(Frame, ThatIsCutShortIsRefused) {
  const std::string whole = link::encode(link::Data{"stream", 1, 2, 3, 4, Timestamp(), true, "\x01x"});
  EXPECT_EQ(std::get<link::Data>(link::decode(whole)).first, 4);
  for (std::size_t size = 0; size < whole.size(); ++size) EXPECT_THROW(link::decode(whole.substr(0, size)), Malformed);
}

}  // namespace
}  // namespace millrace
