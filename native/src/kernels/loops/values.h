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
using Bytes = Vector<uint8_t, sizeof(Words)>;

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
  bytes >= kSize<V> ? store(to, value) : store_part(to, value, bytes);
}

/// Calls `body(first, count)` on whole blocks, and then on what remains.
template <int kBlock = kLanes, typename Body>
void in_blocks(int total, Body body) {
  int first = 0;
  for (; first + kBlock <= total; first += kBlock) body(first, kBlock);
  if (first < total) body(first, (total - first) % unsigned{kBlock});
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
    scaled(data + first * kSize<T>, count, real, scale_);
  }

  /// Bytes take `scale` in place of the encoder's.
  void scaled(std::byte* to, int count, Floats values, [[maybe_unused]] Floats scale) const {
    if constexpr (kIsFloat<T>) {
      store(to, min(high_, max(low_, values)), count * kSize<T>);
    } else {
      // The bounds are positive, so the bits compare as the floats do, and more units can do that.
      const Ints bits = as<Ints>(mul_add(values, scale, zero_));
      store(to, narrow(Words(smaller(larger(bits, as<Ints>(low_)), as<Ints>(high_)))), count);
    }
  }

 private:
  Floats scale_, zero_, low_, high_;
};

/// Folds the first `count` lanes into one value.
template <typename Lane, typename V, typename Combine>
Lane fold(V vector, int count, Combine combine) {
  Lane lanes[kLanes];
  store(lanes, vector);
  for (int lane = 1; lane < smaller(count, kLanes); ++lane)
    lanes[0] = combine(lanes[0], lanes[lane]);
  return lanes[0];
}

/// `inside` in the first `count` lanes, and `outside` in the others.
template <typename V>
V first_lanes(int count, V inside, V outside) {
  static constexpr int32_t kIndices[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  if (count == kLanes) return inside;
  return as<V>(load<Ints>(kIndices) < count ? as<Ints>(inside) : as<Ints>(outside));
}

}  // namespace
}  // namespace nncore
