#include "kernels/plans/filter.h"

#include <cstring>

#include "base/encoding.h"

namespace nncore {
namespace {

/// What is added to a stored byte to make it signed.
int signed_shift(const Tensor& tensor) { return tensor.type == DataType::UInt8 ? -128 : 0; }

/// How many signed bytes it takes to sum to any weight less its zero point.
int terms_for(const Tensor& weights) {
  const int zero = weights.quantization.zero_point + signed_shift(weights);
  return zero == 0 ? 1 : zero == -128 ? 3 : 2;
}

/// Moves whole groups of a row into one lane of successive steps.
template <typename Group>
void scatter(const std::byte* from, int groups, uint8_t flip, std::byte* to, int pitch) {
  const Group flips = flip * 0x01010101u;
#pragma GCC unroll 4
  for (int i = 0; i < groups; ++i, from += sizeof(Group), to += pitch) {
    Group group;
    std::memcpy(&group, from, sizeof group);
    group ^= flips;
    std::memcpy(to, &group, sizeof group);
  }
}

}  // namespace

Filter::Filter(const Operation& op, const Geometry& g, const Machine& machine, bool depthwise,
               int fold)
    : loops_(machine.loops),
      g_(g),
      depthwise_(depthwise),
      channels_(g.output_channels * fold),
      group_(machine.loops_for(op.input()).group),
      weight_size_(depthwise ? machine.loops_for(op.input()).staged_size
                             : size_of(op.input().type)) {
  if (is_quantized(op.input().type)) {
    input_shift_ = signed_shift(op.input()) + (loops_.unsigned_inputs ? 128 : 0);
  }
  if (depthwise) {
    if (weight_size_ == 1) terms_ = terms_for(op.weights());
    for (int row = 0; row < g.rows.size; row += group_)
      for (int column = 0; column < g.columns.size; ++column)
        steps_.insert(steps_.end(), terms_, {row, column, 0});
    return;
  }
  const int columns = g.columns.dilation == 1 ? g.columns.size : 1;
  run_ = columns * g.input_channels;
  steps_.reserve(g.taps() / columns * divide_up(run_, group_));
  for (int row = 0; row < g.rows.size; ++row)
    for (int column = 0; column < g.columns.size; column += columns)
      for (int skip = 0; skip < run_; skip += group_) steps_.push_back({row, column, skip});
}

void Filter::pack(const Operation& op) {
  const Tensor& weights = op.weights();
  if (!weights_) weights_ = allocate(bytes());
  bias_.assign(round_up(channels_, loops_.lanes), 0);
  product_.weights = weights_.get();
  product_.steps = steps_.size();
  product_.end_channel = channels_;
  product_.bias = bias_.data();
  if (!depthwise_) {
    pack_dense(weights);
  } else {
    with_type(weights.type, [&](auto stored) {
      using Stored = decltype(stored);
      if constexpr (std::is_floating_point_v<Stored>) {
        pack_depthwise<float, float>(weights);
      } else {
        weight_size_ == 1 ? pack_depthwise<Stored, int8_t>(weights)
                          : pack_depthwise<Stored, int16_t>(weights);
      }
    });
  }
  pack_bias(op);
}

void Filter::pack_dense(const Tensor& weights) {
  const int depth = g_.taps() * g_.input_channels;
  const std::byte* rows = weights.data<std::byte>();
  std::vector<std::byte> reordered;
  if (g_.is_depthwise) {  // Of one input channel, so each output channel needs a row of its own.
    reordered.resize(weights.bytes());
    for (int i = 0; i < channels_ * depth; ++i) {
      std::memcpy(&reordered[i * weight_size_],
                  rows + g_.depthwise_weight_offset(i % depth, i / depth) * weight_size_,
                  weight_size_);
    }
    rows = reordered.data();
  }
  pack_rows(rows, channels_, signed_shift(weights), weights_.get());
  if (!is_quantized(weights.type)) return;
  loops_.sum_weights(product_, bias_.data());
  const int zero = weights.quantization.zero_point + signed_shift(weights);
  if (zero == 0) return;
  for (uint32_t& sum : bias_) sum -= uint32_t(zero) * depth;
  excess_weights_ = allocate(column_bytes());
  pack_rows(std::vector(depth, std::byte(zero)).data(), 1, 0, excess_weights_.get());
}

void Filter::pack_rows(const std::byte* rows, int count, uint8_t flip, std::byte* packed) const {
  const int lanes = loops_.lanes, group_bytes = group_ * weight_size_, pitch = lanes * group_bytes;
  const int runs = g_.taps() * g_.input_channels / run_, groups = run_ / group_,
            rest = run_ % group_;
  const auto move = group_bytes == 4 ? scatter<uint32_t> : scatter<uint16_t>;
  for (int first = 0; first < count; first += lanes, packed += column_bytes()) {
    if (rest > 0 || first + lanes > count) std::memset(packed, 0, column_bytes());
    for (int lane = 0; lane < std::min(lanes, count - first); ++lane) {
      std::byte* to = packed + lane * group_bytes;
      for (int run = 0; run < runs; ++run) {
        move(rows, groups, flip, to + run * divide_up(run_, group_) * pitch, pitch);
        rows += groups * group_bytes;
        for (int i = 0; i < rest; ++i)
          to[(run * (groups + 1) + groups) * pitch + i] = *rows++ ^ std::byte{flip};
      }
    }
  }
}

template <typename Stored, typename Packed>
void Filter::pack_depthwise(const Tensor& weights) {
  std::memset(weights_.get(), 0, bytes());
  const int lanes = loops_.lanes, pitch = lanes * group_, terms = terms_, group = group_;
  const int zero = weights.quantization.zero_point;
  const int tap_pitch = g_.depthwise_weight_offset(1, 0);
  for (int channel = 0; channel < channels_; ++channel) {
    const Stored* from =
        weights.data<Stored>() + g_.depthwise_weight_offset(0, channel % g_.output_channels);
    Packed* lane = reinterpret_cast<Packed*>(weights_.get() + channel / lanes * column_bytes()) +
                   channel % lanes * group;
    uint32_t sum = 0;
    for (int row = 0, place = 0; row < g_.rows.size; ++row) {
      Packed* to = lane + place;
      for (int column = g_.columns.size; column > 0; --column, from += tap_pitch) {
        auto rest = *from - zero;
        if constexpr (std::is_integral_v<Stored>) sum += rest;
        for (int term = 0; term < terms; ++term, to += pitch) {
          if constexpr (sizeof(Packed) == 1) {
            rest -= * to = std::clamp(rest, -128, 127);
          } else {
            *to = rest;
          }
        }
      }
      if (++place == group) place = 0, lane += g_.columns.size * terms * pitch;
    }
    bias_[channel] = sum;
  }
}

void Filter::pack_bias(const Operation& op) {
  const Quantization& input = op.input().quantization;
  const bool quantized = is_quantized(op.input().type);
  const double ratio = double{input.scale()} / op.output.quantization.scale();
  scales_.resize(bias_.size());
  product_.scales = scales_.data();
  for (int first = 0; first < channels_; first += g_.output_channels) {
    for (int channel = 0; channel < g_.output_channels; ++channel) {
      uint32_t bias = 0;
      if (op.bias())
        std::memcpy(&bias, op.bias()->data<char>() + channel * sizeof bias, sizeof bias);
      bias_[first + channel] = bias - bias_[first + channel] * (input.zero_point + input_shift_);
      if (quantized) scales_[first + channel] = ratio * op.weights().quantization.scale(channel);
    }
  }
}

}  // namespace nncore
