// Moving stored values in and out of vectors. T is float, or uint8_t for bytes of either sign.
#pragma once

#include "kernels/simd/vector.h"

/// A loop over registers, which must not be indexed at run time.
#define NNCORE_UNROLLED _Pragma("GCC unroll 16")
/// A loop's entry point, into which all of its helpers are inlined.
#define NNCORE_LOOP __attribute__((flatten, noinline))

namespace nncore {
namespace {

using Ints = Vector<int32_t, kLanes>;

template <typename T>
constexpr bool kIsFloat = sizeof(T) == sizeof(float);
template <typename T>
constexpr int kSize = sizeof(T);

template <typename V>
V smaller(V a, V b) {
  return a < b ? a : b;
}

template <typename V>
V larger(V a, V b) {
  return a > b ? a : b;
}

template <typename V>
V load(const std::byte* from, int bytes) {
  return bytes >= kSize<V> ? load<V>(from) : load_part<V>(from, bytes);
}

template <typename V>
void store(std::byte* to, V value, int bytes) {
  __builtin_expect(bytes >= kSize<V>, 1) ? store(to, value) : store_part(to, value, bytes);
}

/// Calls `body(first, count)` on blocks that cover `total` values. Part of a vector is slow to
/// move, so if there is room the last block is whole too, and overlaps the one before.
template <int kBlock = kLanes, typename Body>
void in_blocks(int total, Body body) {
  if (total < kBlock) return body(0, total % unsigned{kBlock});
  for (int next = 0; next < total; next += kBlock) body(smaller(next, total - kBlock), kBlock);
}

/// The same blocks, for an output that may be where the input is. The last block is computed before
/// the one that it overlaps is written.
template <int kBlock = kLanes, typename Compute, typename Write>
void map_blocks(int total, Compute compute, Write write) {
  if (total < kBlock)
    return write(0, total % unsigned{kBlock}, compute(0, total % unsigned{kBlock}));
  const auto last = compute(total - kBlock, kBlock);
  for (int first = 0; first < total - kBlock; first += kBlock)
    write(first, kBlock, compute(first, kBlock));
  write(total - kBlock, kBlock, last);
}

/// Calls `body` with the widest vector of bytes that `total` bytes fill, or else with one of 16.
template <int kWidth = kSize<Words>, typename Body>
void with_widest_bytes(int total, Body body) {
  if constexpr (kWidth > 16) {
    if (total < kWidth) return with_widest_bytes<kWidth / 2>(total, body);
  }
  body(Vector<uint8_t, kWidth>{});
}

template <typename T>
class Reader {
 public:
  explicit Reader(const Decoder& decoder)
      : scale_(splat(decoder.scale)),
        zero_(splat(kRounder + decoder.zero)),
        flip_(as<Words>(splat(kRounder)) + decoder.flip) {}

  /// The real values from index `first` on.
  Floats operator()(const std::byte* data, int first, int count) const {
    if constexpr (kIsFloat<T>) {
      return load<Floats>(data + first * kSize<T>, count * kSize<T>);
    } else {
      return decode(widen(load<Narrow>(data + first, count)));
    }
  }

  /// The first value in every lane.
  Floats repeated(const std::byte* data) const {
    if constexpr (kIsFloat<T>) {
      return splat(load<float>(data));
    } else {
      return decode(Words{} + load<uint8_t>(data));
    }
  }

 private:
  /// A byte in the low bits of kRounder is a float already.
  Floats decode(Words bytes) const { return (as<Floats>(bytes ^ flip_) - zero_) * scale_; }

  Floats scale_, zero_;
  Words flip_;
};

template <typename T>
class Writer {
 public:
  explicit Writer(const Encoder& encoder)
      : scale_(splat(encoder.scale)),
        zero_(splat(encoder.zero)),
        low_(splat(encoder.low)),
        high_(splat(encoder.high)) {}

  void operator()(std::byte* data, int first, int count, Floats real) const {
    if constexpr (kIsFloat<T>) {
      store(data + first * kSize<T>, min(high_, max(low_, real)), count * kSize<T>);
    } else {
      store(data + first, narrow(encoded(real, scale_)), count);
    }
  }

  /// The byte to store is the lowest of each word.
  Words encoded(Floats values, Floats scale) const {
    // The bounds are positive, so the bits compare as the floats do, and more units can do that.
    const Ints bits = as<Ints>(mul_add(values, scale, zero_));
    return Words(smaller(larger(bits, as<Ints>(low_)), as<Ints>(high_)));
  }

 private:
  Floats scale_, zero_, low_, high_;
};

/// Folds all lanes into one value. `combine` takes values and vectors of them.
template <typename Lane = float, typename V, typename Combine>
Lane fold(V vector, Combine combine) {
  if constexpr (sizeof(V) > 4 * sizeof(float)) {
    const auto halves = as<Pair<Vector<Lane, sizeof(V) / sizeof(float) / 2>>>(vector);
    return fold<Lane>(combine(halves.low, halves.high), combine);
  } else {
    const auto lanes = as<Vector<Lane, 4>>(vector);
    return combine(combine(lanes[0], lanes[1]), combine(lanes[2], lanes[3]));
  }
}

float sum_of_lanes(Floats vector) {
  return fold(vector, [](auto a, auto b) { return a + b; });
}

Ints lane_indices() {
  static constexpr int32_t kIndices[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load<Ints>(kIndices);
}

/// For a block from in_blocks(): `values` in the lanes that no earlier block had, else `others`.
template <typename V>
V new_lanes(int first, int count, V values, V others) {
  const Ints index = lane_indices();
  const Ints is_new = count < kLanes ? index < count : index >= (-first & (kLanes - 1));
  return as<V>(is_new ? as<Ints>(values) : as<Ints>(others));
}

}  // namespace
}  // namespace nncore
