// The operators with weights: convolutions and fully connected.
#include "graph/geometry.h"
#include "kernels/plans/plans.h"
#include "operators/checks.h"
#include "operators/kinds.h"

namespace nncore {
namespace {

bool is_hybrid(const Operation& op) {
  return op.input().type == DataType::Float32 && op.weights().type == DataType::Int8;
}

void check_weights(const Operation& op, int channels, int channel_axis) {
  const Tensor& weights = op.weights();
  const bool quantized = is_quantized(op.input().type);
  NNCORE_REQUIRE(weights.type == op.input().type || is_hybrid(op), "the weights are ", weights.type,
                 " but the input is ", op.input().type);
  if (const Tensor* bias = op.bias()) {
    const TensorInfo expected{quantized ? DataType::Int32 : DataType::Float32, {channels}};
    NNCORE_REQUIRE(bias->type == expected.type && bias->elements() == expected.elements(),
                   "the bias is ", *bias, " but should be ", expected);
  }
  if (!is_quantized(weights.type)) return;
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

Shape configure_convolution(const Operation& op) {
  check_operands(op, 2);
  const Tensor &input = op.input(), &weights = op.weights();
  const Parameters& p = op.parameters;
  NNCORE_LOG(input, weights, name_of(p.layout), name_of(p.padding),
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
  return g.output_shape();
}

Shape configure_fully_connected(const Operation& op) {
  check_operands(op, 2);
  const Tensor &input = op.input(), &weights = op.weights();
  const Parameters& p = op.parameters;
  NNCORE_LOG(input, weights, p.keep_dims, name_of(p.activation));
  check_rank(weights, 2);
  const int units = weights.shape[0], depth = weights.shape[1];
  NNCORE_REQUIRE(p.keep_dims ? !input.shape.empty() && input.shape.back() == depth
                             : input.elements() % depth == 0,
                 input, " does not divide into rows of ", depth);
  check_weights(op, units, 0);
  Shape shape = p.keep_dims ? input.shape : Shape{geometry_of(op).rows.output, 0};
  shape.back() = units;
  return shape;
}

template <typename T, typename Weight>
void convolve_as(const Operation& op) {
  using Bias = std::conditional_t<std::is_floating_point_v<T>, float, int32_t>;
  const Geometry g = geometry_of(op);
  const Tensor &input = op.input(), &weights = op.weights();
  const double input_zero = input.quantization.zero_point;
  const double weight_zero = weights.quantization.zero_point;
  const auto product = [&](int i, int w) {
    return (input.data<T>()[i] - input_zero) * (weights.data<Weight>()[w] - weight_zero);
  };
  g.for_each_output([&](int n, int output_y, int output_x, int channel) {
    double sum = 0;  // It holds any sum of integers here exactly.
    g.for_each_tap(output_y, output_x, [&](int tap, int y, int x) {
      if (g.is_depthwise) {
        sum += product(g.input_offset(n, y, x, channel / g.multiplier()),
                       g.depthwise_weight_offset(tap, channel));
      } else {
        const int pixel = g.input_offset(n, y, x, 0);
        const int filter = (channel * g.taps() + tap) * g.input_channels;
        for (int i = 0; i < g.input_channels; ++i) sum += product(pixel + i, filter + i);
      }
    });
    const double unit = double{input.quantization.scale()} * weights.quantization.scale(channel);
    const double bias = op.bias() ? op.bias()->data<Bias>()[channel] : 0;
    set_result(op, g.output_offset(n, output_y, output_x, channel),
               std::is_floating_point_v<T> ? sum * unit + bias : (sum + bias) * unit);
  });
}

void convolve(const Operation& op) {
  if (is_hybrid(op)) return convolve_as<float, int8_t>(op);
  with_type(op.input().type, [&](auto v) { convolve_as<decltype(v), decltype(v)>(op); });
}

std::optional<Workload> plan_weighted(const Operation& op, const Machine& machine) {
  if (is_hybrid(op)) return plan_hybrid(op, machine);
  if (auto workload = plan_strips(op, machine)) return workload;
  if (auto workload = plan_float_strips(op, machine)) return workload;
  return plan_convolution(op, machine);
}

Details describe_convolution(const Parameters& p) {
  Details details = describe_window(p);
  details["Dilation"] = join({Shape{p.rows.dilation, p.columns.dilation}});
  return details;
}

Details describe_fully_connected(const Parameters& p) {
  return {{"Keep Dims", join({p.keep_dims})}};
}

/// The input, the weights, and the bias if there is one.
std::vector<Value> weighted_operands(const Call& call, int input = 0, int bias = 2) {
  std::vector<Value> operands = {call.input(input), call.input(1)};
  if (call.has_input(bias)) operands.push_back(call.input(bias));
  for (size_t i = 1; i < operands.size(); ++i) {
    NNCORE_REQUIRE(operands[i].is_constant(), "weights and bias must be constant");
    if (operands[0].type == DataType::Float32) operands[i] = float_weights(call.graph, operands[i]);
  }
  return operands;
}

/// Unlike its fully connected kernel, LiteRT's convolutions would ignore this zero point.
void check_symmetric(const Value& weights) {
  NNCORE_REQUIRE(weights.type != DataType::Int8 || weights.quantization.zero_point == 0,
                 "int8 weights must have zero point 0");
}

/// The weights or bias of `count` output channels.
Value channels_of(const Value& whole, int first, int count) {
  Value part = whole.slice(first, count);
  std::vector<float>& scales = part.quantization.scales;
  if (scales.size() > 1) {
    NNCORE_REQUIRE(part.quantization.axis == 0, "the scales should be those of output channels");
    scales = {scales.begin() + first, scales.begin() + first + count};
  }
  return part;
}

/// Each group of output channels has a convolution of its own, on its share of the input's.
Value convolve_in_groups(const Call& call, const std::vector<Value>& operands,
                         const Parameters& p) {
  const Value &input = operands[0], &weights = operands[1];
  const int depth = weights.shape[3], groups = input.shape[3] / depth;
  NNCORE_REQUIRE(weights.shape[0] % groups == 0, weights, " does not divide into ", groups,
                 " groups");
  const int channels = weights.shape[0] / groups;
  std::vector<Value> results;
  for (int group = 0; group < groups; ++group) {
    std::vector<Value> parts = {sliced(call.graph, input, 3, group * depth, depth)};
    for (size_t i = 1; i < operands.size(); ++i) {
      parts.push_back(channels_of(operands[i], group * channels, channels));
    }
    results.push_back(call.graph.add(kConv, parts, call.output(), p));
  }
  return concatenated(call.graph, results, 3, call.output());
}

/// The activation is at `field`, and the dilations follow it.
Parameters read_filter_window(const OptionTable& options, int field) {
  Parameters p = read_window(options);
  p.activation = read_activation(options, field);
  p.columns.dilation = options.get<int>(field + 1, 1);
  p.rows.dilation = options.get<int>(field + 2, 1);
  return p;
}

Results read_conv(const Call& call) {
  const Parameters p = read_filter_window(call.options(1), 3);
  const std::vector<Value> operands = weighted_operands(call);
  check_symmetric(operands[1]);
  check_rank(operands[0], 4);
  check_rank(operands[1], 4);
  const int channels = operands[0].shape[3], depth = operands[1].shape[3];
  if (channels > depth && channels % depth == 0) return {convolve_in_groups(call, operands, p)};
  return {call.graph.add(kConv, operands, call.output(), p)};
}

Results read_depthwise_conv(const Call& call) {
  const std::vector<Value> operands = weighted_operands(call);
  check_symmetric(operands[1]);
  const Parameters p = read_filter_window(call.options(2), 4);
  return {call.graph.add(kDepthwiseConv, operands, call.output(), p)};
}

Results read_fully_connected(const Call& call) {
  enum { kActivation, kWeightsFormat, kKeepDims };
  const OptionTable options = call.options(8);
  NNCORE_REQUIRE(!options.flag(kWeightsFormat), "shuffled weights are not supported");
  Parameters p{read_activation(options, kActivation)};
  p.keep_dims = options.flag(kKeepDims);
  return {call.graph.add(kFullyConnected, weighted_operands(call), call.output(), p)};
}

/// The filters of a transposed convolution, as those of a plain one that has channels for each
/// position within a stride.
Value filters_by_phase(GraphBuilder& graph, const Value& weights, const Shape& strides) {
  const int channels = weights.shape[0], phases = checked_extent(int64_t{strides[0]} * strides[1]);
  const int rows = divide_up(weights.shape[1], strides[0]);
  const int columns = divide_up(weights.shape[2], strides[1]), depth = weights.shape[3];
  Value filters =
      graph.constant({weights.type,
                      {checked_extent(int64_t{phases} * channels), rows, columns, depth},
                      weights.quantization});
  std::memset(filters.data(), weights.quantization.zero_point, filters.bytes());
  const size_t bytes = depth * size_of(weights.type);
  const char* from = weights.data<char>();
  for_each_index({1, 1, channels, weights.shape[1], weights.shape[2]}, [&](const Index& at) {
    const int y = at[3], x = at[4];
    const size_t tap = offset_of({y % strides[0], x % strides[1], at[2], rows - 1 - y / strides[0],
                                  columns - 1 - x / strides[1]},
                                 {strides[0], strides[1], channels, rows, columns});
    std::memcpy(filters.data<char>() + tap * bytes, std::exchange(from, from + bytes), bytes);
  });
  const std::vector<float>& scales = weights.quantization.scales;
  for (int phase = 1; phase < phases && scales.size() > 1; ++phase) {
    filters.quantization.scales.insert(filters.quantization.scales.end(), scales.begin(),
                                       scales.end());
  }
  return filters;
}

/// A plain convolution makes each stride's pixels as channels, which are then spread and cropped.
/// Without a `size`, the output is as large as the padding allows.
Value convolve_transposed(const Call& call, std::vector<Value> operands, const Parameters& p,
                          Shape size) {
  GraphBuilder& graph = call.graph;
  check_rank(operands[0], 4);
  check_rank(operands[1], 4);
  check_symmetric(operands[1]);
  const Shape input = operands[0].shape, window = operands[1].shape;
  const Shape strides = {checked_extent(p.rows.stride), checked_extent(p.columns.stride)};
  operands[1] = filters_by_phase(graph, operands[1], strides);
  if (operands.size() > 2) {
    Region repeated({strides[0] * strides[1], static_cast<int>(operands[2].elements())});
    repeated.strides[0] = 0;
    operands[2] = selected(graph, operands[2], repeated, repeated.extents);
  }
  std::vector<int> paddings(8), skipped;
  for (const int axis : {1, 2}) {
    const int64_t stride = strides[axis - 1], taps = operands[1].shape[axis];
    const bool same = p.padding == Padding::Same;
    if (size.size() < 2) {
      size.push_back(checked_extent(input[axis] * stride + (same ? 0 : window[axis] - stride)));
    }
    const int64_t extent = checked_extent(size[axis - 1]);
    const int64_t overhang = round_up(extent, stride) - stride + window[axis] - extent;
    skipped.push_back(same ? std::max<int64_t>(overhang, 0) / 2 : 0);
    paddings[2 * axis] = taps - 1;
    paddings[2 * axis + 1] =
        std::max<int64_t>(divide_up(skipped.back() + extent, stride) - input[axis], 0);
  }
  operands[0] = padded(graph, operands[0], paddings);
  const Value phases = graph.add(kConv, operands, call.output(), {p.activation});
  const Value whole = depth_to_space(graph, phases, strides[0], strides[1]);
  const Region kept =
      Region(whole.shape).narrow(1, skipped[0], size[0]).narrow(2, skipped[1], size[1]);
  return selected(graph, whole, kept, kept.extents);
}

Results read_transpose_conv(const Call& call) {
  Parameters p = read_window(call.options(49));
  p.activation = read_activation(call.options(49), 3);
  const Shape shape = call.integers(0);
  NNCORE_REQUIRE(shape.size() == 4, "the output's shape ", shape, " should have 4 axes");
  return {convolve_transposed(call, weighted_operands(call, 2, 3), p, {shape[1], shape[2]})};
}

/// MediaPipe's. Its options are a C struct.
Results read_transpose_conv_with_bias(const Call& call) {
  enum { kSame = 1, kValid };
  struct {
    int32_t padding, stride_w, stride_h;
  } options{};
  call.custom_options.copy(reinterpret_cast<char*>(&options), sizeof options);
  NNCORE_REQUIRE(options.padding == kSame || options.padding == kValid, "unknown padding");
  const Parameters p{Activation::None,
                     options.padding == kSame ? Padding::Same : Padding::Valid,
                     {1, options.stride_h},
                     {1, options.stride_w}};
  return {convolve_transposed(call, weighted_operands(call), p, {})};
}

}  // namespace

Value float_weights(GraphBuilder& graph, Value weights) {
  if (!is_quantized(weights.type)) {
    const bool compressed =
        weights.type == DataType::Float16 || !weights.quantization.scales.empty();
    return compressed ? converted(graph, weights) : weights;
  }
  // Early converters labelled signed bytes as uint8, and LiteRT reads them as signed.
  NNCORE_REQUIRE(weights.quantization.zero_point == 0,
                 "the 8-bit weights of a float operator must have zero point 0");
  weights.type = DataType::Int8;
  return weights;
}

const Kind kConv = {configure_convolution, convolve, plan_weighted, describe_convolution,
                    Weights::Filters};
const Kind kDepthwiseConv = {configure_convolution, convolve, plan_weighted, describe_convolution,
                             Weights::Depthwise};
const Kind kFullyConnected = {configure_fully_connected, convolve, plan_weighted,
                              describe_fully_connected, Weights::Rows};

Operators convolution_operators() {
  return {{"CONV_2D", read_conv},
          {"DEPTHWISE_CONV_2D", read_depthwise_conv},
          {"FULLY_CONNECTED", read_fully_connected},
          {"TRANSPOSE_CONV", read_transpose_conv},
          {"Convolution2DTransposeBias", read_transpose_conv_with_bias}};
}

}  // namespace nncore
