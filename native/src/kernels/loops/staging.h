// Laying input rows out for the products.
#pragma once

#include "kernels/loops/values.h"

namespace nncore {
namespace {

/// Converts a vector's worth of values from each of kRows rows, and interleaves them.
template <typename T, int kRows>
void stage_block(const std::byte* const* rows, int first, int count, uint8_t flip, std::byte* to) {
  if constexpr (kIsFloat<T>) {
    store(to, load<Floats>(rows[0] + first * kSize<T>, count * kSize<T>));
  } else {
    Chunk chunks[kRows];
    NNCORE_UNROLLED
    for (int r = 0; r < kRows; ++r) chunks[r] = load<Chunk>(rows[r] + first, count) ^ flip;
    NNCORE_UNROLLED
    for (int zipped = 1; zipped < kRows; zipped *= 2) {
      Pair<Chunk> pairs[(kRows + 1) / 2];
      NNCORE_UNROLLED
      for (int r = 0; r < kRows / 2; ++r) pairs[r] = zip(chunks[r], chunks[r + kRows / 2]);
      NNCORE_UNROLLED
      for (int r = 0; r < kRows; ++r) chunks[r] = r % 2 ? pairs[r / 2].high : pairs[r / 2].low;
    }
    NNCORE_UNROLLED
    for (int r = 0; r < kRows; ++r) store(to + r * kSize<Operand>, to_operand(chunks[r]));
  }
}

/// Each run is written in whole vectors, and the next run overwrites what it spilled.
template <typename T, int kRows>
NNCORE_LOOP void stage(const Staging& staging) {
  constexpr int kBlock = kIsFloat<T> ? kLanes : kSize<Chunk>;
  constexpr int kBytes = kRows * (kIsFloat<T> ? kSize<T> : kSize<Operand> / kBlock);
  const Staging s = staging;
  std::byte* to = s.staged;
  const auto pad = [&](int count) {
    const Operand zeros =
        kIsFloat<T> ? Operand{} : to_operand(Chunk{} + uint8_t(load<uint8_t>(s.blank) ^ s.flip));
    for (int at = 0; at < count * kBytes; at += kSize<Operand>) store(to + at, zeros);
    to += count * kBytes;
  };
  for (int row = 0; row < s.rows; ++row) {
    const std::byte* rows[kRows];
    NNCORE_UNROLLED
    for (int r = 0; r < kRows; ++r) {
      const int y = s.first_row + row * s.row_step + r * s.dilation;
      rows[r] = y >= 0 && y < s.image_rows ? s.image + y * s.image_pitch : s.blank;
    }
    pad(s.before);
    in_blocks<kBlock>(s.count, [&](int first, int count) {
      stage_block<T, kRows>(rows, first, count, s.flip, to + first * kBytes);
    });
    to += s.count * kBytes;
    pad(s.after);
  }
}

}  // namespace
}  // namespace nncore
