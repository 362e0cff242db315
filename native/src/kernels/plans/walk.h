#pragma once

#include "base/strided_copy.h"
#include "kernels/loops/loops.h"

namespace nncore {

/// A mapping over strided tensors, with as few and as long rows as their strides allow.
class Walk {
 public:
  /// An input's axes of extent 1 broadcast. A unary loop ignores `b`.
  Walk(TypedLoops::Map loop, const Mapping& coding, const StridedView& a, const StridedView& b,
       const StridedView& output);

  /// Does one of `parts` shares of the outermost axis.
  void run(int part, int parts) const {
    if (parts == 1 && rank_ <= 2) return loop_(whole_);
    const int64_t extent = axes_[rank_ - 1].extent;
    const int first = extent * part / parts, end = extent * (part + 1) / parts;
    if (first < end) run(advanced(whole_, rank_ - 1, first), rank_ - 1, end - first);
  }

  /// Whether run_pixels() can cut a dense output between any two pixels.
  bool divides_into(int pixel_values) const {
    return rank_ == 1 || (rank_ == 2 && pixel_values % axes_[0].extent == 0);
  }
  void run_pixels(int first_value, int values) const {
    const int unit = rank_ == 1 ? 1 : axes_[0].extent;
    run(advanced(whole_, rank_ - 1, first_value / unit), rank_ - 1, values / unit);
  }

 private:
  struct Axis {
    int extent, a, b, output;  ///< The strides are in bytes.
  };

  Mapping advanced(Mapping m, int axis, int steps) const;
  void run(Mapping m, int axis, int extent) const;

  TypedLoops::Map loop_;
  Mapping whole_;                 ///< The two innermost axes.
  Axis axes_[kMaxRank + 1] = {};  ///< Innermost first.
  int rank_ = 1;
};

}  // namespace nncore
