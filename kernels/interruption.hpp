// A way to end an evaluation that has begun. Every operator takes memory from a pool, and the pool asks here first.
#pragma once

#include <functional>

namespace millrace {

// It holds for the thread that made it, while it lives.
class Interruption {
 public:
  using Check = std::function<void()>;  // Throws to end the work. It is called very often.

  explicit Interruption(Check check);
  ~Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  // The calling thread's, for the threads that it starts. It may be empty.
  static Check current();

  static void check();

 private:
  Check check_;
  const Interruption* outer_;
};

}  // namespace millrace
