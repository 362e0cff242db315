// What each operator accepts, and the shape that it produces.
#include <algorithm>

#include "base/encoding.h"
#include "base/log.h"
#include "ops/geometry.h"

namespace nncore {
namespace {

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

void check_rank(const Tensor& tensor, size_t rank) {
  NNCORE_REQUIRE(tensor.shape.size() == rank, tensor, " should have rank ", rank);
}

void check_axis(const Tensor& tensor, int axis) {
  const int rank = tensor.shape.size();
  NNCORE_REQUIRE(axis >= -rank && axis < rank, tensor, " has no axis ", axis);
}

/// The count of inputs, and the types of those that are activations.
void check_operands(const Operation& op) {
  const size_t count = op.inputs.size();
  const bool binary = op.type == OpType::Add || op.type == OpType::Mul;
  NNCORE_REQUIRE(has_weights(op.type)               ? count == 2 || count == 3
                 : op.type == OpType::Concatenation ? count > 0
                                                    : count == (binary ? 2 : 1),
                 "cannot take ", count, " inputs");
  const bool converts = op.type == OpType::Quantize || op.type == OpType::Dequantize;
  for (size_t i = 0; i < (has_weights(op.type) ? 1 : count); ++i) {
    check_activations(op.inputs[i]);
    NNCORE_REQUIRE(converts || op.inputs[i].type == op.output.type, "an input is ",
                   op.inputs[i].type, " but the output is ", op.output.type);
  }
  check_activations(op.output);
}

void check_weights(const Operation& op, int channels, int channel_axis) {
  const Tensor& weights = op.weights();
  const bool quantized = is_quantized(op.input().type);
  NNCORE_REQUIRE(weights.type == op.input().type, "the weights are ", weights.type,
                 " but the input is ", op.input().type);
  if (const Tensor* bias = op.bias()) {
    const TensorInfo expected{quantized ? DataType::Int32 : DataType::Float32, {channels}};
    NNCORE_REQUIRE(bias->type == expected.type && bias->elements() == expected.elements(),
                   "the bias is ", *bias, " but should be ", expected);
  }
  if (!quantized) return;
  check_zero_point(weights);
  const Quantization& quantization = weights.quantization;
  const int scales = quantization.scales.size();
  NNCORE_REQUIRE(scales == 1 || (scales == channels && quantization.axis == channel_axis),
                 "the weights need one scale, or one for each output channel");
  if (scales == 1 && op.bias() && !op.bias()->quantization.scales.empty()) {
    // Converters round this scale, so allow a small part of an output step.
    const double expected = double{op.input().quantization.scale()} * quantization.scale();
    const double actual = op.bias()->quantization.scale();
    NNCORE_REQUIRE(std::abs(actual - expected) <= 0.02 * op.output.quantization.scale(),
                   "the bias has scale ", actual, " but should have ", expected);
  }
}

Shape output_of(const Geometry& g) {
  if (g.layout == Layout::NCHW)
    return {g.batch, g.output_channels, g.rows.output, g.columns.output};
  return {g.batch, g.rows.output, g.columns.output, g.output_channels};
}

Shape configure_convolution(const Operation& op, const Tensor& input, const Parameters& p) {
  const Tensor& weights = op.weights();
  NNCORE_LOG(name_of(op.type), input, weights, name_of(p.layout), name_of(p.padding),
             {p.rows.stride, p.columns.stride}, {p.rows.dilation, p.columns.dilation},
             name_of(p.activation));
  check_rank(input, 4);
  check_rank(weights, 4);
  const Geometry g = geometry_of(op);
  NNCORE_REQUIRE(!g.is_depthwise ? weights.shape[3] == g.input_channels
                 : p.weight_layout == WeightLayout::MIHW
                     ? weights.shape[1] == g.input_channels
                     : weights.shape[0] == 1 && g.output_channels % g.input_channels == 0,
                 "weights ", weights, " do not fit an input of ", g.input_channels, " channels");
  check_weights(op, g.output_channels, g.is_depthwise ? 3 : 0);
  return output_of(g);
}

Shape configure_fully_connected(const Operation& op, const Tensor& input, const Parameters& p) {
  const Tensor& weights = op.weights();
  NNCORE_LOG(input, weights, p.keep_dims, name_of(p.activation));
  check_rank(weights, 2);
  const int units = weights.shape[0], depth = weights.shape[1];
  NNCORE_REQUIRE(input.shape.size() >= 2, input, " should have rank 2 or more");
  NNCORE_REQUIRE(p.keep_dims ? input.shape.back() == depth : input.elements() % depth == 0, input,
                 " does not divide into rows of ", depth);
  check_weights(op, units, 0);
  Shape shape = p.keep_dims ? input.shape : Shape{geometry_of(op).rows.output, 0};
  shape.back() = units;
  return shape;
}

Shape configure_pool(const Operation& op, const Tensor& input, const Parameters& p) {
  NNCORE_LOG(name_of(op.type), input, name_of(p.padding), {p.rows.size, p.columns.size},
             {p.rows.stride, p.columns.stride}, name_of(p.activation));
  check_rank(input, 4);
  return output_of(geometry_of(op));
}

Shape configure_binary(const Operation& op, const Tensor& left, const Parameters& p) {
  const Tensor& right = op.inputs[1];
  NNCORE_LOG(name_of(op.type), left, right, name_of(p.activation));
  Index a = extents_of(left.shape);
  const Index b = extents_of(right.shape);
  for (int axis = 0; axis < kMaxRank; ++axis) {
    NNCORE_REQUIRE(a[axis] == b[axis] || a[axis] == 1 || b[axis] == 1, "shapes ", left.shape,
                   " and ", right.shape, " do not broadcast");
    a[axis] = std::max(a[axis], b[axis]);
  }
  return Shape(a.end() - std::max(left.shape.size(), right.shape.size()), a.end());
}

Shape configure_mean(const Tensor& input, const Parameters& p) {
  NNCORE_LOG(input, p.axes, p.keep_dims);
  const int rank = input.shape.size();
  Shape shape = input.shape;
  for (const int axis : p.axes) {
    check_axis(input, axis);
    shape[(axis + rank) % rank] = p.keep_dims ? 1 : 0;
  }
  shape.erase(std::remove(shape.begin(), shape.end(), 0), shape.end());
  return shape;
}

Shape configure_reshape(const Tensor& input, const Parameters& p) {
  NNCORE_LOG(input, p.size);
  TensorInfo output{input.type, p.size};
  const auto free = std::find(output.shape.begin(), output.shape.end(), -1);
  if (free != output.shape.end()) {
    *free = 1;
    *free = std::max<size_t>(input.elements() / output.elements(), 1);
  }
  NNCORE_REQUIRE(output.elements() == input.elements(), "cannot reshape ", input, " to ", p.size);
  return output.shape;
}

int add_extents(int64_t a, int64_t b) {
  NNCORE_REQUIRE(a + b <= int64_t{kMaxTensorBytes}, "an extent of ", a + b, " is over the limit");
  return a + b;
}

Shape configure_concatenation(const Operation& op, const Tensor& first, const Parameters& p) {
  NNCORE_LOG(first, op.inputs.size(), p.axis);
  check_axis(first, p.axis);
  const int axis = p.axis < 0 ? p.axis + static_cast<int>(first.shape.size()) : p.axis;
  Shape shape = first.shape;
  int total = 0;
  for (const Tensor& input : op.inputs) {
    check_rank(input, shape.size());
    shape[axis] = input.shape[axis];
    NNCORE_REQUIRE(input.shape == shape, "cannot join ", first, " and ", input, " on axis ", axis);
    total = add_extents(total, input.shape[axis]);
  }
  shape[axis] = total;
  return shape;
}

Shape configure_pad(const Tensor& input, const Parameters& p) {
  NNCORE_LOG(input, p.paddings);
  Shape shape = input.shape;
  NNCORE_REQUIRE(p.paddings.size() == 2 * shape.size(), input, " needs two paddings per axis");
  for (size_t i = 0; i < p.paddings.size(); ++i) {
    NNCORE_REQUIRE(p.paddings[i] >= 0, "paddings ", p.paddings, " must not be negative");
    shape[i / 2] = add_extents(shape[i / 2], p.paddings[i]);
  }
  return shape;
}

Shape configure_resize(const Tensor& input, const Parameters& p) {
  NNCORE_LOG(input, p.size, p.align_corners, p.half_pixel_centers);
  check_rank(input, 4);
  NNCORE_REQUIRE(p.size.size() == 2, "size ", p.size, " should be a height and a width");
  NNCORE_REQUIRE(!p.align_corners || !p.half_pixel_centers,
                 "align_corners and half_pixel_centers exclude each other");
  return {input.shape[0], p.size[0], p.size[1], input.shape[3]};
}

Shape configure_softmax(const Tensor& input, const Parameters& p) {
  NNCORE_LOG(input, p.beta);
  check_axis(input, -1);
  NNCORE_REQUIRE(std::isfinite(p.beta) && p.beta >= 0, "beta cannot be ", p.beta);
  return input.shape;
}

Shape configure_unary(const Operation& op, const Tensor& input) {
  NNCORE_LOG(name_of(op.type), input, op.output.type, op.output.quantization.scale(),
             op.output.quantization.zero_point);
  return input.shape;
}

Shape output_shape(const Operation& op) {
  const Tensor& input = op.input();
  const Parameters& p = op.parameters;
  switch (op.type) {
    case OpType::Conv:
    case OpType::DepthwiseConv:
      return configure_convolution(op, input, p);
    case OpType::FullyConnected:
      return configure_fully_connected(op, input, p);
    case OpType::AveragePool:
    case OpType::MaxPool:
      return configure_pool(op, input, p);
    case OpType::Add:
    case OpType::Mul:
      return configure_binary(op, input, p);
    case OpType::Mean:
      return configure_mean(input, p);
    case OpType::Reshape:
      return configure_reshape(input, p);
    case OpType::Concatenation:
      return configure_concatenation(op, input, p);
    case OpType::Pad:
      return configure_pad(input, p);
    case OpType::ResizeBilinear:
      return configure_resize(input, p);
    case OpType::Softmax:
      return configure_softmax(input, p);
    default:
      return configure_unary(op, input);
  }
}

}  // namespace

Shape configure(const Operation& operation) {
  check_operands(operation);
  const TensorInfo output{operation.output.type, output_shape(operation)};
  output.elements();  // Throws past the limits.
  return output.shape;
}

}  // namespace nncore
