// The commonest depthwise convolutions, for a layer with masks and groups of four.
//
// They walk down a strip of the image that is one vector wide. Each input row is loaded once, and
// then serves several output rows from registers. Masks stand in for padding.
#pragma once

#include "kernels/loops/values.h"

namespace nncore {
namespace {

template <int kStride, bool kHasOffset>
NNCORE_LOOP void walk_strips(const Strips& strips) {
  const Strips s = strips;
  const Writer<uint8_t> write(s.encoder);
  const Chunk zeros = Chunk{} + s.zero, offset = Chunk(Words{} + s.weight_offset * 0x010101u);
  for (const Strips::Strip* next = s.strips; next != s.strips + s.count; ++next) {
    const Strips::Strip strip = *next;
    const Strips::Filter& filter = *strip.filter;
    Chunk weights[3][4], taps[4];
    NNCORE_UNROLLED
    for (int i = 0; i < 12; ++i) weights[i / 4][i % 4] = load<Chunk>(filter.weights[i / 4][i % 4]);

    int y = s.first_row;
    const auto read_row = [&] {
      if (unsigned(y) < unsigned(s.image_rows)) {
        const std::byte* row = s.image + y * s.image_pitch + strip.input;
        const auto tap = [&](int i) {
          return load_masked(row + i * s.tap_pitch, strip.inside[i], zeros) ^ s.flip;
        };
        group_by_quarter(tap(0), tap(1), tap(2), taps);
      } else {
        taps[0] = taps[1] = taps[2] = taps[3] = zeros ^ s.flip;
      }
      ++y;
    };
    const auto plus_row = [&](Words sums, int row, int v) {
      sums = dot(sums, taps[v], weights[row][v]);
      return kHasOffset ? dot(sums, taps[v], offset) : sums;
    };

    // The sums of the windows that have had one row so far, and two.
    Words begun[4], halfway[4];
    const auto advance = [&](bool continues, bool begins) {
      NNCORE_UNROLLED
      for (int v = 0; v < 4; ++v) {
        if (continues) halfway[v] = plus_row(begun[v], 1, v);
        if (begins) begun[v] = plus_row(load<Words>(filter.bias[v]), 0, v);
      }
    };
    read_row();
    advance(false, true);
    if (kStride == 1) read_row(), advance(true, true);
    for (int row = 0; row < s.rows; ++row) {
      if (kStride == 2) read_row(), advance(true, false);
      read_row();
      Words results[4];
      NNCORE_UNROLLED
      for (int v = 0; v < 4; ++v) {
        results[v] =
            write.encoded(to_floats(plus_row(halfway[v], 2, v)), load<Floats>(filter.scales[v]));
      }
      store_masked(s.output + row * s.output_pitch + strip.output, strip.written,
                   narrow_by_quarter(results));
      advance(kStride == 1, true);
    }
  }
}

void strips(const Strips& s) {
  if (s.weight_offset) return s.stride == 1 ? walk_strips<1, true>(s) : walk_strips<2, true>(s);
  s.stride == 1 ? walk_strips<1, false>(s) : walk_strips<2, false>(s);
}

template <int kSide, int kStride>
NNCORE_LOOP void walk_float_strips(const FloatStrips& strips) {
  constexpr int kRows = FloatStrips::kRows, kInputRows = (kRows - 1) * kStride + kSide;
  static_assert(kLanes == FloatStrips::kLanes);
  const FloatStrips s = strips;
  const Floats low = splat(s.encoder.low), high = splat(s.encoder.high);
  for (const FloatStrips::Strip* strip = s.strips; strip != s.strips + s.count; ++strip) {
    const float* filter = strip->filter;
    Floats sums[kRows];
    NNCORE_UNROLLED
    for (Floats& sum : sums) sum = load<Floats>(filter + kSide * kSide * kLanes);
    ptrdiff_t at = strip->input;
    for (int column = 0; column < kSide; ++column, at += s.tap_pitch, filter += kSide * kLanes) {
      Floats weights[kSide];
      NNCORE_UNROLLED
      for (int tap = 0; tap < kSide; ++tap) weights[tap] = load<Floats>(filter + tap * kLanes);
      const uint16_t inside = strip->inside[column];
      NNCORE_UNROLLED
      for (int y = 0; y < kInputRows; ++y) {
        const Floats values = load_masked(s.image[y] + at, inside);
        NNCORE_UNROLLED
        for (int row = 0; row < kRows; ++row) {
          const int tap = y - row * kStride;
          if (tap >= 0 && tap < kSide) sums[row] = mul_add(values, weights[tap], sums[row]);
        }
      }
    }
    const uint16_t written = strip->written;
    std::byte* output = s.output + strip->output;
    NNCORE_UNROLLED
    for (int row = 0; row < kRows; ++row) {
      if (row < s.rows)
        store_masked(output + row * s.output_pitch, written, min(high, max(low, sums[row])));
    }
  }
}

void float_strips(const FloatStrips& s) {
  if (s.size == 3) return s.stride == 1 ? walk_float_strips<3, 1>(s) : walk_float_strips<3, 2>(s);
  s.stride == 1 ? walk_float_strips<5, 1>(s) : walk_float_strips<5, 2>(s);
}

}  // namespace
}  // namespace nncore
