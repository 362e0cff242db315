// Functions of each value, or of each row.
#pragma once

#include "kernels/loops/functions.h"

namespace nncore {
namespace {

/// Calls `body(a, b, output)` on the start of each row.
template <typename Body>
void for_each_row(const Mapping& m, Body body) {
  for (int row = 0; row < m.rows; ++row) {
    body(m.a.data + row * m.a.pitch, m.b.data + row * m.b.pitch, m.output + row * m.output_pitch);
  }
}

/// For rows of exactly one `Block`.
template <typename Block>
void copy_short_rows(const Mapping& m) {
  for_each_row(m, [](const std::byte* input, const std::byte*, std::byte* output) {
    store(output, load<Block>(input));
  });
}

template <typename T>
NNCORE_LOOP void copy(const Mapping& mapping) {
  const Mapping m = mapping;
  const int bytes = m.count * kSize<T>;
  if (bytes == 1) return copy_short_rows<uint8_t>(m);
  if (bytes == 4 && !m.a.repeats) return copy_short_rows<uint32_t>(m);
  if (bytes == 8 && !m.a.repeats) return copy_short_rows<uint64_t>(m);
  with_widest_bytes(bytes, [&](auto block) {
    using Block = decltype(block);
    using Quads = Vector<uint32_t, sizeof(Block) / 4>;
    for_each_row(m, [&](const std::byte* input, const std::byte*, std::byte* output) {
      if (m.a.repeats) {
        block =
            kIsFloat<T> ? Block(Quads{} + load<uint32_t>(input)) : Block{} + load<uint8_t>(input);
      }
      in_blocks<kSize<Block>>(bytes, [&](int first, int count) {
        store(output + first, m.a.repeats ? block : load<Block>(input + first, count), count);
      });
    });
  });
}

template <typename From, typename To, Floats (*function)(Floats)>
NNCORE_LOOP void unary(const Mapping& mapping) {
  const Mapping m = mapping;
  const Reader<From> read(m.a.decoder);
  const Writer<To> write(m.encoder);
  for_each_row(m, [&](const std::byte* input, const std::byte*, std::byte* output) {
    map_blocks(
        m.count, [&](int first, int count) { return function(read(input, first, count)); },
        [&](int first, int count, Floats real) { write(output, first, count, real); });
  });
}

/// A layer may have a faster overload. `count` is at most a vector of bytes.
template <typename Count>
void look_up_block(const uint8_t* table, const uint8_t* input, uint8_t* output, Count count) {
  NNCORE_UNROLLED
  for (int i = 0; i < count; ++i) output[i] = table[input[i]];
}

NNCORE_LOOP void look_up(const uint8_t* table, const uint8_t* input, uint8_t* output, int total) {
  int first = 0;
  for (; first + kSize<Words> <= total; first += kSize<Words>) {
    look_up_block(table, input + first, output + first, kSize<Words>);
  }
  if (first < total) look_up_block(table, input + first, output + first, total - first);
}

template <typename T, Floats (*function)(Floats, Floats)>
NNCORE_LOOP void binary(const Mapping& mapping) {
  const Mapping m = mapping;
  const Reader<T> read_a(m.a.decoder), read_b(m.b.decoder);
  const Writer<T> write(m.encoder);
  const auto map_rows = [&](auto left, auto right) {
    for_each_row(m, [&](const std::byte* a, const std::byte* b, std::byte* output) {
      map_blocks(
          m.count,
          [&](int first, int count) {
            return function(left(a, first, count), right(b, first, count));
          },
          [&](int first, int count, Floats real) { write(output, first, count, real); });
    });
  };
  if (!m.a.repeats && !m.b.repeats) return map_rows(read_a, read_b);
  const auto maybe_repeated = [](const Reader<T>& read, bool repeats) {
    return [=](const std::byte* row, int first, int count) {
      return repeats ? read.repeated(row) : read(row, first, count);
    };
  };
  map_rows(maybe_repeated(read_a, m.a.repeats), maybe_repeated(read_b, m.b.repeats));
}

/// Each byte gets its position as low bits, which count down, so that the first of equals wins.
NNCORE_LOOP void arg_max(const Mapping& mapping) {
  constexpr int kBits = 23, kLast = (1 << kBits) - 1;
  const Mapping m = mapping;
  const Ints countdown = kLast - lane_indices();
  for_each_row(m, [&](const std::byte* input, const std::byte*, std::byte* output) {
    Ints best = {};
    in_blocks(m.count, [&](int first, int count) {
      const Ints bytes = Ints(widen(load<Narrow>(input + first, count)) ^ m.a.decoder.flip);
      const Ints keys = bytes << kBits | (countdown - first);
      best = larger(best, count < kLanes ? new_lanes(first, count, keys, best) : keys);
    });
    const int64_t index = ~fold<int32_t>(best, [](auto a, auto b) { return larger(a, b); }) & kLast;
    m.output_pitch == sizeof index ? store(output, index) : store(output, int32_t(index));
  });
}

template <typename T>
NNCORE_LOOP void softmax(const Mapping& mapping, float beta, float* scratch) {
  const Mapping m = mapping;
  const Reader<T> read(m.a.decoder);
  const Writer<T> write(m.encoder);
  const auto slot = [&](int first) { return scratch + ((first + kLanes - 1) & -kLanes); };
  for_each_row(m, [&](const std::byte* input, const std::byte*, std::byte* output) {
    Floats largest = read.repeated(input), total = splat(0);
    in_blocks(m.count, [&](int first, int count) {
      const Floats values = read(input, first, count);
      store(slot(first), values);
      largest = max(largest, count < kLanes ? new_lanes(first, count, values, largest) : values);
    });
    largest = splat(fold(largest, [](auto a, auto b) { return larger(a, b); }));
    in_blocks(m.count, [&](int first, int count) {
      const Floats weights = exponential((load<Floats>(slot(first)) - largest) * splat(beta));
      store(slot(first), weights);
      total = total + new_lanes(first, count, weights, splat(0));
    });
    const Floats share = splat(1 / sum_of_lanes(total));
    in_blocks(m.count, [&](int first, int count) {
      write(output, first, count, load<Floats>(slot(first)) * share);
    });
  });
}

}  // namespace
}  // namespace nncore
