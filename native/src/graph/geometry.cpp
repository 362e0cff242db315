#include "graph/geometry.h"

#include <algorithm>
#include <cmath>

#include "base/buffer.h"
#include "base/text.h"

namespace nncore {
namespace {

constexpr int kMaxSpan = 1 << 16;

Sweep sweep(const Window& window, int input, Padding padding) {
  NNCORE_REQUIRE(window.size > 0 && window.stride > 0 && window.dilation > 0 &&
                     std::max<int64_t>({window.span(), window.stride, window.dilation}) <= kMaxSpan,
                 "window ", window.size, ", stride ", window.stride, " and dilation ",
                 window.dilation, " must be positive and span at most ", kMaxSpan);
  const int span = window.span();
  if (padding == Padding::Valid) {
    const int padded = input + window.before + window.after;
    NNCORE_REQUIRE(span <= padded, "a window of ", span, " does not fit an input of ", padded);
    return {window, input, (padded - span) / window.stride + 1, window.before};
  }
  const int output = divide_up(input, window.stride);
  return {window, input, output, std::max((output - 1) * window.stride + span - input, 0) / 2};
}

}  // namespace

Geometry geometry_of(const Operation& operation) {
  Geometry g;
  if (operation.kind->weights == Weights::Rows) {
    g.output_channels = operation.weights().shape[0];
    g.input_channels = operation.weights().shape[1];
    g.rows.input = g.rows.output = operation.input().elements() / g.input_channels;
    return g;
  }
  const Parameters& parameters = operation.parameters;
  const Shape& input = operation.input().shape;
  const bool planar = parameters.layout == Layout::NCHW;
  Window rows = parameters.rows, columns = parameters.columns;
  g.is_depthwise = operation.kind->weights == Weights::Depthwise;
  g.layout = parameters.layout;
  g.weight_layout = parameters.weight_layout;
  g.batch = input[0];
  g.output_channels = g.input_channels = input[planar ? 1 : 3];
  if (operation.has_weights()) {
    const Shape& weights = operation.weights().shape;
    const bool mihw = g.weight_layout == WeightLayout::MIHW;
    rows.size = weights[mihw ? 2 : 1];
    columns.size = weights[mihw ? 3 : 2];
    g.output_channels = !g.is_depthwise ? weights[0] : mihw ? weights[0] * weights[1] : weights[3];
  }
  g.rows = sweep(rows, input[planar ? 2 : 1], parameters.padding);
  g.columns = sweep(columns, input[planar ? 3 : 2], parameters.padding);
  return g;
}

Index reduced_extents(const Operation& reduction) {
  const Shape& shape = reduction.input().shape;
  Index extents = extents_of({});
  for (const int axis : reduction.parameters.axes) {
    extents[aligned_axis(shape, axis)] = extents_of(shape)[aligned_axis(shape, axis)];
  }
  return extents;
}

Sample resize_sample(const Operation& resize, int axis, int position) {
  const int input = resize.input().shape[axis], output = resize.output.shape[axis];
  const int corner = resize.parameters.align_corners && output > 1;
  const bool centred = resize.parameters.half_pixel_centers;
  double source;
  if (resize.input().type == DataType::Int8) {
    // TFLite defines the int8 positions in 10-bit fixed point, which moves them visibly.
    const int64_t step =
        (int64_t{1024} * (input - corner) + (output - corner) / 2) / (output - corner);
    source = (position * step + (centred ? step / 2 - 512 : 0)) / 1024.0;
  } else {
    const float step = static_cast<float>(input - corner) / (output - corner);
    source = centred ? (position + 0.5f) * step - 0.5f : position * step;
  }
  source = std::clamp<double>(source, 0, input - 1);
  const int low = static_cast<int>(source);
  return {low, std::min(low + 1, input - 1), static_cast<float>(source - low)};
}

}  // namespace nncore
