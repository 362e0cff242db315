// Operators that map or move values, one for one.
#include <numeric>

#include "base/buffer.h"
#include "kernels/plans/plans.h"
#include "ops/geometry.h"

namespace nncore {
namespace {

/// About how many instructions a mapping spends on a vector, counting its wait for memory.
constexpr double kCost = 6;

/// A mapping over strided tensors, with as few and as long rows as their strides allow.
class Walk {
 public:
  using Loop = void (*)(const Mapping&);

  /// An input's axes of extent 1 broadcast. A unary loop ignores `b`.
  Walk(Loop loop, const Mapping& coding, const StridedView& a, const StridedView& b,
       const StridedView& output)
      : loop_(loop), start_(coding) {
    start_.a.data = a.data;
    start_.b.data = b.data;
    start_.output = output.data;
    const auto stride = [](const StridedView& view, int axis) {
      return view.extents[axis] > 1 ? static_cast<int>(view.strides[axis]) : 0;
    };
    // A row is dense in the output. Where even the last axis is not, a row is one value.
    constexpr int kLast = kMaxRank - 1;
    axes_[0] = {1, int(a.strides[kLast]), int(b.strides[kLast]), int(output.strides[kLast])};
    for (int axis = kLast; axis >= 0; --axis) {
      const Axis next{output.extents[axis], stride(a, axis), stride(b, axis), stride(output, axis)};
      Axis& inner = axes_[rank_ - 1];
      if (next.extent == 1) continue;
      if (inner.extent == 1 && next.output == inner.output) {
        inner = next;
      } else if (next.a == inner.a * inner.extent && next.b == inner.b * inner.extent &&
                 next.output == inner.output * inner.extent) {
        inner.extent *= next.extent;
      } else {
        axes_[rank_++] = next;
      }
    }
    if (axes_[0].a == 0) {
      std::swap(start_.a, start_.b);
      for (Axis& axis : axes_) std::swap(axis.a, axis.b);
    }
    start_.b.repeats = axes_[0].b == 0;
    start_.a.pitch = axes_[1].a;
    start_.b.pitch = axes_[1].b;
    start_.output_pitch = axes_[1].output;
    start_.count = axes_[0].extent;
    start_.rows = 1;
  }

  /// Does one of `parts` shares of the outermost axis.
  void run(int part, int parts) const {
    const int64_t extent = axes_[rank_ - 1].extent;
    const int first = extent * part / parts, end = extent * (part + 1) / parts;
    if (first < end) run(advanced(start_, rank_ - 1, first), rank_ - 1, end - first);
  }

 private:
  struct Axis {
    int extent, a, b, output;  ///< The strides are in bytes.
  };

  Mapping advanced(Mapping m, int axis, int steps) const {
    m.a.data += steps * axes_[axis].a;
    m.b.data += steps * axes_[axis].b;
    m.output += steps * axes_[axis].output;
    return m;
  }

  void run(Mapping m, int axis, int extent) const {
    if (axis > 1) {
      for (int i = 0; i < extent; ++i) run(advanced(m, axis, i), axis - 1, axes_[axis - 1].extent);
      return;
    }
    (axis == 1 ? m.rows : m.count) = extent;
    loop_(m);
  }

