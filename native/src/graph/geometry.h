// Index arithmetic that validation, kernels and layers must agree on.
#pragma once

#include <algorithm>

#include "base/index.h"
#include "graph/operation.h"

namespace nncore {

/// A window with the extents that it slides between.
struct Sweep : Window {
  int input = 1;
  int output = 1;
  int padding = 0;  ///< Before the first input.

  /// The input index under a tap. Outside [0, input) it is padding.
  int source(int position, int tap) const { return position * stride + tap * dilation - padding; }
  /// The taps [first_tap, end_tap) are not padding.
  int first_tap(int position) const { return taps_before(0, position); }
  int end_tap(int position) const { return taps_before(input, position); }

 private:
  int taps_before(int index, int position) const {
    return std::clamp((index - source(position, 0) + dilation - 1) / dilation, 0, size);
  }
};

/// Of a convolution or a pool. Fully connected is a 1x1 convolution over a column of pixels.
struct Geometry {
  int batch = 1;
  Sweep rows, columns;
  int input_channels = 1;
  int output_channels = 1;
  bool is_depthwise = false;
  Layout layout = Layout::NHWC;
  WeightLayout weight_layout = WeightLayout::HWO;

  int taps() const { return rows.size * columns.size; }
  int multiplier() const { return output_channels / input_channels; }

  Shape output_shape() const {
    if (layout == Layout::NCHW) return {batch, output_channels, rows.output, columns.output};
    return {batch, rows.output, columns.output, output_channels};
  }

  int input_offset(int n, int y, int x, int channel) const {
    return offset(n, y, rows.input, x, columns.input, channel, input_channels);
  }
  int output_offset(int n, int y, int x, int channel) const {
    return offset(n, y, rows.output, x, columns.output, channel, output_channels);
  }
  /// Output channel i*M + m has plane [m, i] of [M,I,H,W] weights, which is not plane i*M + m.
  int depthwise_weight_offset(int tap, int channel) const {
    if (weight_layout == WeightLayout::HWO) return tap * output_channels + channel;
    return (channel % multiplier() * input_channels + channel / multiplier()) * taps() + tap;
  }

  /// Calls `body(n, y, x, channel)` for each output.
  template <typename Body>
  void for_each_output(Body body) const {
    for (int n = 0; n < batch; ++n)
      for (int y = 0; y < rows.output; ++y)
        for (int x = 0; x < columns.output; ++x)
          for (int channel = 0; channel < output_channels; ++channel) body(n, y, x, channel);
  }

  /// Calls `body(tap, y, x)` for each tap of an output's window that is not padding.
  template <typename Body>
  void for_each_tap(int y, int x, Body body) const {
    const int first = columns.first_tap(x), end = columns.end_tap(x);
    for (int ky = rows.first_tap(y), end_row = rows.end_tap(y); ky < end_row; ++ky)
      for (int kx = first; kx < end; ++kx)
        body(ky * columns.size + kx, rows.source(y, ky), columns.source(x, kx));
  }

 private:
  int offset(int n, int y, int height, int x, int width, int channel, int depth) const {
    return layout == Layout::NHWC ? ((n * height + y) * width + x) * depth + channel
                                  : ((n * depth + channel) * height + y) * width + x;
  }
};

Geometry geometry_of(const Operation& operation);

/// The input's extents on the axes that are reduced, and 1 on the others.
Index reduced_extents(const Operation& reduction);

/// An output position of a bilinear resize lies `fraction` of the way from `low` to `high`.
struct Sample {
  int low, high;
  float fraction;
};
Sample resize_sample(const Operation& resize, int axis, int position);

}  // namespace nncore
