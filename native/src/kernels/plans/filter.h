#pragma once

#include "base/buffer.h"
#include "graph/geometry.h"
#include "kernels/plans/plans.h"

namespace nncore {

/// The weights, bias and scales of a convolution, packed for the inner loops.
///
/// The loops multiply stored bytes. The zero point of the input moves into the bias. That of the
/// weights cannot, and bytes have no room to subtract it: a dense filter leaves an excess for each
/// pixel, and a depthwise one splits each weight into terms that fit.
class Filter {
 public:
  /// Where a step reads in its window: a tap, and how many values further on.
  struct Step {
    int row, column, skip;
  };

  /// The filter is repeated `fold` times along the channels.
  Filter(const Operation& op, const Geometry& g, const Machine& machine, bool depthwise, int fold);

  /// Of the packed weights.
  uint64_t bytes() const { return uint64_t{column_bytes()} * divide_up(channels_, loops_.lanes); }
  void place(Slab& slab) { weights_ = slab.take(bytes()); }
  void pack(const Operation& op);

  int channels() const { return channels_; }
  const std::vector<Step>& steps() const { return steps_; }
  /// What is added to a stored input for the loops to read it with their sign.
  int input_shift() const { return input_shift_; }
  /// Whether a dense step can reach past the end of the window's values.
  bool overreads() const { return run_ % group_ != 0; }

  /// A product with the filter's own fields filled in.
  const Product& product() const { return product_; }
  /// The weights with which Loops::sum_pixels gives the excess, or null if there is none.
  const std::byte* excess_weights() const { return excess_weights_.get(); }

 private:
  size_t column_bytes() const { return steps_.size() * loops_.lanes * group_ * weight_size_; }

  void pack_dense(const Tensor& weights);
  std::vector<std::byte> folded(const std::byte* rows, int zero_point) const;
  void pack_rows(const std::byte* rows, int count, uint8_t flip, std::byte* packed) const;
  template <typename Stored, typename Packed>
  void pack_depthwise(const Tensor& weights);
  void pack_bias(const Operation& op);

  const Loops& loops_;
  Geometry g_;
  bool depthwise_;
  int channels_, group_, weight_size_;
  int input_shift_ = 0;
  int run_ = 0;    ///< Dense: how many values of a window lie side by side.
  int runs_ = 0;   ///< Dense: how many such runs a window has.
  int terms_ = 1;  ///< Depthwise: how many terms make a weight.
  std::vector<Step> steps_;

  Buffer weights_, excess_weights_;
  std::vector<uint32_t> bias_;  ///< The sum of each channel's weights, until pack_bias().
  std::vector<float> scales_;
  Product product_{};
};

}  // namespace nncore
