#include "kernels/plans/walk.h"

namespace nncore {

Walk::Walk(TypedLoops::Map loop, const Mapping& coding, const StridedView& a, const StridedView& b,
           const StridedView& output)
    : loop_(loop), whole_(coding) {
  const auto stride = [](const StridedView& view, int axis) {
    return view.extents[axis] > 1 ? static_cast<int>(view.strides[axis]) : 0;
  };
  // A row is dense, or in an input one value repeated. If no axis is so, a row is one value.
  axes_[0] = {1, int(size_of(a.type)), int(size_of(b.type)), int(size_of(output.type))};
  for (int axis = kMaxRank - 1; axis >= 0; --axis) {
    const Axis next{output.extents[axis], stride(a, axis), stride(b, axis), stride(output, axis)};
    Axis& inner = axes_[rank_ - 1];
    const auto continues = [&](int Axis::*side) {
      return next.*side == int64_t{inner.*side} * inner.extent ||
             (inner.extent == 1 && !(next.*side));
    };
    if (next.extent == 1) continue;
    if (!continues(&Axis::a) || !continues(&Axis::b) || !continues(&Axis::output)) {
      axes_[rank_++] = next;
    } else if (inner.extent == 1) {
      inner = next;
    } else {
      inner.extent *= next.extent;
    }
  }
  // Each call of the loop should have enough to do.
  constexpr int kEnough = 32;
  for (int axis = 2; axis < rank_ && axes_[0].extent * axes_[1].extent < kEnough; ++axis) {
    if (axes_[axis].extent > axes_[1].extent) std::swap(axes_[axis], axes_[1]);
  }
  whole_.a = {a.data, axes_[1].a, axes_[0].a == 0, coding.a.decoder};
  whole_.b = {b.data, axes_[1].b, axes_[0].b == 0, coding.b.decoder};
  whole_.output = output.data;
  whole_.output_pitch = axes_[1].output;
  whole_.count = axes_[0].extent;
  whole_.rows = rank_ > 1 ? axes_[1].extent : 1;
}

Mapping Walk::advanced(Mapping m, int axis, int steps) const {
  m.a.data += steps * axes_[axis].a;
  m.b.data += steps * axes_[axis].b;
  m.output += steps * axes_[axis].output;
  return m;
}

void Walk::run(Mapping m, int axis, int extent) const {
  if (axis > 1) {
    for (int i = 0; i < extent; ++i) run(advanced(m, axis, i), axis - 1, axes_[axis - 1].extent);
    return;
  }
  (axis == 1 ? m.rows : m.count) = extent;
  loop_(m);
}

}  // namespace nncore
