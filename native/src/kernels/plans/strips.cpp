// The 3x3 depthwise convolution of bytes that mobile networks are built from.
#include "kernels/plans/strips.h"

#include <algorithm>

#include "base/buffer.h"
#include "kernels/plans/plans.h"

namespace nncore {
namespace {

constexpr int kWidth = Strips::kWidth;
/// A strip this long leaves its rows in the level 1 cache for the next one.
constexpr int kBandRows = 16;
/// Keeps the tables small.
constexpr int kMaxRowBytes = 1 << 20;

bool fits(const Operation& op, const Geometry& g) {
  return g.is_depthwise && g.multiplier() == 1 && is_quantized(op.input().type) &&
         g.layout == Layout::NHWC && g.weight_layout == WeightLayout::HWO && g.rows.size == 3 &&
         g.columns.size == 3 && g.rows.stride <= 2 && g.rows.dilation == 1 &&
         int64_t{g.columns.input + g.columns.span()} * g.input_channels <= kMaxRowBytes &&
         // With a stride, a strip holds only one pixel.
         (g.columns.stride == 1 || g.input_channels >= kWidth / 2);
}

/// For a strip that starts at `channel`, and goes on into the next pixels.
void pack(const Operation& op, const Strips& s, int channel, Strips::Filter& filter) {
  const Tensor& weights = op.weights();
  const int channels = weights.shape[3], zero = weights.quantization.zero_point;
  const int flip = weights.type == DataType::UInt8 ? 128 : 0;
  const uint8_t* stored = weights.data<uint8_t>();
  const double ratio = double{op.input().quantization.scale()} / op.output.quantization.scale();
  for (int byte = 0; byte < kWidth; ++byte, channel = channel + 1 < channels ? channel + 1 : 0) {
    const int vector = byte / 4 % 4, lane = byte / 16 * 4 + byte % 4;
    int sum = 9 * (flip - zero);
#pragma GCC unroll 9
    for (int tap = 0; tap < 9; ++tap) {
      const int8_t weight = stored[tap * channels + channel] ^ flip;
      filter.weights[tap / 3][vector][lane][tap % 3] = weight;
      sum += weight;
    }
    const uint32_t bias = op.bias() ? op.bias()->data<int32_t>()[channel] : 0;
    filter.bias[vector][lane] = bias - sum * (s.zero ^ s.flip);
    filter.scales[vector][lane] = ratio * weights.quantization.scale(channel);
  }
}

struct Tables {
  std::vector<Strips::Strip> strips;
  std::vector<Strips::Filter> filters;
};

void tabulate(const Operation& op, const Geometry& g, const Strips& s, Tables& tables) {
  const int channels = g.input_channels;
  std::vector<int> filter_of(channels, -1);
  int filters = 0;
  for_each_strip(g, kWidth, [&](int input, int output, auto inside) {
    tables.strips.push_back(
        {input, output, {inside(0), inside(1), inside(2)}, inside(std::nullopt), nullptr});
    if (filter_of[output % channels] < 0) filter_of[output % channels] = filters++;
  });
  tables.filters.resize(filters);
  for (int channel = 0; channel < channels; ++channel) {
    if (filter_of[channel] >= 0) pack(op, s, channel, tables.filters[filter_of[channel]]);
  }
  for (Strips::Strip& strip : tables.strips) {
    strip.filter = &tables.filters[filter_of[strip.output % channels]];
  }
}

}  // namespace

Plan plan_strips(const Operation& op, const Machine& machine) {
  const Geometry g = geometry_of(op);
  if (!machine.loops.strips || !fits(op, g)) return std::nullopt;
  const int offset = 128 - decoder_of(op.weights()).zero;
  if (offset > 127) return std::nullopt;

  Strips all{};
  all.image = op.input().data<std::byte>();
  all.image_rows = g.rows.input;
  all.image_pitch = g.columns.input * g.input_channels;
  all.tap_pitch = g.columns.dilation * g.input_channels;
  all.stride = g.rows.stride;
  all.zero = op.input().quantization.zero_point;
  all.flip = decoder_of(op.input()).flip;
  all.weight_offset = offset;
  all.output = op.output.data<std::byte>();
  all.output_pitch = g.columns.output * g.input_channels;
  all.encoder = encoder_of(op);
  const auto tables = std::make_shared<Tables>();
  tabulate(op, g, all, *tables);
  all.strips = tables->strips.data();
  all.count = tables->strips.size();

  const auto share = [all, tables, sweep = g.rows, loop = machine.loops.strips](int row, int end,
                                                                                std::byte*) {
    for (Strips s; row < end; row += s.rows) {
      const int image = row / sweep.output, y = row % sweep.output;
      const int left = std::min(end - row, sweep.output - y);
      s = all;
      s.image += image * s.image_rows * s.image_pitch;
      s.first_row = sweep.source(y, 0);
      s.rows = divide_up(left, divide_up(left, kBandRows));
      s.output += row * s.output_pitch;
      loop(s);
    }
  };
  Workload workload = machine.split("depthwise 3x3", g.batch * g.rows.output,
                                    machine.parts_for(6.0 * op.output.elements()), share);
  workload.packs_weights = true;
  return workload;
}

}  // namespace nncore
