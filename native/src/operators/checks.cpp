#include "operators/checks.h"

#include <algorithm>

namespace nncore {

void check_zero_point(const Tensor& tensor) {
  const int lowest = tensor.type == DataType::Int8 ? -128 : 0;
  const int zero_point = tensor.quantization.zero_point;
  NNCORE_REQUIRE(zero_point >= lowest && zero_point <= lowest + 255, "zero point ", zero_point,
                 " is outside the range of ", tensor.type);
}

void check_activations(const Tensor& tensor) {
  if (tensor.type == DataType::Float32) return;
  NNCORE_REQUIRE(is_quantized(tensor.type), tensor.type, " activations are not supported");
  const std::vector<float>& scales = tensor.quantization.scales;
  NNCORE_REQUIRE(scales.size() == 1 && std::isnormal(scales[0]) && scales[0] > 0, tensor,
                 " needs one positive scale");
  check_zero_point(tensor);
}

void check_operands(const Operation& op, size_t count) {
  NNCORE_REQUIRE(op.inputs.size() == count || (op.has_weights() && op.inputs.size() == count + 1),
                 "cannot take ", op.inputs.size(), " inputs");
  for (size_t i = 0; i < (op.has_weights() ? 1 : count); ++i) {
    check_activations(op.inputs[i]);
    NNCORE_REQUIRE(op.inputs[i].type == op.output.type, "an input is ", op.inputs[i].type,
                   " but the output is ", op.output.type);
  }
  check_activations(op.output);
}

void check_rank(const TensorInfo& tensor, size_t rank) {
  NNCORE_REQUIRE(tensor.shape.size() == rank, tensor, " should have rank ", rank);
}

int checked_axis(size_t rank, int axis) {
  const int count = rank;
  NNCORE_REQUIRE(axis >= -count && axis < count, "rank ", rank, " has no axis ", axis);
  return axis < 0 ? axis + count : axis;
}

int checked_extent(int64_t extent) {
  NNCORE_REQUIRE(extent >= 1, "an extent of ", extent, " is below 1");
  NNCORE_REQUIRE(extent <= int64_t{kMaxTensorBytes}, "an extent of ", extent, " is over the limit");
  return extent;
}

Activation read_activation(const OptionTable& options, int field) {
  const int code = options.get<uint8_t>(field);
  NNCORE_REQUIRE(code <= static_cast<int>(Activation::Relu6), "fused activation ", code,
                 " is not supported");
  return static_cast<Activation>(code);
}

Parameters read_window(const OptionTable& options) {
  enum { kPadding, kStrideW, kStrideH };
  Parameters p;
  NNCORE_REQUIRE(options.get<uint8_t>(kPadding) <= 1, "unknown padding");
  p.padding = static_cast<Padding>(options.get<uint8_t>(kPadding));
  p.rows.stride = options.get<int>(kStrideH);
  p.columns.stride = options.get<int>(kStrideW);
  return p;
}

Details describe_window(const Parameters& p) {
  const Shape zeros = {p.rows.before, p.rows.after, p.columns.before, p.columns.after};
  return {{"Padding", zeros == Shape(4) ? name_of(p.padding) : join({zeros})},
          {"Stride", join({Shape{p.rows.stride, p.columns.stride}})},
          {"Layout", name_of(p.layout)}};
}

void set_result(const Operation& op, size_t offset, double real) {
  const Range range = range_of(op.parameters.activation);
  set_real(op.output, offset, std::clamp<double>(real, range.low, range.high));
}

}  // namespace nncore
