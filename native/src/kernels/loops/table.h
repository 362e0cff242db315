// Every loop, written over the vector layer that was defined before this header.
#pragma once

#include "kernels/loops/hybrid.h"
#include "kernels/loops/mappings.h"
#include "kernels/loops/products.h"
#include "kernels/loops/recurrence.h"
#include "kernels/loops/staging.h"
#include "kernels/loops/windows.h"

namespace nncore {
namespace {

template <typename T>
constexpr TypedLoops loops_for() {
  constexpr int kRows = kIsFloat<T> ? 1 : kGroup;
  TypedLoops loops{};
  loops.group = kRows;
  loops.staged_size = kIsFloat<T> ? kSize<T> : kSize<Operand> / kSize<Chunk>;
  loops.stage = stage<T, 1>;
  loops.stage_interleaved = stage<T, kRows>;
  loops.dense = product<T, false>;
  loops.depthwise = product<T, true>;
  loops.copy = copy<T>;
  loops.add = binary<T, sum>;
  loops.subtract = binary<T, difference>;
  loops.multiply = binary<T, times>;
  loops.divide = binary<T, quotient>;
  loops.greater = binary<T, max>;
  loops.lesser = binary<T, min>;
  loops.squared_gap = binary<T, squared_gap>;
  loops.prelu = binary<T, prelu>;
  if constexpr (kIsFloat<T>) {
    loops.logistic = unary<T, T, logistic>;
    loops.tanh = unary<T, T, hyperbolic_tangent>;
    loops.hard_swish = unary<T, T, hard_swish>;
    loops.sqrt = unary<T, T, square_root>;
    loops.rsqrt = unary<T, T, inverse_root>;
  }
  loops.to_floats = unary<T, float, identity>;
  loops.to_bytes = unary<T, uint8_t, identity>;
  loops.softmax = softmax<T>;
  loops.average = average<T>;
  loops.average_all = average_all<T>;
  loops.maximum = maximum<T>;
  loops.interpolate = interpolate<T>;
  return loops;
}

/// A constant, since code that ran at start-up could use instructions that the CPU lacks.
constexpr Loops loops_named(const char* name, void (*strips)(const Strips&) = nullptr,
                            void (*float_strips)(const FloatStrips&) = nullptr) {
  return {name,
          kLanes,
          kTilePixels,
          kUnsignedInputs,
          loops_for<float>(),
          loops_for<uint8_t>(),
          sum_pixels<kTilePixels>,
          sum_weights,
          look_up,
          arg_max,
          hybrid_product,
          lstm_step,
          strips,
          float_strips};
}

}  // namespace
}  // namespace nncore
