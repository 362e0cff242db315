// Float operators whose weights are stored as bytes.
#include "base/strided_copy.h"
#include "kernels/plans/filter.h"

namespace nncore {
namespace {

/// Up to this, the weights stay in the level 1 cache even as floats.
constexpr size_t kMostToWiden = 8 << 10;
/// A sum of more products could overflow.
constexpr int kMaxHybridDepth = 1 << 16;

struct HybridTables {
  Filter filter;
  std::vector<int32_t> digit_offsets = {}, step_offsets = {};
  std::vector<float> bias = {};
};

/// With several pixels to a weight, or few weights, it is better to widen them once.
Plan plan_widened(Operation op, const Machine& machine) {
  op.inputs[1] = to_float(op.weights());
  return op.kind->plan(op, machine);
}

}  // namespace

Plan plan_hybrid(const Operation& op, const Machine& machine) {
  const Geometry g = geometry_of(op);
  const int depth = g.input_channels, channels = g.output_channels, lanes = machine.loops.lanes;
  const bool is_one_row =
      !g.is_depthwise && g.taps() == 1 && op.input().elements() == size_t(depth);
  if (!is_one_row || op.weights().bytes() <= kMostToWiden || depth > kMaxHybridDepth) {
    return plan_widened(op, machine);
  }
  const Operation on_digits{
      op.kind, {Tensor({DataType::Int8, op.input().shape}, nullptr), op.weights()}, op.output};
  const auto tables =
      std::make_shared<HybridTables>(HybridTables{{on_digits, g, machine, false, 1}});
  tables->filter.place(machine.slab);
  tables->filter.pack(on_digits);
  const int pitch = round_up<int>(depth, kAlignment), size = machine.loops.bytes.staged_size;
  for (int digit = 0; digit < HybridProduct::kDigits; ++digit)
    tables->digit_offsets.push_back(digit * pitch * size);
  for (const Filter::Step& step : tables->filter.steps())
    tables->step_offsets.push_back(step.skip * size);
  tables->bias.resize(round_up(channels, lanes));
  if (op.bias()) std::copy_n(op.bias()->data<float>(), channels, tables->bias.begin());

  Product all = tables->filter.product();
  all.pixel_offsets = tables->digit_offsets.data();
  all.step_offsets = tables->step_offsets.data();
  all.output = op.output.data<std::byte>();
  all.encoder = encoder_of(op);
  const int digit_bytes = HybridProduct::kDigits * pitch;
  const auto share = [=, row = op.input().data<std::byte>(), loop = machine.loops.hybrid](
                         int first, int end, std::byte* scratch) {
    Product p = all;
    p.input = scratch + digit_bytes;
    p.first_channel = first * lanes;
    p.end_channel = std::min(end * lanes, channels);
    loop({row, depth, pitch, tables->bias.data(), scratch, scratch + digit_bytes}, p);
  };
  Workload workload = machine.split("hybrid", divide_up(channels, lanes),
                                    machine.parts_for(1.0 * channels * depth), share);
  workload.scratch_bytes = digit_bytes * (1 + size) + kStagingSlack;
  workload.packs_weights = true;
  return workload;
}

}  // namespace nncore
