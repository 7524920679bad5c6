// The program's large blocks are in huge pages, where the system has them: each costs one fault in place of 512.
//
// They are also mapped apart from the heap, where the small blocks that outlive them would keep their room in use.
#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>
#include <new>

// The address sanitizer has its own, for the forms of `new` that are not replaced here too, and must know exact sizes.
#ifndef __SANITIZE_ADDRESS__

namespace {

constexpr int huge_page_bytes = 2 << 20;
constexpr int least_large_bytes = huge_page_bytes / 2;

#ifdef __GLIBC__
[[gnu::constructor]] void tune_heap() {
  mallopt(M_MMAP_THRESHOLD, huge_page_bytes);
  mallopt(M_TOP_PAD, huge_page_bytes);
  mallopt(M_TRIM_THRESHOLD, 16 * huge_page_bytes);
}
#endif

}  // namespace

void* operator new(std::size_t bytes) {
  void* block = nullptr;
  if (bytes < least_large_bytes) {
    block = std::malloc(bytes);
  } else if (bytes < ~std::size_t{0} / 2) {
    bytes = (bytes + huge_page_bytes - 1) / huge_page_bytes * huge_page_bytes;
    block = std::aligned_alloc(huge_page_bytes, bytes);
    if (block != nullptr) madvise(block, bytes, MADV_HUGEPAGE);
  }
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }

#endif
