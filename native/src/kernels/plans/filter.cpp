#include "kernels/plans/filter.h"

#include <algorithm>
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

/// Moves the whole groups of four rows, `row_pitch` apart, into four lanes of successive steps.
template <typename Group>
void transpose(const std::byte* from, int row_pitch, int groups, uint8_t flip, std::byte* to,
               int step_pitch) {
  typedef Group Four __attribute__((vector_size(4 * sizeof(Group))));
  const auto low = [](Four a, Four b) { return Four{a[0], b[0], a[1], b[1]}; };
  const auto high = [](Four a, Four b) { return Four{a[2], b[2], a[3], b[3]}; };
  const Group flips = flip * 0x01010101u;
  for (int next = 0; next < groups; next += 4) {
    const int first = std::min(next, groups - 4);
    const auto row = [&](int i) {
      Four four;
      std::memcpy(&four, from + i * row_pitch + first * sizeof(Group), sizeof four);
      return four ^ flips;
    };
    const auto put = [&](int i, Four four) {
      std::memcpy(to + (first + i) * step_pitch, &four, sizeof four);
    };
    const Four a = row(0), b = row(1), c = row(2), d = row(3);
    put(0, low(low(a, c), low(b, d)));
    put(1, high(low(a, c), low(b, d)));
    put(2, low(high(a, c), high(b, d)));
    put(3, high(high(a, c), high(b, d)));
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
  run_ = (columns + (fold - 1) * g.columns.stride) * g.input_channels;
  runs_ = g.taps() / columns;
  steps_.reserve(runs_ * divide_up(run_, group_));
  for (int row = 0; row < g.rows.size; ++row)
    for (int column = 0; column < g.columns.size; column += columns)
      for (int skip = 0; skip < run_; skip += group_) steps_.push_back({row, column, skip});
}

void Filter::pack(const Operation& op) {
  const Tensor& weights = op.weights();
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
  const int depth = runs_ * run_;
  const std::byte* rows = weights.data<std::byte>();
  std::vector<std::byte> reordered;
  if (g_.is_depthwise) {  // Of one input channel, so each output channel needs a row of its own.
    reordered.resize(weights.bytes());
    for (int i = 0; i < g_.output_channels * g_.taps(); ++i) {
      std::memcpy(&reordered[i * weight_size_],
                  rows + g_.depthwise_weight_offset(i % g_.taps(), i / g_.taps()) * weight_size_,
                  weight_size_);
    }
    rows = reordered.data();
  }
  if (channels_ > g_.output_channels) {
    reordered = folded(rows, weights.quantization.zero_point);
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

/// Each pixel of a fold gets the same rows of bytes, one stride further along a wider window.
std::vector<std::byte> Filter::folded(const std::byte* rows, int zero_point) const {
  std::vector wide(size_t(channels_) * runs_ * run_, std::byte(zero_point));
  const int width = g_.columns.size * g_.input_channels, each = g_.output_channels * runs_;
  for (int i = 0; i < channels_ * runs_; ++i) {
    std::memcpy(&wide[i * run_ + i / each * g_.columns.stride * g_.input_channels],
                rows + i % each * width, width);
  }
  return wide;
}

void Filter::pack_rows(const std::byte* rows, int count, uint8_t flip, std::byte* packed) const {
  const int lanes = loops_.lanes, group_bytes = group_ * weight_size_, pitch = lanes * group_bytes;
  const int run_bytes = run_ * weight_size_, row_bytes = runs_ * run_bytes;
  const int groups = run_ / group_, steps = divide_up(run_, group_);
  const auto move = group_bytes == 4 ? transpose<uint32_t> : transpose<uint16_t>;
  for (int first = 0; first < count; first += lanes, packed += column_bytes()) {
    if (steps > groups || first + lanes > count) std::memset(packed, 0, column_bytes());
    const int used = std::min(lanes, count - first), in_fours = groups < 4 ? 0 : used / 4 * 4;
    for (int lane = 0; lane < used; ++lane) {
      for (int run = 0; run < runs_; ++run) {
        const std::byte* from = rows + (first + lane) * row_bytes + run * run_bytes;
        std::byte* to = packed + run * steps * pitch + lane * group_bytes;
        if (lane < in_fours && lane % 4 == 0) move(from, row_bytes, groups, flip, to, pitch);
        for (int step = lane < in_fours ? groups : 0; step < steps; ++step) {
          for (int i = 0, at = step * group_bytes; i < group_bytes && at + i < run_bytes; ++i) {
            to[step * pitch + i] = from[at + i] ^ std::byte{flip};
          }
        }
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
  const std::byte* biases = op.bias() ? op.bias()->data<std::byte>() : nullptr;
  const Quantization& weights = op.weights().quantization;
  const uint32_t zero = input.zero_point + input_shift_;
  for (int first = 0; first < channels_; first += g_.output_channels) {
    for (int channel = 0; channel < g_.output_channels; ++channel) {
      uint32_t bias = 0;
      if (biases) std::memcpy(&bias, biases + channel * sizeof bias, sizeof bias);
      bias_[first + channel] = bias - bias_[first + channel] * zero;
      if (quantized) scales_[first + channel] = ratio * weights.scale(channel);
    }
  }
}

}  // namespace nncore
