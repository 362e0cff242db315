#include "ops/operation.h"

#include <limits>

namespace nncore {

// Each table is in the order of its enumeration.

const char* name_of(OpType type) {
  constexpr const char* names[] = {"ADD",
                                   "AVERAGE_POOL_2D",
                                   "CONCATENATION",
                                   "CONV_2D",
                                   "DEPTHWISE_CONV_2D",
                                   "DEQUANTIZE",
                                   "FULLY_CONNECTED",
                                   "LOGISTIC",
                                   "MAX_POOL_2D",
                                   "MEAN",
                                   "MUL",
                                   "PAD",
                                   "QUANTIZE",
                                   "RESHAPE",
                                   "RESIZE_BILINEAR",
                                   "SOFTMAX"};
  return names[static_cast<int>(type)];
}

const char* name_of(Activation activation) {
  constexpr const char* names[] = {"NONE", "RELU", "RELU_N1_TO_1", "RELU6"};
  return names[static_cast<int>(activation)];
}

const char* name_of(Padding padding) { return padding == Padding::Same ? "SAME" : "VALID"; }
const char* name_of(Layout layout) { return layout == Layout::NHWC ? "NHWC" : "NCHW"; }

Range range_of(Activation activation) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  constexpr Range ranges[] = {{-infinity, infinity}, {0, infinity}, {-1, 1}, {0, 6}};
  return ranges[static_cast<int>(activation)];
}

}  // namespace nncore
