// Operations that map or move values one for one, or row by row.
#include <numeric>

#include "graph/region.h"
#include "kernels/plans/plans.h"
#include "kernels/plans/walk.h"

namespace nncore {
namespace {

/// About how many instructions a mapping spends on a vector, counting its wait for memory.
constexpr double kCost = 6;

Mapping coding_of(const Operation& op, const Tensor& a, const Tensor& b) {
  Mapping coding{};
  coding.a.decoder = decoder_of(a);
  coding.b.decoder = decoder_of(b);
  coding.encoder = encoder_of(op);
  return coding;
}

Workload run_walks(std::string_view kernel, const Operation& op, const Machine& machine,
                   std::vector<Walk> walks) {
  const int parts = machine.parts_for(op.output.elements() * kCost);
  return {machine.kernel_name(kernel),
          [walks = std::move(walks), parts](int part, std::byte*) {
            for (const Walk& walk : walks) walk.run(part, parts);
          },
          parts};
}

/// Shares out the rows of the last axis. Each call is `loop(rows, scratch)`.
template <typename Loop>
Workload run_rows(const char* kernel, const Operation& op, const Machine& machine, double cost,
                  Loop loop) {
  const Tensor& input = op.input();
  Mapping all = coding_of(op, input, input);
  all.a.data = input.data<std::byte>();
  all.output = op.output.data<std::byte>();
  all.count = input.shape.back();
  all.rows = input.elements() / all.count;
  all.a.pitch = input.bytes() / all.rows;
  all.output_pitch = op.output.bytes() / all.rows;
  const auto share = [all, loop](int first, int end, std::byte* scratch) {
    Mapping m = all;
    m.a.data += first * m.a.pitch;
    m.output += first * m.output_pitch;
    m.rows = end - first;
    loop(m, scratch);
  };
  const double lanes = round_up(all.count, machine.loops.lanes);
  return machine.split(kernel, all.rows, machine.parts_for(cost * all.rows * lanes), share);
}

}  // namespace

Plan plan_mapping(const Operation& op, const Machine& machine, std::string_view kernel,
                  TypedLoops::Map loop) {
  const Tensor &a = op.input(), &b = op.inputs.back();
  const Walk walk(loop, coding_of(op, a, b), StridedView(a), StridedView(b),
                  StridedView(op.output));
  Workload workload = run_walks(kernel, op, machine, {walk});
  if (walk.divides_into(extents_of(op.output.shape).back())) {
    workload.run_pixels = [walk](int first, int count) { walk.run_pixels(first, count); };
  }
  return workload;
}

/// A byte has so few values that the reference need only run once on each.
Plan plan_table(const Operation& op, const Machine& machine) {
  std::array<uint8_t, 256> table;
  std::iota(table.begin(), table.end(), 0);
  const auto all_values = [&](const Tensor& like) {
    return Tensor({like.type, {256}, like.quantization}, table.data());
  };
  op.kind->reference({op.kind, {all_values(op.input())}, all_values(op.output), op.parameters});
  const auto run = [table, input = op.input().data<uint8_t>(), output = op.output.data<uint8_t>(),
                    look_up = machine.loops.look_up](int first, int count) {
    look_up(table.data(), input + first, output + first, count);
  };
  const int values = op.output.elements();
  Workload workload =
      machine.split("table", values, machine.parts_for(values),
                    [run](int first, int end, std::byte*) { run(first, end - first); });
  workload.run_pixels = run;
  return workload;
}

Plan plan_move(const Operation& op, const Machine& machine) {
  const size_t size = size_of(op.output.type);
  if (size != 1 && size != sizeof(float)) return std::nullopt;
  const TypedLoops& loops = size == 1 ? machine.loops.bytes : machine.loops.floats;
  std::vector<Walk> walks;
  for (const auto& [index, from, to] : op.own<Move>().pieces) {
    const Tensor& input = op.inputs[index];
    const StridedView source = from.in(input);
    walks.emplace_back(encoded_alike(input, op.output) ? loops.copy : loops.to_bytes,
                       coding_of(op, input, input), source, source, to.in(op.output));
  }
  return run_walks("move", op, machine, std::move(walks));
}

Plan plan_softmax(const Operation& op, const Machine& machine) {
  const auto softmax = [beta = op.parameters.beta, loop = machine.loops_for(op.input()).softmax](
                           const Mapping& rows, std::byte* scratch) {
    loop(rows, beta, reinterpret_cast<float*>(scratch));
  };
  Workload workload = run_rows("softmax", op, machine, 5 * kCost, softmax);
  workload.scratch_bytes =
      uint64_t{sizeof(float)} * round_up(op.input().shape.back(), machine.loops.lanes);
  return workload;
}

Plan plan_arg_max(const Operation& op, const Machine& machine) {
  const Shape& shape = op.input().shape;
  const bool is_last = aligned_axis(shape, op.parameters.axes[0]) == kMaxRank - 1;
  if (!is_last || !is_quantized(op.input().type) || shape.back() >= 1 << 23) return std::nullopt;
  return run_rows("arg max", op, machine, kCost,
                  [loop = machine.loops.arg_max](const Mapping& rows, std::byte*) { loop(rows); });
}

}  // namespace nncore
