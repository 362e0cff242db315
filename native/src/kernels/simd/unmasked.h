// Parts of vectors, for the instruction sets that have no masks for bytes.
#pragma once

#include "kernels/simd/vector.h"

namespace nncore {
namespace {

/// Copies fewer than 2 * kMost bytes. A call to memcpy would cost every vector register.
template <int kMost, int kSize = kMost>
void copy_few(std::byte* to, const std::byte* from, int bytes) {
  if (bytes & kSize) {
    const int done = bytes & (2 * kMost - 2 * kSize);
    __builtin_memcpy(to + done, from + done, kSize);
  }
  if constexpr (kSize > 1) copy_few<kMost, kSize / 2>(to, from, bytes);
}

template <typename V>
V load_part(const std::byte* from, int bytes) {
  std::byte whole[sizeof(V)] = {};
  copy_few<sizeof(V) / 2>(whole, from, bytes);
  return load<V>(whole);
}

template <typename V>
void store_part(std::byte* to, V value, int bytes) {
  std::byte whole[sizeof(V)];
  store(whole, value);
  copy_few<sizeof(V) / 2>(to, whole, bytes);
}

}  // namespace
}  // namespace nncore
