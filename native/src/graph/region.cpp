#include "graph/region.h"

namespace nncore {

Region::Region(const Shape& shape) : extents(shape), strides(shape.size()) {
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) strides[axis] = stride;
}

Region& Region::narrow(int axis, int first, int count, int step) {
  offset += first * strides[axis];
  extents[axis] = count;
  if (count > 1) strides[axis] *= step;
  return *this;
}

Region Region::permuted(const std::vector<int>& order) const {
  Region result = *this;
  for (size_t axis = 0; axis < order.size(); ++axis) {
    result.extents[axis] = extents[order[axis]];
    result.strides[axis] = strides[order[axis]];
  }
  return result;
}

bool Region::is_dense() const {
  int64_t stride = 1;
  for (size_t axis = extents.size(); axis-- > 0; stride *= extents[axis]) {
    if (extents[axis] > 1 && strides[axis] != stride) return false;
  }
  return true;
}

bool Region::lies_within(const TensorInfo& tensor) const {
  int64_t lowest = offset, highest = offset;
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] < 1) return false;
    (strides[axis] < 0 ? lowest : highest) += (extents[axis] - 1) * strides[axis];
  }
  return extents.size() <= kMaxRank && lowest >= 0 &&
         highest < static_cast<int64_t>(tensor.elements());
}

StridedView Region::in(const Tensor& tensor) const {
  const int size = size_of(tensor.type);
  StridedView view(tensor.data<char>() + offset * size, tensor.type, extents, encoding_of(tensor));
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    view.strides[aligned_axis(extents, axis)] = strides[axis] * size;
  }
  return view;
}

}  // namespace nncore
