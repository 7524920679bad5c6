// Finds the public test data, which is kept outside the repository, through the variable MILLRACE_DATA.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>

namespace millrace::test {

// Empty if the variable is not set.
std::filesystem::path data_folder();

// The fixture of tests that read it. Without the data they are skipped, or fail if MILLRACE_REQUIRE_DATA is 1.
class PublicDataTest : public ::testing::Test {
 protected:
  void SetUp() override;
};

}  // namespace millrace::test
