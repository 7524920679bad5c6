#include "host/reason/first_answers.hpp"

#include <numeric>

namespace millrace {

FirstAnswers::FirstAnswers(std::size_t questions, std::function<void(const std::string&)> show)
    : show_(std::move(show)), open_(questions) {
  std::iota(open_.begin(), open_.end(), 0);
}

std::vector<std::size_t> FirstAnswers::open() const {
  const std::scoped_lock lock(mutex_);
  return open_;
}

void FirstAnswers::add(std::uint64_t batch, Answers answers) {
  const std::scoped_lock lock(mutex_);
  waiting_.emplace(batch, std::move(answers));
  for (; !waiting_.empty() && waiting_.begin()->first == next_batch_; ++next_batch_) {
    for (const Answer& answer : waiting_.begin()->second) {
      if (std::erase(open_, answer.question) > 0) show_(answer.text);
    }
    waiting_.erase(waiting_.begin());
  }
}

}  // namespace millrace
