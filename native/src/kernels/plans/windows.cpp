// Pools, reductions and resizes.
#include "base/buffer.h"
#include "graph/geometry.h"
#include "kernels/plans/plans.h"

namespace nncore {
namespace {

/// About how many instructions it takes to bring a vector into a window.
constexpr double kWindowCost = 3;
/// More bytes than this could overflow their sum.
constexpr int64_t kMaxWindow = 1 << 23;

Reduction reduction_of(const Operation& op) {
  Reduction r{};
  r.input = op.input().data<std::byte>();
  r.output = op.output.data<std::byte>();
  r.decoder = decoder_of(op.input());
  r.encoder = encoder_of(op);
  return r;
}

}  // namespace

Plan plan_pool(const Operation& op, const Machine& machine, Combine combine) {
  const Geometry g = geometry_of(op);
  const bool maximum = combine == Combine::Maximum;
  const int window =
      std::min(g.rows.size, g.rows.input) * std::min(g.columns.size, g.columns.input);
  if (g.layout != Layout::NHWC || window > kMaxWindow) return std::nullopt;
  if (maximum && !encoded_alike(op.input(), op.output)) return std::nullopt;

  Reduction all = reduction_of(op);
  all.channels = g.input_channels;
  all.column_pitch = all.channels * size_of(op.input().type);
  all.row_pitch = g.columns.input * all.column_pitch;
  all.outputs = g.columns.output;
  std::vector<Reduction::Columns> windows(all.outputs);
  for (int x = 0; x < all.outputs; ++x) {
    const int first = g.columns.first_tap(x);
    windows[x] = {g.columns.source(x, first) * all.column_pitch, g.columns.end_tap(x) - first};
  }
  const TypedLoops& loops = machine.loops_for(op.input());
  const auto share = [all, windows = std::move(windows), rows = g.rows,
                      loop = maximum ? loops.maximum : loops.average](int first, int end,
                                                                      std::byte*) {
    for (int item = first; item < end; ++item) {
      const int image = item / rows.output, y = item % rows.output, tap = rows.first_tap(y);
      Reduction r = all;
      r.input += (image * rows.input + rows.source(y, tap)) * r.row_pitch;
      r.rows = rows.end_tap(y) - tap;
      r.windows = windows.data();
      r.output += item * r.outputs * r.column_pitch;
      loop(r);
    }
  };
  return machine.split(maximum ? "maximum" : "average", g.batch * g.rows.output,
                       machine.parts_for(kWindowCost * window * op.output.elements()), share);
}

Plan plan_reduction(const Operation& op, const Machine& machine, Combine combine) {
  const int window = op.input().elements() / op.output.elements();
  if (window > kMaxWindow) return std::nullopt;
  // Neighbouring axes that are both kept or both reduced act as one. Innermost first.
  struct Run {
    int extent = 1, pitch = 0;
  };
  const Index extents = extents_of(op.input().shape), reduced = reduced_extents(op);
  const int size = size_of(op.input().type);
  Run runs[kMaxRank];
  int count = 0, pitch = size;
  bool innermost_is_reduced = false;
  for (int axis = kMaxRank - 1; axis >= 0; pitch *= extents[axis--]) {
    if (extents[axis] == 1) continue;
    if (count == 0) innermost_is_reduced = reduced[axis] > 1;
    const bool is_odd = (reduced[axis] > 1) != innermost_is_reduced;
    if (count % 2 == is_odd) runs[count++].pitch = pitch;
    runs[count - 1].extent *= extents[axis];
  }
  // The innermost run is the channels. The others alternate between the two kinds.
  const int first_reduced = innermost_is_reduced ? 2 : 1, first_kept = 3 - first_reduced;
  const Run columns = runs[first_reduced], rows = runs[first_reduced + 2];
  const Run inner = runs[first_kept], outer = runs[first_kept + 2];

  Reduction all = reduction_of(op);
  all.channels = runs[0].extent;
  all.rows = rows.extent;
  all.row_pitch = rows.pitch;
  all.column_pitch = columns.pitch;
  const TypedLoops& loops = machine.loops_for(op.input());
  const bool maximum = combine == Combine::Maximum;
  if (maximum && (innermost_is_reduced || !encoded_alike(op.input(), op.output)))
    return std::nullopt;
  if (combine == Combine::Sum) all.decoder.scale *= window;
  const auto loop = maximum                ? loops.maximum
                    : innermost_is_reduced ? loops.average_all
                                           : loops.average;
  const int output_pitch = (innermost_is_reduced ? 1 : all.channels) * size;
  std::vector<Reduction::Columns> windows(outer.extent * inner.extent);
  for (int i = 0; i < outer.extent * inner.extent; ++i) {
    windows[i] = {i / inner.extent * outer.pitch + i % inner.extent * inner.pitch, columns.extent};
  }
  const auto share = [all, loop, output_pitch, windows = std::move(windows)](int first, int end,
                                                                             std::byte*) {
    Reduction r = all;
    r.windows = &windows[first];
    r.outputs = end - first;
    r.output += first * output_pitch;
    loop(r);
  };
  return machine.split(maximum ? "maximum" : "average", outer.extent * inner.extent,
                       machine.parts_for(kWindowCost * op.input().elements()), share);
}

Plan plan_resize(const Operation& op, const Machine& machine) {
  const Shape &input = op.input().shape, &output = op.output.shape;
  const int pixel = input[3] * size_of(op.input().type), pitch = input[2] * pixel;
  std::vector<Interpolation::Column> columns(output[2]);
  for (int x = 0; x < output[2]; ++x) {
    const Sample sample = resize_sample(op, 2, x);
    columns[x] = {sample.low * pixel, sample.high * pixel, sample.fraction};
  }
  const auto share = [op, pixel, pitch, columns = std::move(columns),
                      decoder = decoder_of(op.input()), encoder = encoder_of(op),
                      loop = machine.loops_for(op.input()).interpolate](int first, int end,
                                                                        std::byte*) {
    const Shape& shape = op.output.shape;
    for (int item = first; item < end; ++item) {
      const std::byte* image =
          op.input().data<std::byte>() + item / shape[1] * op.input().shape[1] * pitch;
      const Sample y = resize_sample(op, 1, item % shape[1]);
      loop({image + y.low * pitch, image + y.high * pitch, y.fraction, columns.data(), shape[2],
            shape[3], op.output.data<std::byte>() + item * shape[2] * pixel, decoder, encoder});
    }
  };
  return machine.split("interpolate", output[0] * output[1],
                       machine.parts_for(4 * kWindowCost * op.output.elements()), share);
}

}  // namespace nncore
