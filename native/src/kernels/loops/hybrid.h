// A row of floats times a filter of bytes, on the products of bytes.
#pragma once

#include "kernels/loops/products.h"
#include "kernels/loops/staging.h"

namespace nncore {
namespace {

/// Returns what the last digit counts. That is not finite if a value is not.
float write_digits(const HybridProduct& h) {
  const Reader<float> read({});
  // The bits of magnitudes compare as they do, with NaN above all.
  Ints largest = as<Ints>(splat(1e-30f));
  in_blocks(h.depth, [&](int first, int count) {
    largest = larger(largest, as<Ints>(read(h.row, first, count)) & INT32_MAX);
  });
  const float unit =
      as<float>(fold<int32_t>(largest, [](auto a, auto b) { return larger(a, b); })) * 0x1.01p-22f;
  const Floats scale = splat(1 / unit);
  in_blocks(h.depth, [&](int first, int count) {
    const Floats rounded = mul_add(read(h.row, first, count), scale, splat(kRounder));
    // Each digit is from -128 to 127, and is stored plus 128.
    const Words digits = as<Words>(rounded) - as<uint32_t>(kRounder) + 0x808080;
    NNCORE_UNROLLED
    for (int i = 0; i < HybridProduct::kDigits; ++i)
      store(h.digits + i * h.pitch + first, narrow(digits >> 8 * i));
  });
  return unit;
}

template <int kVectors>
void hybrid_panel(const HybridProduct& h, const Product& p, int vector, float unit) {
  const Writer<float> write(p.encoder);
  Words sums[HybridProduct::kDigits][kVectors];
  NNCORE_UNROLLED
  for (int v = 0; v < kVectors; ++v)
    sums[0][v] = sums[1][v] = sums[2][v] = load<Words>(p.bias + (vector + v) * kLanes);
  accumulate<Terms<uint8_t, false>>(p, 0, vector, sums);
  NNCORE_UNROLLED
  for (int v = 0; v < kVectors; ++v) {
    const int channel = (vector + v) * kLanes;
    const Floats upper = mul_add(to_floats(sums[2][v]), splat(256), to_floats(sums[1][v]));
    const Floats sum =
        mul_add(upper, splat(256), to_floats(sums[0][v])) * load<Floats>(p.scales + channel);
    write(p.output, channel, smaller(p.end_channel - channel, kLanes),
          mul_add(sum, splat(unit), load<Floats>(h.bias + channel)));
  }
}

NNCORE_LOOP void hybrid_product(const HybridProduct& hybrid, const Product& product) {
  constexpr int kVectors = kTilePixels / 2;
  const HybridProduct h = hybrid;
  const Product p = product;
  const float unit = write_digits(h);
  Staging all{};
  all.image = all.blank = h.digits;
  all.image_rows = all.rows = 1;
  all.count = HybridProduct::kDigits * h.pitch;
  all.flip = kUnsignedInputs ? 0 : 128;
  all.staged = h.staged;
  stage<uint8_t, 1>(all);
  int vector = p.first_channel / kLanes;
  const int end = (p.end_channel + kLanes - 1) / kLanes;
  for (; vector + kVectors <= end; vector += kVectors) hybrid_panel<kVectors>(h, p, vector, unit);
  for (; vector < end; ++vector) hybrid_panel<1>(h, p, vector, unit);
}

}  // namespace
}  // namespace nncore