  Loop loop_;
  Mapping start_;
  Axis axes_[kMaxRank + 1] = {};  ///< Innermost first.
  int rank_ = 1;
};

Mapping coding_of(const Operation& op, const Tensor& a, const Tensor& b) {
  Mapping coding{};
  coding.a.decoder = decoder_of(a);
  coding.b.decoder = decoder_of(b);
  coding.encoder = encoder_of(op);
  return coding;
}

/// Copies or converts all of `input` to the start of `place`, which is a view of the output.
Walk transfer(const Operation& op, const Machine& machine, const Tensor& input, StridedView place) {
  const TypedLoops& loops = machine.loops_for(input);
  const bool alike = op.type == OpType::Reshape || encoded_alike(input, op.output);
  const StridedView from(input);
  place.extents = from.extents;
  return {alike                          ? loops.copy
          : is_quantized(op.output.type) ? loops.to_bytes
                                         : loops.to_floats,
          coding_of(op, input, input), from, from, place};
}

Workload run_walks(const char* kernel, const Operation& op, const Machine& machine,
                   std::vector<Walk> walks) {
  const int parts = machine.parts_for(op.output.elements() * kCost);
  return machine.split(kernel, parts, parts,
                       [walks = std::move(walks), parts](int part, int, std::byte*) {
                         for (const Walk& walk : walks) walk.run(part, parts);
                       });
}

/// A byte has so few values that `loop` need only run once on each.
Workload plan_table(const char* kernel, const Operation& op, const Machine& machine,
                    Walk::Loop loop) {
  std::array<uint8_t, 256> bytes, table;
  std::iota(bytes.begin(), bytes.end(), 0);
  const StridedView all(bytes.data(), DataType::UInt8, {256});
  Walk(loop, coding_of(op, op.input(), op.input()), all, all,
       StridedView(table.data(), DataType::UInt8, {256}))
      .run(0, 1);
  const auto share = [table, input = op.input().data<uint8_t>(), output = op.output.data<uint8_t>(),
                      look_up = machine.loops.look_up](int first, int end, std::byte*) {
    look_up(table.data(), input + first, output + first, end - first);
  };
  return machine.split(kernel, op.output.elements(), machine.parts_for(op.output.elements()),
                       share);
}

}  // namespace

Workload plan_elementwise(const Operation& op, const Machine& machine) {
  const Tensor &a = op.input(), &b = op.inputs.back();
  const TypedLoops& loops = machine.loops_for(a);
  const auto compute = [&](const char* kernel, Walk::Loop loop) {
    const Walk walk(loop, coding_of(op, a, b), StridedView(a), StridedView(b),
                    StridedView(op.output));
    return run_walks(kernel, op, machine, {walk});
  };
  if (op.type == OpType::Add) return compute("add", loops.add);
  if (op.type == OpType::Mul) return compute("multiply", loops.multiply);
  if (op.type == OpType::Logistic) {
    return is_quantized(a.type) ? plan_table("logistic table", op, machine, loops.logistic)
                                : compute("logistic", loops.logistic);
  }
  const StridedView place(op.output.data(), op.output.type, a.shape);
  return run_walks(op.type == OpType::Reshape ? "copy" : "convert", op, machine,
                   {transfer(op, machine, a, place)});
}

Workload plan_concatenation(const Operation& op, const Machine& machine) {
  std::vector<Walk> walks;
  for_each_place(op, [&](const Tensor& input, const StridedView& place) {
    walks.push_back(transfer(op, machine, input, place));
  });
  return run_walks("concatenate", op, machine, std::move(walks));
}

Workload plan_pad(const Operation& op, const Machine& machine) {
  const Walk walk = transfer(op, machine, op.input(), inside_padding(op));
  return machine.split("pad", 1, 1, [walk, output = op.output](int, int, std::byte*) {
    fill_with_zero(output);
    walk.run(0, 1);
  });
}

Workload plan_softmax(const Operation& op, const Machine& machine) {
  const Tensor& input = op.input();
  Mapping all = coding_of(op, input, input);
  all.a.data = input.data<std::byte>();
  all.output = op.output.data<std::byte>();
  all.count = input.shape.back();
  all.a.pitch = all.output_pitch = all.count * size_of(input.type);
  const auto share = [all, beta = op.parameters.beta, loop = machine.loops_for(input).softmax](
                         int first, int end, std::byte* scratch) {
    Mapping m = all;
    m.a.data += first * m.a.pitch;
    m.output += first * m.output_pitch;
    m.rows = end - first;
    loop(m, beta, reinterpret_cast<float*>(scratch));
  };
  const int rows = input.elements() / all.count, lanes = round_up(all.count, machine.loops.lanes);
  Workload workload =
      machine.split("softmax", rows, machine.parts_for(5 * kCost * rows * lanes), share);
  workload.scratch_bytes = uint64_t{sizeof(float)} * lanes;
  return workload;
}

}  // namespace nncore
