// One operator with its tensors: what validation checks and kernels run.
#pragma once

#include <vector>

#include "nncore/tensor.h"

namespace nncore {

enum class OpType {
  Add,
  AveragePool,
  Concatenation,
  Conv,
  DepthwiseConv,
  Dequantize,
  FullyConnected,
  Logistic,
  MaxPool,
  Mean,
  Mul,
  Pad,
  Quantize,
  Reshape,
  ResizeBilinear,
  Softmax,
};

enum class Activation { None, Relu, ReluN1To1, Relu6 };
enum class Padding { Same, Valid };
enum class Layout { NHWC, NCHW };
/// Depthwise weights for I input channels and multiplier M: [1,H,W,I*M] or [M,I,H,W].
enum class WeightLayout { HWO, MIHW };

/// A sliding window along one image axis.
struct Window {
  int size = 1;  ///< Convolutions take it from their weights.
  int stride = 1;
  int dilation = 1;

  int64_t span() const { return int64_t{size - 1} * dilation + 1; }
};

/// Each operator reads the fields that apply to it.
struct Parameters {
  Activation activation = Activation::None;
  Padding padding = Padding::Valid;
  Window rows = {}, columns = {};
  Layout layout = Layout::NHWC;
  WeightLayout weight_layout = WeightLayout::HWO;
  int axis = 0;
  float beta = 1;
  bool keep_dims = false;
  bool align_corners = false;
  bool half_pixel_centers = false;
  std::vector<int> axes = {};      ///< Mean
  std::vector<int> paddings = {};  ///< Pad: before and after, for each axis.
  Shape size = {};  ///< Reshape: the shape, with at most one -1. Resize: height and width.
};

struct Operation {
  OpType type;
  std::vector<Tensor> inputs;
  Tensor output;
  Parameters parameters = {};

  const Tensor& input() const { return inputs[0]; }
  const Tensor& weights() const { return inputs[1]; }
  const Tensor* bias() const { return inputs.size() > 2 ? &inputs[2] : nullptr; }
};

/// As TFLite spells it.
const char* name_of(OpType type);
const char* name_of(Activation activation);
const char* name_of(Padding padding);
const char* name_of(Layout layout);

inline bool has_weights(OpType type) {
  return type == OpType::Conv || type == OpType::DepthwiseConv || type == OpType::FullyConnected;
}

struct Range {
  float low, high;
};
Range range_of(Activation activation);

/// Checks the inputs, the parameters and the output's type, and returns the output's shape.
/// Kernels rely on this having passed.
Shape configure(const Operation& operation);

}  // namespace nncore
