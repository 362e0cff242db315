#include "graph/operation.h"

#include <limits>

namespace nncore {

// Each table is in the order of its enumeration.

const char* name_of(Activation activation) {
  constexpr const char* names[] = {"NONE", "RELU", "RELU_N1_TO_1", "RELU6", "RELU_0_TO_1"};
  return names[static_cast<int>(activation)];
}

const char* name_of(Padding padding) { return padding == Padding::Same ? "SAME" : "VALID"; }
const char* name_of(Layout layout) { return layout == Layout::NHWC ? "NHWC" : "NCHW"; }

Range range_of(Activation activation) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  constexpr Range ranges[] = {{-infinity, infinity}, {0, infinity}, {-1, 1}, {0, 6}, {0, 1}};
  return ranges[static_cast<int>(activation)];
}

Shape configure(const Operation& operation) {
  const TensorInfo output{operation.output.type, operation.kind->configure(operation)};
  output.elements();  // Throws past the limits.
  return output.shape;
}

}  // namespace nncore
