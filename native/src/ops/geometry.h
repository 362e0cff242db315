// Index arithmetic that validation, reference kernels and vector kernels must agree on.
#pragma once

#include "ops/operation.h"

namespace nncore {

/// A window with the extents that it slides between.
struct Sweep : Window {
  int input = 1;
  int output = 1;
  int padding = 0;  ///< Before the first input.

  /// The input index under a tap. Outside [0, input) it is padding.
  int source(int position, int tap) const { return position * stride + tap * dilation - padding; }
  bool inside(int index) const { return index >= 0 && index < input; }
};

/// Of a convolution or a pool. Fully connected is a 1x1 convolution over a column of pixels.
struct Geometry {
  int batch = 1;
  Sweep rows, columns;
  int input_channels = 1;
  int output_channels = 1;
};

Geometry geometry_of(const Operation& operation);

}  // namespace nncore
