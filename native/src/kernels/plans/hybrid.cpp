// Float operators whose weights are stored as bytes.
#include "base/strided_copy.h"
#include "graph/geometry.h"
#include "kernels/plans/plans.h"

namespace nncore {
namespace {

/// Up to this, the weights stay in the level 1 cache even as floats.
constexpr size_t kMostToWiden = 8 << 10;

/// With several pixels to a weight, or few weights, it is better to widen them once.
Plan plan_widened(Operation op, const Machine& machine) {
  op.inputs[1] = to_float(op.weights());
  return plan_convolution(op, machine);
}

}  // namespace

Plan plan_hybrid(const Operation& op, const Machine& machine) {
  const Geometry g = geometry_of(op);
  const int depth = g.input_channels, channels = g.output_channels;
  const int panel = HybridProduct::kPanelVectors * machine.loops.lanes;
  const bool is_one_row =
      !g.is_depthwise && g.taps() == 1 && op.input().elements() == size_t(depth);
  if (!is_one_row || op.weights().bytes() <= kMostToWiden || 2 * channels <= panel) {
    return plan_widened(op, machine);
  }
  const int padded = round_up(channels, panel);
  const Buffer weights = machine.slab.take(size_t(padded) * depth);
  std::memset(weights.get(), 0, size_t(padded) * depth);
  for (int first = 0; first < channels; first += panel) {
    strided_copy(StridedView(op.weights().data<char>() + first * depth, DataType::Int8,
                             {std::min(panel, channels - first), depth})
                     .transpose(),
                 StridedView(weights.get() + first * depth, DataType::Int8, {depth, panel}));
  }
  std::vector<float> scales(padded), bias(padded);
  for (int channel = 0; channel < channels; ++channel) {
    scales[channel] = op.weights().quantization.scale(channel);
    if (op.bias()) bias[channel] = op.bias()->data<float>()[channel];
  }
  const auto share = [=, input = op.input().data<float>(), output = op.output.data<std::byte>(),
                      encoder = encoder_of(op),
                      loop = machine.loops.hybrid](int first, int end, std::byte*) {
    loop({input, depth, weights.get(), scales.data(), bias.data(), first * panel,
          std::min(end * panel, channels), output, encoder});
  };
  Workload workload =
      machine.split("hybrid", padded / panel, machine.parts_for(2.0 * padded * depth), share);
  workload.packs_weights = true;
  return workload;
}

}  // namespace nncore
