// Functions of each value, or of each row.
#pragma once

#include "kernels/loops/values.h"

namespace nncore {
namespace {

/// e^x = 2^n * e^r with |r| <= ln(2) / 2, to about 2e-7. It is exactly zero below -88.
Floats exponential(Floats x) {
  x = min(splat(88), max(splat(-88), x));
  const Floats biased = mul_add(x, splat(1.44269504f), splat(kRounder + 127));
  const Floats n = biased - splat(kRounder + 127);
  // ln(2) in two parts, of which the first multiplies exactly.
  const Floats r = mul_add(n, splat(-1.42860677e-6f), mul_add(n, splat(-0x1.62e4p-1f), x));
  constexpr float kTaylor[] = {1.0f / 120, 1.0f / 24, 1.0f / 6, 1.0f / 2, 1, 1};
  Floats series = splat(1.0f / 720);
  NNCORE_UNROLLED
  for (const float term : kTaylor) series = mul_add(series, r, splat(term));
  return series * as<Floats>(as<Words>(biased) << 23);
}

Floats identity(Floats x) { return x; }
Floats logistic(Floats x) { return reciprocal(splat(1) + exponential(splat(0) - x)); }
Floats sum(Floats a, Floats b) { return a + b; }
Floats times(Floats a, Floats b) { return a * b; }

/// Calls `body(a, b, output)` on the start of each row.
template <typename Body>
void for_each_row(const Mapping& m, Body body) {
  for (int row = 0; row < m.rows; ++row) {
    body(m.a.data + row * m.a.pitch, m.b.data + row * m.b.pitch, m.output + row * m.output_pitch);
  }
}

template <typename T>
NNCORE_LOOP void copy(const Mapping& mapping) {
  const Mapping m = mapping;
  with_widest_bytes(m.count * kSize<T>, [&](auto block) {
    using Block = decltype(block);
    for_each_row(m, [&](const std::byte* input, const std::byte*, std::byte* output) {
      in_blocks<kSize<Block>>(m.count * kSize<T>, [&](int first, int count) {
        store(output + first, load<Block>(input + first, count), count);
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
    in_blocks(m.count, [&](int first, int count) {
      write(output, first, count, function(read(input, first, count)));
    });
  });
}

/// A layer may have a faster overload. `count` is at most a vector of bytes.
template <typename Count>
void look_up_block(const uint8_t* table, const uint8_t* input, uint8_t* output, Count count) {
  NNCORE_UNROLLED
  for (int i = 0; i < count; ++i) output[i] = table[input[i]];
}

NNCORE_LOOP void look_up(const uint8_t* table, const uint8_t* input, uint8_t* output, int total) {
  in_blocks<kSize<Words>>(total, [&](int first, int count) {
    look_up_block(table, input + first, output + first, count);
  });
}

/// The function commutes, so only `b` ever needs to repeat.
template <typename T, Floats (*function)(Floats, Floats)>
NNCORE_LOOP void binary(const Mapping& mapping) {
  const Mapping m = mapping;
  const Reader<T> read_a(m.a.decoder), read_b(m.b.decoder);
  const Writer<T> write(m.encoder);
  for_each_row(m, [&](const std::byte* a, const std::byte* b, std::byte* output) {
    const Floats only = read_b.repeated(b);
    in_blocks(m.count, [&](int first, int count) {
      const Floats right = m.b.repeats ? only : read_b(b, first, count);
      write(output, first, count, function(read_a(a, first, count), right));
    });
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
