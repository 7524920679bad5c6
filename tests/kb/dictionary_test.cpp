#include "kb/dictionary.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <unordered_set>

namespace millrace {
namespace {

// With this many terms, some pairs share all 32 bits of their hash.
TEST(Dictionary, TellsTermsApartByTheirBytes) {
  constexpr TermId count = 400'000;
  Dictionary terms;
  std::unordered_set<std::uint32_t> hashes;
  for (TermId id = 1; id <= count; ++id) {
    ASSERT_EQ(terms.intern(fmt::format("<urn:x:{:07}>", id)), id);
    hashes.insert(terms.view()[id].hash);
  }
  ASSERT_LT(hashes.size(), count);
  for (TermId id = 1; id <= count; ++id) ASSERT_EQ(terms.find(fmt::format("<urn:x:{:07}>", id)), id);
  EXPECT_EQ(terms.find("<urn:x:none>"), unbound);
}

TEST(Dictionary, IgnoresWhatFollowsAPaddedTerm) {
  Dictionary terms;
  terms.reset(100);
  const std::string text(100, 'x');
  for (TermId size = 1; size <= 70; ++size) {
    EXPECT_EQ(terms.intern_padded({text.data(), size}), 99 + size);
    EXPECT_EQ(terms.intern(std::string(size, 'x')), 99 + size);
    EXPECT_EQ(terms.text(99 + size), std::string(size, 'x'));
  }
}

}  // namespace
}  // namespace millrace
