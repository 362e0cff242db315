// Operators whose pixels each come from a window of pixels: pools and the bilinear resize.
#include "graph/geometry.h"
#include "kernels/plans/plans.h"
#include "operators/checks.h"
#include "operators/kinds.h"

namespace nncore {
namespace {

Shape configure_pool(const Operation& op) {
  check_operands(op, 1);
  const Parameters& p = op.parameters;
  NNCORE_LOG(op.input(), name_of(p.padding), {p.rows.size, p.columns.size},
             {p.rows.stride, p.columns.stride}, name_of(p.activation));
  check_rank(op.input(), 4);
  return geometry_of(op).output_shape();
}

void pool(const Operation& op) {
  const Geometry g = geometry_of(op);
  g.for_each_output([&](int n, int output_y, int output_x, int channel) {
    double sum = 0, count = 0, largest = -HUGE_VAL;
    g.for_each_tap(output_y, output_x, [&](int, int y, int x) {
      const double value = real_at(op.input(), g.input_offset(n, y, x, channel));
      sum += value;
      count += 1;
      largest = std::max(largest, value);
    });
    set_result(op, g.output_offset(n, output_y, output_x, channel),
               op.kind == &kMaxPool ? largest : sum / count);
  });
}

std::optional<Workload> plan_either_pool(const Operation& op, const Machine& machine) {
  return plan_pool(op, machine, op.kind == &kMaxPool ? Combine::Maximum : Combine::Average);
}

Details describe_pool(const Parameters& p) {
  Details details = describe_window(p);
  details["Window"] = join({Shape{p.rows.size, p.columns.size}});
  return details;
}

template <const Kind& kind>
Results read_pool(const Call& call) {
  enum { kWidth = 3, kHeight, kActivation };
  const OptionTable options = call.options(5);
  Parameters p = read_window(options);
  p.rows.size = options.get<int>(kHeight);
  p.columns.size = options.get<int>(kWidth);
  p.activation = read_activation(options, kActivation);
  return {call.graph.add(kind, {call.input_as_stored()}, call.output(), p)};
}

Shape configure_resize(const Operation& op) {
  check_operands(op, 1);
  const Tensor& input = op.input();
  const Parameters& p = op.parameters;
  NNCORE_LOG(input, p.size, p.align_corners, p.half_pixel_centers);
  check_rank(input, 4);
  NNCORE_REQUIRE(p.size.size() == 2, "size ", p.size, " should be a height and a width");
  NNCORE_REQUIRE(!p.align_corners || !p.half_pixel_centers,
                 "align_corners and half_pixel_centers exclude each other");
  return {input.shape[0], p.size[0], p.size[1], input.shape[3]};
}

void resize(const Operation& op) {
  const Index input = extents_of(op.input().shape);
  const auto mix = [](double low, double high, double part) { return low + (high - low) * part; };
  size_t output = 0;
  for_each_index(extents_of(op.output.shape), [&](const Index& at) {
    const Sample y = resize_sample(op, 1, at[2]), x = resize_sample(op, 2, at[3]);
    const auto value = [&](int row, int column) {
      return real_at(op.input(), offset_of({0, at[1], row, column, at[4]}, input));
    };
    const auto along = [&](int row) {
      return mix(value(row, x.low), value(row, x.high), x.fraction);
    };
    set_result(op, output++, mix(along(y.low), along(y.high), y.fraction));
  });
}

Details describe_resize(const Parameters& p) {
  return {{"Align Corners", join({p.align_corners})},
          {"Half Pixel Centers", join({p.half_pixel_centers})}};
}

Results read_resize_bilinear(const Call& call) {
  enum { kAlignCorners = 2, kHalfPixelCenters };
  Parameters p;
  p.size = call.integers(1);
  p.align_corners = call.options(15).flag(kAlignCorners);
  p.half_pixel_centers = call.options(15).flag(kHalfPixelCenters);
  return {call.graph.add(kResizeBilinear, {call.input_as_stored()}, call.output(), p)};
}

}  // namespace

const Kind kAveragePool = {configure_pool, pool, plan_either_pool, describe_pool};
const Kind kMaxPool = {configure_pool, pool, plan_either_pool, describe_pool};
const Kind kResizeBilinear = {configure_resize, resize, plan_resize, describe_resize};

Operators window_operators() {
  return {{"AVERAGE_POOL_2D", read_pool<kAveragePool>},
          {"MAX_POOL_2D", read_pool<kMaxPool>},
          {"RESIZE_BILINEAR", read_resize_bilinear}};
}

}  // namespace nncore
