// Functions of each value. A new one needs only a row in all_functions(): on bytes it then runs
// from a table, and on floats at the speed of its loop, if it has one.
#include <algorithm>

#include "kernels/plans/plans.h"
#include "operators/checks.h"
#include "operators/kinds.h"

namespace nncore {
namespace {

using Loop = TypedLoops;

/// Bytes without a scale are plain integers.
bool holds_integers(const TensorInfo& tensor) {
  return is_index(tensor.type) || (is_quantized(tensor.type) && tensor.quantization.scales.empty());
}

Shape configure_elementwise(const Operation& op) {
  const Function& function = *op.own<const Function*>();
  NNCORE_REQUIRE(op.inputs.size() == function.arity, "cannot take ", op.inputs.size(), " inputs");
  const Tensor &left = op.input(), &right = op.inputs.back();
  NNCORE_LOG(function.name, left, right, op.output.type, op.output.quantization.scale(),
             op.output.quantization.zero_point, name_of(op.parameters.activation));
  const bool converts = function.loop == &Loop::to_floats;
  for (const Tensor* tensor : {&left, &right, &op.output}) {
    if (!function.takes_integers || !holds_integers(*tensor)) check_activations(*tensor);
    NNCORE_REQUIRE(converts || tensor->type == op.output.type, "an input is ", tensor->type,
                   " but the output is ", op.output.type);
  }
  Index a = extents_of(left.shape);
  const Index b = extents_of(right.shape);
  for (int axis = 0; axis < kMaxRank; ++axis) {
    NNCORE_REQUIRE(a[axis] == b[axis] || a[axis] == 1 || b[axis] == 1, "shapes ", left.shape,
                   " and ", right.shape, " do not broadcast");
    a[axis] = std::max(a[axis], b[axis]);
  }
  return Shape(a.end() - std::max(left.shape.size(), right.shape.size()), a.end());
}

/// As a cast in C has it: without its fraction, and without the bits that do not fit.
double as_integer(double real, DataType type) {
  const int64_t whole = Encoding().encode<int64_t>(std::trunc(real));
  with_type_or_index(type, [&](auto stored) { real = static_cast<decltype(stored)>(whole); });
  return real;
}

void map_values(const Operation& op) {
  const auto function = op.own<const Function*>()->reference;
  const Tensor &a = op.input(), &b = op.inputs.back();
  const Index left = extents_of(a.shape), right = extents_of(b.shape);
  const bool truncates = holds_integers(op.output);
  size_t output = 0;
  for_each_index(extents_of(op.output.shape), [&](const Index& at) {
    const double real = function(real_at(a, offset_of(at, left)), real_at(b, offset_of(at, right)));
    set_result(op, output++, truncates ? as_integer(real, op.output.type) : real);
  });
}

std::optional<Workload> plan_elementwise(const Operation& op, const Machine& machine) {
  const Function& function = *op.own<const Function*>();
  const DataType from = op.input().type, to = op.output.type;
  if (is_index(from) || is_index(to)) return std::nullopt;
  if (function.arity == 1 && is_quantized(from) && is_quantized(to)) return plan_table(op, machine);
  if (!function.loop || holds_integers(op.output)) return std::nullopt;
  const bool quantizes = function.loop == &Loop::to_floats && is_quantized(to);
  const auto loop = machine.loops_for(op.input()).*(quantizes ? &Loop::to_bytes : function.loop);
  return plan_mapping(op, machine, function.name, loop);
}

/// Only bytes have a use for a scale.
template <typename Info>
Info without_idle_scale(Info tensor) {
  if (!is_quantized(tensor.type)) tensor.quantization = {};
  return tensor;
}

Results apply_to_inputs(const Call& call, std::string_view function, Activation activation = {}) {
  std::vector<Value> inputs = call.all_inputs();
  for (Value& input : inputs) input = without_idle_scale(std::move(input));
  return {apply(call.graph, function, inputs, without_idle_scale(call.output()), activation)};
}

/// Its options, a table of type `options`, start with an activation.
Operator arithmetic(std::string_view name, int options) {
  return {name, [=](const Call& call) {
            return apply_to_inputs(call, name, read_activation(call.options(options), 0));
          }};
}

Operator clamp(Activation activation) {
  return {name_of(activation),
          [=](const Call& call) { return apply_to_inputs(call, "CONVERT", activation); }};
}

/// LiteRT compares the stored values, whatever their scales.
Operator extremum(std::string_view name) {
  return {name, [=](const Call& call) -> Results {
            return {apply(call.graph, name, {call.input_as_stored(0), call.input_as_stored(1)},
                          call.output())};
          }};
}

Results read_conversion(const Call& call) {
  return {converted(call.graph, call.input(), call.output())};
}

Results read_cast(const Call& call) {
  Value input = call.input();
  input.quantization = {};
  Value result = converted(call.graph, input, {call.output().type, {}, {}, call.output().name});
  result.quantization = call.output().quantization;
  return {result};
}

Results read_leaky_relu(const Call& call) {
  const float alpha = call.options(75).get<float>(0);
  // One step of this scale is the slope exactly.
  const Quantization step{{alpha ? std::abs(alpha) : 1}, 1};
  const DataType type = call.input().type;
  const Value slope =
      scalar(call.graph, {type, {}, is_quantized(type) ? step : Quantization()}, alpha);
  return {apply(call.graph, "PRELU", {call.input(), slope}, call.output())};
}

/// LiteRT negates the stored values, whatever their zero point.
Results read_negation(const Call& call) {
  NNCORE_REQUIRE(!is_quantized(call.input().type) || (encoded_alike(call.input(), call.output()) &&
                                                      call.input().quantization.zero_point == 0),
                 "its input and output must have one scale, and zero point 0");
  return apply_to_inputs(call, "NEG");
}

Results read_square(const Call& call) {
  return {apply(call.graph, "MUL", {call.input(), call.input()}, call.output())};
}

}  // namespace

const std::vector<Function>& all_functions() {
  using R = double;
  static const std::vector<Function> functions = {
      {"CONVERT", 1, [](R x, R) { return x; }, &Loop::to_floats, true},
      {"ADD", 2, [](R a, R b) { return a + b; }, &Loop::add, true},
      {"SUB", 2, [](R a, R b) { return a - b; }, &Loop::subtract, true},
      {"MUL", 2, [](R a, R b) { return a * b; }, &Loop::multiply, true},
      {"DIV", 2, [](R a, R b) { return a / b; }, &Loop::divide, true},
      {"MAXIMUM", 2, [](R a, R b) { return std::max(a, b); }, &Loop::greater, true},
      {"MINIMUM", 2, [](R a, R b) { return std::min(a, b); }, &Loop::lesser, true},
      {"SQUARED_DIFFERENCE", 2, [](R a, R b) { return (a - b) * (a - b); }, &Loop::squared_gap},
      {"PRELU", 2, [](R x, R slope) { return x < 0 ? x * slope : x; }, &Loop::prelu},
      {"FLOOR_DIV", 2, [](R a, R b) { return std::floor(a / b); }, nullptr, true},
      {"FLOOR_MOD", 2, [](R a, R b) { return a - std::floor(a / b) * b; }, nullptr, true},
      {"LOGISTIC", 1, [](R x, R) { return 1 / (1 + std::exp(-x)); }, &Loop::logistic},
      {"TANH", 1, [](R x, R) { return std::tanh(x); }, &Loop::tanh},
      {"HARD_SWISH", 1, [](R x, R) { return x * std::clamp(x + 3, 0., 6.) / 6; },
       &Loop::hard_swish},
      {"SQRT", 1, [](R x, R) { return std::sqrt(x); }, &Loop::sqrt},
      {"RSQRT", 1, [](R x, R) { return 1 / std::sqrt(x); }, &Loop::rsqrt},
      {"ABS", 1, [](R x, R) { return std::abs(x); }},
      {"NEG", 1, [](R x, R) { return -x; }},
      {"EXP", 1, [](R x, R) { return std::exp(x); }},
      {"LOG", 1, [](R x, R) { return std::log(x); }},
  };
  return functions;
}

const Function* function_named(std::string_view name) {
  for (const Function& function : all_functions()) {
    if (function.name == name) return &function;
  }
  return nullptr;
}

Value apply(GraphBuilder& graph, std::string_view function, const std::vector<Value>& inputs,
            TensorInfo output, Activation activation) {
  Parameters p{activation};
  p.own = function_named(function);
  return graph.add(kElementwise, inputs, std::move(output), std::move(p));
}

Value converted(GraphBuilder& graph, const Value& input, const TensorInfo& output) {
  if (encoded_alike(input, output)) return reshaped(graph, input, input.shape);
  if (!input.is_constant() || output.type != DataType::Float32) {
    return apply(graph, "CONVERT", {input}, output);
  }
  // A constant may be float16, or have a scale for each channel.
  graph.charge(uint64_t{input.elements()} * sizeof(float));
  return to_float(input);
}

Value scalar(GraphBuilder& graph, const TensorInfo& like, double real) {
  const Value value = graph.constant({like.type, {}, like.quantization});
  if (real != 0 || is_quantized(like.type)) {
    strided_copy(StridedView(&real, DataType::Float64, {}), StridedView(value));
  }
  return value;
}

const Kind kElementwise = {configure_elementwise, map_values, plan_elementwise};

Operators elementwise_operators() {
  Operators operators = {arithmetic("ADD", 11),         arithmetic("MUL", 21),
                         arithmetic("SUB", 28),         arithmetic("DIV", 29),
                         extremum("MAXIMUM"),           extremum("MINIMUM"),
                         clamp(Activation::Relu),       clamp(Activation::Relu6),
                         clamp(Activation::Relu0To1),   clamp(Activation::ReluN1To1),
                         {"QUANTIZE", read_conversion}, {"DEQUANTIZE", read_conversion},
                         {"CAST", read_cast},           {"LEAKY_RELU", read_leaky_relu},
                         {"NEG", read_negation},        {"SQUARE", read_square}};
  // The other functions are operators without options.
  for (const Function& function : all_functions()) {
    const std::string_view name = function.name;
    const auto is_it = [&](const Operator& listed) { return listed.name == name; };
    if (name == "CONVERT" || std::any_of(operators.begin(), operators.end(), is_it)) continue;
    operators.push_back({name, [name](const Call& call) { return apply_to_inputs(call, name); }});
  }
  return operators;
}

}  // namespace nncore
