#pragma once

#include <optional>

#include "graph/geometry.h"

namespace nncore {

/// Cuts an output row of a depthwise convolution into strips of up to `width` values, which is at
/// most 64, and calls `body(input offset, output offset, inside)` on each. `inside(tap)` has a bit
/// for each value whose input under that column of the window is not padding. Without a tap, it has
/// one for each value of the strip.
template <typename Body>
void for_each_strip(const Geometry& g, int width, Body body) {
  const auto below = [](int bit) {
    return bit >= 64 ? ~uint64_t{0} : (uint64_t{1} << std::max(bit, 0)) - 1;
  };
  // With no stride, the whole row is one run of values, whatever the number of channels.
  const int channels = g.input_channels, row = g.columns.output * channels;
  const int run = g.columns.stride == 1 ? row : channels;
  for (int first = 0; first < row; first += run) {
    for (int at = first; at < first + run; at += width) {
      const int input = g.columns.source(at / channels, 0) * channels + at % channels;
      body(input, at, [&](std::optional<int> tap) {
        const uint64_t written = below(std::min(first + run - at, width));
        if (!tap) return written;
        const int start = input + *tap * g.columns.dilation * channels;
        return written & below(g.columns.input * channels - start) & ~below(-start);
      });
    }
  }
}

}  // namespace nncore
