// Convolutions and matrix products, a tile of pixels by vectors of channels at a time.
#pragma once

#include "kernels/loops/values.h"

namespace nncore {
namespace {

/// What differs between the kinds of product.
template <typename T, bool kDepthwise>
struct Terms {
  using Stored = T;
  using Sums = Words;
  static constexpr int kWeightBytes = kDepthwise ? kSize<Operand> : kSize<Chunk>;
  static constexpr int kInputBytes = kDepthwise ? kSize<Operand> : 0;

  static Operand inputs(const std::byte* at) { return kDepthwise ? load<Operand>(at) : spread(at); }
  static Operand weights(const std::byte* at) {
    return kDepthwise ? load<Operand>(at) : to_operand(load<Chunk>(at));
  }
  static Sums add(Sums sums, Operand inputs, Operand weights) { return dot(sums, inputs, weights); }
};

template <bool kDepthwise>
struct Terms<float, kDepthwise> {
  using Stored = float;
  using Sums = Floats;
  static constexpr int kWeightBytes = kSize<Floats>;
  static constexpr int kInputBytes = kDepthwise ? kSize<Floats> : 0;

  static Floats inputs(const std::byte* at) {
    return kDepthwise ? load<Floats>(at) : splat(load<float>(at));
  }
  static Floats weights(const std::byte* at) { return load<Floats>(at); }
  static Sums add(Sums sums, Floats inputs, Floats weights) {
    return mul_add(inputs, weights, sums);
  }
};

/// Adds every step to a tile of sums. Each sum takes them in the same order in a tile of any size,
/// so results do not depend on how the work is split.
template <typename Terms, int kPixels, int kVectors>
void accumulate(const Product& p, int pixel, int vector,
                typename Terms::Sums (&sums)[kPixels][kVectors]) {
  ptrdiff_t offsets[kPixels];
  NNCORE_UNROLLED
  for (int i = 0; i < kPixels; ++i) offsets[i] = p.pixel_offsets[pixel + i];
  const std::byte* input = p.input + vector * Terms::kInputBytes;
  const ptrdiff_t column = p.steps * Terms::kWeightBytes;
  const std::byte* packed = p.weights + vector * column;
  const int32_t *step = p.step_offsets, *end = step + p.steps;
  do {
    const std::byte* inputs = input + *step;
    decltype(Terms::weights(packed)) weights[kVectors];
    NNCORE_UNROLLED
    for (int v = 0; v < kVectors; ++v) weights[v] = Terms::weights(packed + v * column);
    NNCORE_UNROLLED
    for (int i = 0; i < kPixels; ++i) {
      NNCORE_UNROLLED
      for (int v = 0; v < kVectors; ++v) {
        const auto values = Terms::inputs(inputs + offsets[i] + v * Terms::kInputBytes);
        sums[i][v] = Terms::add(sums[i][v], values, weights[v]);
      }
    }
    packed += Terms::kWeightBytes;
  } while (++step != end);
}

/// Stores the low byte of each word, with only `last_count` from the last vector. A layer may have
/// faster overloads.
template <int kVectors>
void store_narrow(std::byte* to, const Words (&words)[kVectors], int last_count) {
  NNCORE_UNROLLED
  for (int v = 0; v < kVectors; ++v) {
    store(to + v * kLanes, narrow(words[v]), v == kVectors - 1 ? last_count : kLanes);
  }
}

/// Scales, clamps and stores a tile of sums.
template <typename T, typename Sums, int kPixels, int kVectors>
void finish(const Product& p, int pixel, int channel, const Sums (&sums)[kPixels][kVectors]) {
  const Writer<T> write(p.encoder);
  const int last_count = smaller(p.end_channel - channel - (kVectors - 1) * kLanes, kLanes);
  const ptrdiff_t pitch = p.output_pitch;
  std::byte* output = p.output + pixel * pitch + channel * kSize<T>;
  NNCORE_UNROLLED
  for (int i = 0; i < kPixels; ++i, output += pitch) {
    [[maybe_unused]] Words words[kVectors];
    NNCORE_UNROLLED
    for (int v = 0; v < kVectors; ++v) {
      if constexpr (kIsFloat<T>) {
        write(output, v * kLanes, v == kVectors - 1 ? last_count : kLanes, sums[i][v]);
      } else {
        words[v] =
            write.encoded(to_floats(sums[i][v]), load<Floats>(p.scales + channel + v * kLanes));
      }
    }
    if constexpr (!kIsFloat<T>) store_narrow(output, words, last_count);
  }
}

/// Computes kVectors of channels for the pixels [first, end), in whole tiles: the last one moves
/// back to end at `end`, and computes some pixels again.
template <typename Terms, int kPixels, int kVectors>
NNCORE_LOOP void tiles(const Product& product, int vector, int first, int end) {
  const Product p = product;
  using T = typename Terms::Stored;
  using Sums = typename Terms::Sums;
  const int channel = vector * kLanes;
  for (int next = first; next < end; next += kPixels) {
    const int pixel = smaller(next, end - kPixels);
    Sums sums[kPixels][kVectors];
    NNCORE_UNROLLED
    for (int v = 0; v < kVectors; ++v) {
      const Sums bias = load<Sums>(p.bias + channel + v * kLanes);
      NNCORE_UNROLLED
      for (int i = 0; i < kPixels; ++i) sums[i][v] = bias;
    }
    if constexpr (!kIsFloat<T> && Terms::kInputBytes == 0) {
      if (p.excess) {
        NNCORE_UNROLLED
        for (int i = 0; i < kPixels; ++i) {
          NNCORE_UNROLLED
          for (int v = 0; v < kVectors; ++v) sums[i][v] -= p.excess[pixel + i];
        }
      }
    }
    accumulate<Terms>(p, pixel, vector, sums);
    finish<T>(p, pixel, channel, sums);
  }
}

/// All pixels of up to kVectors of channels. Those that do not fill a tile get a smaller one.
template <typename Terms, int kVectors>
void panel(const Product& p, int vector, int vectors) {
  if constexpr (kVectors > 1) {
    if (vectors < kVectors) return panel<Terms, kVectors - 1>(p, vector, vectors);
  }
  constexpr int kHalf = kTilePixels / 2;
  const int rest = p.pixels % kTilePixels;
  const int whole = rest > kHalf && p.pixels > rest ? p.pixels : p.pixels - rest;
  if (whole > 0) tiles<Terms, kTilePixels, kVectors>(p, vector, 0, whole);
  if (whole == p.pixels) return;
  if (rest == 1 || p.pixels < kHalf) return tiles<Terms, 1, kVectors>(p, vector, whole, p.pixels);
  tiles<Terms, kHalf, kVectors>(p, vector, whole, p.pixels);
}

template <typename T, bool kDepthwise>
void product(const Product& p) {
  using Kind = Terms<T, kDepthwise>;
  constexpr int kWidest = kDepthwise ? 2 : kTileVectors;
  int vector = p.first_channel / kLanes;
  const int end = (p.end_channel + kLanes - 1) / kLanes;
  if constexpr (!kDepthwise) {
    // One pixel needs more channels in flight to hide the latency of its sums.
    for (; p.pixels == 1 && vector + kTilePixels <= end; vector += kTilePixels) {
      tiles<Kind, 1, kTilePixels>(p, vector, 0, 1);
    }
  }
  while (vector < end) {
    // A panel of one vector waits on its loads, so 3 + 1 is better done as 2 + 2.
    const int vectors = kWidest == 3 && end - vector == 4 ? 2 : smaller(end - vector, kWidest);
    panel<Kind, kWidest>(p, vector, vectors);
    vector += vectors;
  }
}

template <int kPixels>
NNCORE_LOOP void sum_pixels(const Product& p, uint32_t* result) {
  if constexpr (kPixels > 1) {
    if (p.pixels < kPixels) return sum_pixels<1>(p, result);
  }
  for (int next = 0; next < p.pixels; next += kPixels) {
    const int pixel = smaller(next, p.pixels - kPixels);
    Words sums[kPixels][1] = {};
    accumulate<Terms<uint8_t, false>>(p, pixel, 0, sums);
    NNCORE_UNROLLED
    for (int i = 0; i < kPixels; ++i) result[pixel + i] = sums[i][0][0];
  }
}

NNCORE_LOOP void sum_weights(const Product& p, uint32_t* result) {
  const std::byte* packed = p.weights + p.first_channel * kGroup * p.steps;
  for (int channel = p.first_channel; channel < p.end_channel; channel += kLanes) {
    Words sums = {};
    for (int step = 0; step < p.steps; ++step, packed += kSize<Chunk>) {
      sums += dot(Words{}, to_operand(Chunk{} + 1), to_operand(load<Chunk>(packed)));
    }
    store(result + channel, sums);
  }
}

}  // namespace
}  // namespace nncore
