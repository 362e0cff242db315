// The LSTM that Keras converts to. One product gives the input's share of every gate at every time,
// and the recurrence adds the rest. Both work in floats: an int8 LSTM only rounds what it keeps.
#include <algorithm>

#include "kernels/plans/plans.h"
#include "operators/checks.h"
#include "operators/kinds.h"

namespace nncore {
namespace {

constexpr int kGates = 4;  // Input, forget, cell and output.

/// The inputs are the gates so far, the recurrent weights, and the hidden and cell states.
Shape configure_lstm(const Operation& op) {
  const Tensor &gates = op.input(), &weights = op.inputs[1], &hidden = op.inputs[2];
  const Recurrence& r = op.own<Recurrence>();
  NNCORE_LOG(gates, weights, r.time_major, r.cell.high);
  check_rank(gates, 3);
  const int units = gates.shape[2] / kGates;
  NNCORE_REQUIRE(weights.shape == Shape({gates.shape[2], units}), "the recurrent weights ", weights,
                 " do not fit ", units, " units");
  configure({&kFullyConnected, {hidden, weights}, {}});
  return {gates.shape[0], gates.shape[1], units};
}

double kept_as(const Recurrence::Grid& grid, double real) {
  if (grid.step > 0) real = std::nearbyint(real / grid.step) * grid.step;
  return std::clamp<double>(real, grid.low, grid.high);
}

void recur(const Operation& op) {
  const Recurrence& r = op.own<Recurrence>();
  const Tensor& weights = op.inputs[1];
  const int units = op.output.shape[2], batch = op.inputs[2].shape[0];
  const int times = op.output.shape[r.time_major ? 0 : 1];
  const auto sigmoid = [](double x) { return 1 / (1 + std::exp(-x)); };
  for (int n = 0; n < batch; ++n) {
    float *hidden = op.inputs[2].data<float>() + n * units,
          *cell = op.inputs[3].data<float>() + n * units;
    for (int time = 0; time < times; ++time) {
      const int row = r.time_major ? time * batch + n : n * times + time;
      float* output = op.output.data<float>() + row * units;
      for (int unit = 0; unit < units; ++unit) {
        const auto gate = [&](int which) {
          const int channel = which * units + unit;
          double sum = 0;
          with_type(weights.type, [&](auto stored) {
            const auto* from = weights.data<decltype(stored)>() + channel * units;
            for (int i = 0; i < units; ++i) sum += double{hidden[i]} * from[i];
          });
          const double given = op.input().data<float>()[row * kGates * units + channel];
          return kept_as(r.gate,
                         kept_as(r.gate, given) + sum * weights.quantization.scale(channel));
        };
        cell[unit] =
            kept_as(r.cell, sigmoid(gate(1)) * cell[unit] + sigmoid(gate(0)) * std::tanh(gate(2)));
        output[unit] = kept_as(r.hidden, sigmoid(gate(3)) * std::tanh(cell[unit]));
      }
      std::copy_n(output, units, hidden);
    }
  }
}

std::optional<Workload> plan_lstm(const Operation& op, const Machine& machine) {
  const Tensor& hidden = op.inputs[2];
  const Tensor feedback({DataType::Float32, {hidden.shape[0], op.input().shape[2]}});
  return plan_recurrence(op, machine, {&kFullyConnected, {hidden, op.inputs[1]}, feedback});
}

/// The weights of the four gates from input `first` on, as one matrix with a scale for each row.
Value stacked_weights(const Call& call, int first) {
  std::vector<Value> parts;
  std::vector<float> scales;
  for (int gate = 0; gate < kGates; ++gate) {
    NNCORE_REQUIRE(call.input(first + gate).is_constant(), "weights must be constant");
    Value& part = parts.emplace_back(float_weights(call.graph, call.input(first + gate)));
    check_rank(part, 2);
    NNCORE_REQUIRE(part.shape == parts[0].shape, "the gates' weights differ in shape");
    if (part.type == DataType::Float32) continue;
    NNCORE_REQUIRE(part.quantization.scales.size() == 1, "the weights need one scale");
    scales.insert(scales.end(), part.shape[0], std::exchange(part.quantization, {}).scale());
  }
  Value weights = concatenated(call.graph, parts, 0, {parts[0].type, {}});
  weights.quantization.scales = std::move(scales);
  return weights;
}

Value stacked_biases(const Call& call, int first_bias, int first_weights) {
  std::vector<Value> parts;
  for (int gate = 0; gate < kGates; ++gate) {
    Value bias = call.input(first_bias + gate);
    NNCORE_REQUIRE(bias.is_constant(), "a bias must be constant");
    if (bias.type == DataType::Int32) {
      const float weight_scale = call.input(first_weights + gate).quantization.scale();
      bias.quantization = {{call.input().quantization.scale() * weight_scale}};
    }
    parts.push_back(converted(call.graph, bias));
  }
  return concatenated(call.graph, parts, 0, {});
}

/// The values that a state of `bits` bits can take.
Recurrence::Grid grid_of(const Value& state, int bits) {
  const auto [step, zero] = encoding_of(state);
  const int half = 1 << (bits - 1);
  NNCORE_REQUIRE(state.quantization.scales.size() == 1 && std::isnormal(step),
                 "a state needs one positive scale");
  return {step, (-half - zero) * step, (half - 1 - zero) * step};
}

Results read_lstm(const Call& call) {
  enum { kInputWeights = 1, kRecurrentWeights = 5, kBiases = 12, kHidden = 18, kCell };
  enum { kActivation, kCellClip, kProjectionClip, kTimeMajor };
  constexpr int kTanh = 4;
  const OptionTable options = call.options(71);
  NNCORE_REQUIRE(options.get<int8_t>(kActivation) == kTanh, "its activation must be TANH");
  NNCORE_REQUIRE(call.has_input(kInputWeights), "coupled gates are not supported");
  for (const int input : {9, 10, 11, 16, 17, 20, 21, 22, 23}) {
    NNCORE_REQUIRE(!call.has_input(input),
                   "peepholes, projection and layer normalisation are not supported");
  }
  GraphBuilder& graph = call.graph;
  const Value &input = call.input(), &hidden = call.input(kHidden), &cell = call.input(kCell);
  check_rank(input, 3);
  for (const Value* state : {&hidden, &cell}) {
    NNCORE_REQUIRE(!state->is_constant() && state->place.block == Place::kNowhere,
                   "its states must be variable tensors");
  }
  NNCORE_REQUIRE(input.type == DataType::Float32 || input.type == DataType::Int8,
                 "the input cannot be ", input.type);
  NNCORE_REQUIRE(call.output().type == input.type, "the output cannot be ", call.output().type);

  const Recurrence::Grid any{0, -HUGE_VALF, HUGE_VALF};
  Recurrence r{options.flag(kTimeMajor), any, any, any};
  TensorInfo output = call.output();
  if (input.type == DataType::Int8) {
    NNCORE_REQUIRE(call.intermediates.size() == 5 && hidden.type == DataType::Int8 &&
                       cell.type == DataType::Int16,
                   "an int8 LSTM needs an int8 output state and an int16 cell state");
    output.quantization = call.intermediates.back();
    NNCORE_REQUIRE(encoded_alike(output, hidden), "its output and its state differ in scale");
    r.gate = {0, -8, 8};  // LiteRT's gates have three integer bits.
    r.hidden = grid_of(hidden, 8);
    r.cell = grid_of(cell, 16);
  }
  if (const float clip = options.get<float>(kCellClip); clip > 0) {
    r.cell.low = std::max(r.cell.low, -clip);
    r.cell.high = std::min(r.cell.high, clip);
  }
  NNCORE_REQUIRE(r.cell.low <= r.cell.high, "the cell state has no range");

  Parameters p;
  p.keep_dims = true;
  const Value gates = graph.add(kFullyConnected,
                                {converted(graph, input), stacked_weights(call, kInputWeights),
                                 stacked_biases(call, kBiases, kInputWeights)},
                                {}, p);
  const Value zeros =
      graph.constant({DataType::Float32, {input.shape[r.time_major], gates.shape[2] / kGates}});
  p.own = r;
  const Value sequence = graph.add(
      kLstm,
      {gates, stacked_weights(call, kRecurrentWeights), graph.state(zeros), graph.state(zeros)},
      {DataType::Float32, {}, {}, output.name}, p);
  Value result = converted(graph, sequence, output);
  result.quantization = call.output().quantization;
  return {result};
}

}  // namespace

const Kind kLstm = {configure_lstm, recur, plan_lstm};

Operators lstm_operators() { return {{"UNIDIRECTIONAL_SEQUENCE_LSTM", read_lstm}}; }

}  // namespace nncore
