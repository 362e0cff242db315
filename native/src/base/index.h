// Positions in tensors of any rank, aligned on the last axis.
#pragma once

#include <algorithm>
#include <array>

#include "nncore/tensor.h"

namespace nncore {

using Index = std::array<int, kMaxRank>;

/// The shape with leading axes of extent 1.
inline Index extents_of(const Shape& shape) {
  Index extents = {1, 1, 1, 1, 1};
  std::copy_backward(shape.begin(), shape.end(), extents.end());
  return extents;
}

/// Where an axis of `shape` lands in an Index.
inline int aligned_axis(const Shape& shape, int axis) {
  return axis + kMaxRank - (axis < 0 ? 0 : static_cast<int>(shape.size()));
}

/// The row-major offset. Axes of extent 1 broadcast.
inline size_t offset_of(const Index& index, const Index& extents) {
  size_t offset = 0;
  for (int axis = 0; axis < kMaxRank; ++axis) {
    offset = offset * extents[axis] + (extents[axis] > 1 ? index[axis] : 0);
  }
  return offset;
}

/// In row-major order.
template <typename Body>
void for_each_index(const Index& extents, Body body) {
  Index i;
  for (i[0] = 0; i[0] < extents[0]; ++i[0])
    for (i[1] = 0; i[1] < extents[1]; ++i[1])
      for (i[2] = 0; i[2] < extents[2]; ++i[2])
        for (i[3] = 0; i[3] < extents[3]; ++i[3])
          for (i[4] = 0; i[4] < extents[4]; ++i[4]) body(i);
}

}  // namespace nncore
