#include "kb/snapshot.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "kernels/error.hpp"
#include "tests/support/temporary_folder.hpp"

namespace millrace {
namespace {

constexpr const char* stored_path = MILLRACE_SNAPSHOTS "/version-1/whole.kb";

std::string flipped(std::string bytes, std::size_t bit) {
  bytes[bit / 8] = static_cast<char>(static_cast<unsigned char>(bytes[bit / 8]) ^ (1U << (bit % 8)));
  return bytes;
}

class SnapshotDamage : public testing::Test {
 protected:
  // It must still be known as a snapshot, or it would be read as text.
  [[nodiscard]] bool is_refused(std::string_view bytes) const {
    const std::string path = folder_.write("spoilt", bytes);
    try {
      const Snapshot opened(path);
    } catch (const IoError& error) {
      return is_snapshot(path) && std::string_view(error.what()).starts_with("the snapshot is damaged");
    }
    return false;
  }

  [[nodiscard]] const std::string& whole() const { return whole_; }

 private:
  std::string whole_{MappedFile(stored_path).bytes()};
  test::TemporaryFolder folder_;
};

TEST_F(SnapshotDamage, NoneIsNotRefused) { EXPECT_FALSE(is_refused(whole())); }

TEST_F(SnapshotDamage, EveryFlippedBitIsRefused) {
  for (std::size_t bit = 0; bit < 8 * whole().size(); ++bit) ASSERT_TRUE(is_refused(flipped(whole(), bit))) << bit;
}

TEST_F(SnapshotDamage, EveryShorterLengthIsRefused) {
  for (std::size_t size = 1; size < whole().size(); ++size) ASSERT_TRUE(is_refused(whole().substr(0, size))) << size;
}

TEST_F(SnapshotDamage, EveryDroppedByteIsRefused) {
  for (std::size_t at = 4; at < whole().size(); ++at) ASSERT_TRUE(is_refused(std::string(whole()).erase(at, 1))) << at;
}

// A faulty writer's bytes would pass their checksums. What is decoded from them must still be safe to use.
TEST(SnapshotDecoding, ABlockNeverNamesATermThatItLacks) {
  const std::string bytes = snapshot::encode_block({{"<a>", "\"b\"@en", "_:c"}, {1, 3}, {2, 1}, {0, 3}});
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(snapshot::decode_block(bytes.substr(0, size)), snapshot::Damage);
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    snapshot::Block block;
    try {
      block = snapshot::decode_block(flipped(bytes, bit));
    } catch (const snapshot::Damage&) {
      continue;
    }
    for (const snapshot::Block::Column& column : {block.subjects, block.objects, block.graphs})
      EXPECT_LE(std::ranges::max(column), block.terms.size()) << bit;
    EXPECT_GT(std::min(std::ranges::min(block.subjects), std::ranges::min(block.objects)), 0) << bit;
  }
}

TEST(SnapshotDecoding, ADirectoryMustBeWhole) {
  const std::string bytes = snapshot::encode_directory(Snapshot(stored_path).documents());
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(snapshot::decode_directory(bytes.substr(0, size)), snapshot::Damage);
  EXPECT_THROW(snapshot::decode_directory(bytes + '\0'), snapshot::Damage);
}

TEST(SnapshotDecoding, TheChecksumIsCrc32) { EXPECT_EQ(snapshot::checksum_of("123456789"), 0xCBF43926U); }

}  // namespace
}  // namespace millrace
