// Shows for each question the answer of the earliest batch that has one, in whatever order the batches finish.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace millrace {

// Any thread may call it.
class FirstAnswers {
 public:
  struct Answer {
    std::size_t question = 0;
    std::string text;
  };
  using Answers = std::vector<Answer>;

  FirstAnswers(std::size_t questions, std::function<void(const std::string&)> show);

  // The questions whose answer has not been shown.
  [[nodiscard]] std::vector<std::size_t> open() const;

  // Batches are numbered from 0, and each must be added.
  void add(std::uint64_t batch, Answers answers);

 private:
  std::function<void(const std::string&)> show_;
  mutable std::mutex mutex_;
  std::vector<std::size_t> open_;
  std::uint64_t next_batch_ = 0;
  std::map<std::uint64_t, Answers> waiting_;
};

}  // namespace millrace
