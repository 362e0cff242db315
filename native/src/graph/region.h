// Rearranging values: each piece of an output is a strided part of an input.
#pragma once

#include "base/strided_copy.h"

namespace nncore {

/// A strided part of a tensor, counted in values. A stride may be zero or negative.
struct Region {
  /// All of a dense tensor.
  explicit Region(const Shape& shape);

  /// Keeps `count` indices of an axis, from `first` on and `step` apart.
  Region& narrow(int axis, int first, int count, int step = 1);
  /// Axis i of the result is axis order[i].
  Region permuted(const std::vector<int>& order) const;

  /// Whether the values follow one another in memory.
  bool is_dense() const;
  bool lies_within(const TensorInfo& tensor) const;
  StridedView in(const Tensor& tensor) const;

  int64_t offset = 0;
  Shape extents;
  std::vector<int64_t> strides;
};

/// The parameters of a move. Its pieces cover the output once.
struct Move {
  struct Piece {
    int input;
    Region from, to;
  };

  Shape shape;
  std::vector<Piece> pieces;
  /// Set if all that it does is put zeros around input 0: before and after, for each axis.
  std::vector<int> zeros = {};
};

}  // namespace nncore
