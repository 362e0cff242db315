#pragma once

#include "base/encoding.h"
#include "base/index.h"

namespace nncore {

/// Data with a byte stride per axis. Lower ranks have leading axes of extent 1.
struct StridedView {
  explicit StridedView(const Tensor& dense);
  StridedView(void* dense, DataType type, const Shape& shape, Encoding encoding = {});

  /// Drops the first `count` indices of an axis.
  StridedView& skip(int axis, int count);
  /// Swaps the last two axes.
  StridedView& transpose();

  std::byte* data;
  DataType type;
  Encoding encoding;
  Index extents;
  std::array<ptrdiff_t, kMaxRank> strides;
};

/// Copies the smaller extent of each axis and touches nothing else. Values are converted where the
/// types or encodings differ; float16 and bool can only be read.
void strided_copy(const StridedView& from, const StridedView& to);

inline void strided_copy(const Tensor& from, const Tensor& to) {
  strided_copy(StridedView(from), StridedView(to));
}

/// The real values of a tensor of any type, with per-channel scales applied.
Tensor to_float(const Tensor& tensor);

}  // namespace nncore
