// Outputs that each come from a window of input pixels: pools, means and resizes.
#pragma once

#include "kernels/loops/values.h"

namespace nncore {
namespace {

template <typename Body>
void for_each_pixel(const Reduction& r, Reduction::Columns window, Body body) {
  for (int row = 0; row < r.rows; ++row) {
    const std::byte* first = r.input + row * r.row_pitch + window.offset;
    for (int column = 0; column < window.count; ++column) body(first + column * r.column_pitch);
  }
}

/// A sum in each lane. Bytes are summed as integers, which stays exact in a large window.
template <typename T>
class Total {
 public:
  explicit Total(const Decoder& decoder) : decoder_(decoder) {}

  /// Takes the lanes that are set in `mask`.
  void add(const std::byte* data, int first, int count, Words mask = ~Words{}) {
    if constexpr (kIsFloat<T>) {
      floats_ = floats_ + as<Floats>(load<Words>(data + first * kSize<T>, count * kSize<T>) & mask);
    } else {
      bytes_ += (widen(load<Narrow>(data + first, count)) ^ decoder_.flip) & mask;
    }
  }

  /// The real sums times `share`, given how many values each lane has taken.
  Floats scaled(Words counts, float share) const {
    const Floats sums = kIsFloat<T> ? floats_ : to_floats(bytes_ - counts * decoder_.zero);
    return sums * splat(decoder_.scale * share);
  }

 private:
  Decoder decoder_;
  Floats floats_ = splat(0);
  Words bytes_ = {};
};

template <typename T>
NNCORE_LOOP void average(const Reduction& reduction) {
  const Reduction r = reduction;
  const Writer<T> write(r.encoder);
  for (int x = 0; x < r.outputs; ++x) {
    const Reduction::Columns window = r.windows[x];
    const int pixels = r.rows * window.count;
    const float share = 1.0f / pixels;
    const auto finish = [&](const Total<T>& total, int first, int count) {
      write(r.output, x * r.channels + first, count, total.scaled(Words{} + pixels, share));
    };
    // One sum alone would wait on itself, and use only part of each cache line.
    int done = 0;
    for (; done + 4 * kLanes <= r.channels; done += 4 * kLanes) {
      const Total<T> empty(r.decoder);
      Total<T> totals[] = {empty, empty, empty, empty};
      for_each_pixel(r, window, [&](const std::byte* pixel) {
        NNCORE_UNROLLED
        for (int v = 0; v < 4; ++v) totals[v].add(pixel, done + v * kLanes, kLanes);
      });
      NNCORE_UNROLLED
      for (int v = 0; v < 4; ++v) finish(totals[v], done + v * kLanes, kLanes);
    }
    in_blocks(r.channels, [&](int first, int count) {
      if (first + count <= done) return;
      Total<T> total(r.decoder);
      for_each_pixel(r, window, [&](const std::byte* pixel) { total.add(pixel, first, count); });
      finish(total, first, count);
    });
  }
}

template <typename T>
NNCORE_LOOP void average_all(const Reduction& reduction) {
  const Reduction r = reduction;
  const Writer<T> write(r.encoder);
  Words per_pixel = {};  // How many of a pixel's values each lane takes.
  in_blocks(r.channels, [&](int first, int count) {
    per_pixel += new_lanes(first, count, Words{} + 1, Words{});
  });
  for (int x = 0; x < r.outputs; ++x) {
    Total<T> total(r.decoder);
    for_each_pixel(r, r.windows[x], [&](const std::byte* pixel) {
      in_blocks(r.channels, [&](int first, int count) {
        total.add(pixel, first, count, new_lanes(first, count, ~Words{}, Words{}));
      });
    });
    const int pixels = r.rows * r.windows[x].count;
    const Floats shares = total.scaled(per_pixel * pixels, 1.0f / (pixels * r.channels));
    write(r.output, x, 1, splat(sum_of_lanes(shares)));
  }
}

/// Bytes are compared as they are, a whole vector of them at a time.
template <typename T, typename Bytes>
void maximum_in(const Reduction& r) {
  const auto bound = [&](float real) {
    if constexpr (kIsFloat<T>) {
      return splat(real);
    } else {
      return Bytes{} + uint8_t(as<uint32_t>(real) ^ r.decoder.flip);
    }
  };
  const auto low = bound(r.encoder.low), high = bound(r.encoder.high);
  const int bytes = r.channels * kSize<T>;
  for (int x = 0; x < r.outputs; ++x) {
    in_blocks<kSize<Bytes>>(bytes, [&](int first, int count) {
      auto largest = low;
      for_each_pixel(r, r.windows[x], [&](const std::byte* pixel) {
        if constexpr (kIsFloat<T>) {
          largest = max(load<Floats>(pixel + first, count), largest);
        } else {
          largest = larger(load<Bytes>(pixel + first, count) ^ r.decoder.flip, largest);
        }
      });
      if constexpr (kIsFloat<T>) {
        store(r.output + x * bytes + first, min(high, largest), count);
      } else {
        store(r.output + x * bytes + first, smaller(high, largest) ^ r.decoder.flip, count);
      }
    });
  }
}

template <typename T>
NNCORE_LOOP void maximum(const Reduction& reduction) {
  const Reduction r = reduction;
  if constexpr (kIsFloat<T>) {
    maximum_in<T, Floats>(r);
  } else {
    with_widest_bytes(r.channels, [&](auto bytes) { maximum_in<T, decltype(bytes)>(r); });
  }
}

template <typename T>
NNCORE_LOOP void interpolate(const Interpolation& interpolation) {
  const Interpolation r = interpolation;
  const Reader<T> read(r.decoder);
  const Writer<T> write(r.encoder);
  const auto mix = [](Floats low, Floats high, float fraction) {
    return mul_add(high - low, splat(fraction), low);
  };
  for (int x = 0; x < r.outputs; ++x) {
    const Interpolation::Column column = r.columns[x];
    in_blocks(r.channels, [&](int first, int count) {
      const auto along = [&](const std::byte* row) {
        return mix(read(row + column.left, first, count), read(row + column.right, first, count),
                   column.fraction);
      };
      write(r.output, x * r.channels + first, count,
            mix(along(r.top), along(r.bottom), r.fraction));
    });
  }
}

}  // namespace
}  // namespace nncore
