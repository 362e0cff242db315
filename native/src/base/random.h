#pragma once

#include <cstdint>

namespace nncore {

/// SplitMix64. The distributions of <random> differ between standard libraries, and a seed must
/// not.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint32_t next() {
    uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (z ^ z >> 31) >> 32;
  }

  /// In [0, count).
  int below(int count) { return uint64_t{next()} * count >> 32; }
  /// In [-range, range].
  float around_zero(float range) { return (next() * 0x1p-31 - 1) * range; }

 private:
  uint64_t state_;
};

}  // namespace nncore
