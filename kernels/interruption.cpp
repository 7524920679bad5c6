#include "kernels/interruption.hpp"

#include <utility>

namespace millrace {
namespace {

thread_local const Interruption* innermost = nullptr;

}  // namespace

Interruption::Interruption(Check check) : check_(std::move(check)), outer_(std::exchange(innermost, this)) {}

Interruption::~Interruption() { innermost = outer_; }

Interruption::Check Interruption::current() { return innermost != nullptr ? innermost->check_ : Check(); }

void Interruption::check() {
  if (innermost != nullptr && innermost->check_) innermost->check_();
}

}  // namespace millrace
