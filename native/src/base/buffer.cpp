#include "base/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <utility>

namespace nncore {

Buffer allocate(size_t bytes) {
  constexpr size_t kLargePage = 2 << 20;
  // Only a large page that will be half full is worth its memory.
  const size_t in_large_pages = (bytes + kLargePage / 2) / kLargePage * kLargePage;
  const std::align_val_t alignment{in_large_pages ? kLargePage : kAlignment};
  void* memory = ::operator new(std::max(bytes, in_large_pages), alignment);
  if (in_large_pages) madvise(memory, in_large_pages, MADV_HUGEPAGE);  // Only a hint.
  return Buffer(static_cast<std::byte*>(memory),
                [alignment](std::byte* data) { ::operator delete(data, alignment); });
}

AlignedBytes::AlignedBytes(std::string_view given) : bytes(given) {
  if (reinterpret_cast<uintptr_t>(given.data()) % sizeof(uint64_t) == 0) return;
  copy = allocate(given.size());
  char* first = reinterpret_cast<char*>(copy.get());
  bytes = {first, given.copy(first, given.size())};
}

Buffer Slab::take(size_t bytes) {
  const size_t size = round_up(bytes, kAlignment);
  if (size > bytes_ - taken_) return allocate(bytes);
  return Buffer(memory_, memory_.get() + std::exchange(taken_, taken_ + size));
}

}  // namespace nncore
