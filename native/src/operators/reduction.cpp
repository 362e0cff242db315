// Operators that look along whole axes.
#include "graph/geometry.h"
#include "kernels/plans/plans.h"
#include "operators/checks.h"
#include "operators/kinds.h"

namespace nncore {
namespace {

Shape reduced_shape(const Operation& op) {
  const Parameters& p = op.parameters;
  NNCORE_LOG(op.input(), p.axes, p.keep_dims);
  Shape shape = op.input().shape;
  for (const int axis : p.axes) shape[checked_axis(shape.size(), axis)] = p.keep_dims ? 1 : 0;
  shape.erase(std::remove(shape.begin(), shape.end(), 0), shape.end());
  return shape;
}

Shape configure_reduction(const Operation& op) {
  check_operands(op, 1);
  return reduced_shape(op);
}

Combine combine_of(const Operation& op) {
  return op.kind == &kMean ? Combine::Average : op.kind == &kSum ? Combine::Sum : Combine::Maximum;
}

void reduce(const Operation& op) {
  const Index input = extents_of(op.input().shape), reduced = reduced_extents(op);
  Index kept;
  for (int axis = 0; axis < kMaxRank; ++axis) kept[axis] = input[axis] / reduced[axis];
  size_t output = 0;
  for_each_index(kept, [&](const Index& outer) {
    double sum = 0, count = 0, largest = -HUGE_VAL;
    for_each_index(reduced, [&](const Index& inner) {
      const double value = real_at(op.input(), offset_of(outer, input) + offset_of(inner, input));
      sum += value;
      count += 1;
      largest = std::max(largest, value);
    });
    set_result(op, output++, op.kind == &kMean ? sum / count : op.kind == &kSum ? sum : largest);
  });
}

std::optional<Workload> plan_any_reduction(const Operation& op, const Machine& machine) {
  return plan_reduction(op, machine, combine_of(op));
}

Details describe_reduction(const Parameters& p) {
  return {{"Axes", join({p.axes})}, {"Keep Dims", join({p.keep_dims})}};
}

Parameters along(std::vector<int> axes, bool keep_dims) {
  Parameters p;
  p.axes = std::move(axes);
  p.keep_dims = keep_dims;
  return p;
}

template <const Kind& kind>
Results read_reduction(const Call& call) {
  const Parameters p = along(call.integers(1), call.options(27).flag(0));
  return {call.graph.add(kind, {call.input()}, call.output(), p)};
}

Shape configure_arg_max(const Operation& op) {
  const DataType type = op.input().type;
  NNCORE_REQUIRE(type == DataType::Float32 || is_quantized(type) || is_index(type),
                 "the input cannot be ", type);
  NNCORE_REQUIRE(is_index(op.output.type), "the output cannot be ", op.output.type);
  return reduced_shape(op);
}

/// The first of equals wins.
void arg_max(const Operation& op) {
  const Shape& shape = op.input().shape;
  const size_t axis = checked_axis(shape.size(), op.parameters.axes[0]), extent = shape[axis];
  size_t inner = 1;
  for (size_t later = axis + 1; later < shape.size(); ++later) inner *= shape[later];
  with_type_or_index(op.input().type, [&](auto largest) {
    for (size_t output = 0, count = op.output.elements(); output < count; ++output) {
      const auto* values =
          op.input().data<decltype(largest)>() + output / inner * extent * inner + output % inner;
      size_t best = 0;
      largest = values[0];
      for (size_t i = 1; i < extent; ++i) {
        if (values[i * inner] > largest) largest = values[(best = i) * inner];
      }
      set_real(op.output, output, best);
    }
  });
}

Results read_arg_max(const Call& call) {
  constexpr int kStoredInt64 = 4;  // The options give the type, whatever the tensor says.
  const bool is_wide = call.options(40).get<int8_t>(0) == kStoredInt64;
  const TensorInfo output{is_wide ? DataType::Int64 : DataType::Int32, {}, {}, call.output().name};
  return {call.graph.add(kArgMax, {call.input()}, output, along({call.integer(1)}, false))};
}

Shape configure_softmax(const Operation& op) {
  check_operands(op, 1);
  const float beta = op.parameters.beta;
  NNCORE_LOG(op.input(), beta);
  checked_axis(op.input().shape.size(), -1);
  NNCORE_REQUIRE(std::isfinite(beta) && beta >= 0, "beta cannot be ", beta);
  return op.input().shape;
}

void softmax(const Operation& op) {
  const Tensor& input = op.input();
  const size_t depth = input.shape.back(), count = input.elements();
  for (size_t row = 0; row < count; row += depth) {
    double largest = -HUGE_VAL, sum = 0;
    const auto weight = [&](size_t i) {
      return std::exp((real_at(input, i) - largest) * op.parameters.beta);
    };
    for (size_t i = row; i < row + depth; ++i) largest = std::max(largest, real_at(input, i));
    for (size_t i = row; i < row + depth; ++i) sum += weight(i);
    for (size_t i = row; i < row + depth; ++i) set_result(op, i, weight(i) / sum);
  }
}

Details describe_softmax(const Parameters& p) { return {{"Beta", join({p.beta})}}; }

Results read_softmax(const Call& call) {
  // With any other, LiteRT's kernels disagree with each other.
  const auto [scale, zero_point] = encoding_of(call.output());
  NNCORE_REQUIRE(call.output().type != DataType::UInt8 ||
                     (std::abs(scale * 256 - 1) < 0.005 && zero_point == 0),
                 "a uint8 output must have scale 1/256 and zero point 0");
  Parameters p;
  p.beta = call.options(9).get<float>(0);
  return {call.graph.add(kSoftmax, {call.input()}, call.output(), p)};
}

Results read_l2_normalization(const Call& call) {
  constexpr float kLeastLength = 1e-6f;
  NNCORE_REQUIRE(!call.options(12).flag(0), "a fused activation is not supported");
  GraphBuilder& graph = call.graph;
  const Value x = converted(graph, call.input());
  const Value squares = graph.add(kSum, {apply(graph, "MUL", {x, x})}, {}, along({-1}, true));
  const Value length =
      apply(graph, "MAXIMUM", {apply(graph, "SQRT", {squares}), scalar(graph, x, kLeastLength)});
  return {converted(graph, apply(graph, "DIV", {x, length}), call.output())};
}

}  // namespace

const Kind kMean = {configure_reduction, reduce, plan_any_reduction, describe_reduction};
const Kind kSum = {configure_reduction, reduce, plan_any_reduction, describe_reduction};
const Kind kReduceMax = {configure_reduction, reduce, plan_any_reduction, describe_reduction};
const Kind kArgMax = {configure_arg_max, arg_max, plan_arg_max, describe_reduction};
const Kind kSoftmax = {configure_softmax, softmax, plan_softmax, describe_softmax};

Operators reduction_operators() {
  return {{"MEAN", read_reduction<kMean>},
          {"SUM", read_reduction<kSum>},
          {"REDUCE_MAX", read_reduction<kReduceMax>},
          {"ARG_MAX", read_arg_max},
          {"SOFTMAX", read_softmax},
          {"L2_NORMALIZATION", read_l2_normalization}};
}

}  // namespace nncore
