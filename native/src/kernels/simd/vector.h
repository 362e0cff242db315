// What the layer of each instruction set builds on. A layer then defines:
//
//   kLanes, kGroup                  32-bit lanes in a vector; byte products in a lane's one step
//   kTilePixels, kTileVectors       the block of sums that fits in the registers
//   kUnsignedInputs                 whether dot() takes its inputs as unsigned
//   Floats, Words                   vectors of float and of uint32_t, with + - *
//   Narrow                          a byte for each lane; widen() and narrow() convert
//   Chunk, Operand                  a group of bytes for each lane, and to_operand() for dot()
//   splat, mul_add, max, min, quotient, reciprocal, square_root
//   to_floats, spread, dot, zip, load_part, store_part
//
// max() and min() pass on a NaN in their second argument.
#pragma once

#include "kernels/loops/loops.h"

namespace nncore {
namespace {

template <typename T, int kCount>
struct VectorType {
  typedef T type __attribute__((vector_size(sizeof(T) * kCount)));
};
template <typename T, int kCount>
using Vector = typename VectorType<T, kCount>::type;

template <typename V>
V load(const void* from) {
  V value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <typename V>
void store(void* to, V value) {
  __builtin_memcpy(to, &value, sizeof value);
}

/// The same bits as another type.
template <typename To, typename From>
To as(From value) {
  static_assert(sizeof(To) == sizeof(From));
  return load<To>(&value);
}

template <typename V>
struct Pair {
  V low, high;
};

}  // namespace
}  // namespace nncore
