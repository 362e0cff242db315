// The gates of an LSTM.
#pragma once

#include "kernels/loops/functions.h"

namespace nncore {
namespace {

Floats kept_as(const Recurrence::Grid& grid, Floats real) {
  real = min(splat(grid.high), max(splat(grid.low), real));
  if (grid.step == 0) return real;
  const Floats steps = mul_add(real, splat(1 / grid.step), splat(kRounder)) - splat(kRounder);
  return steps * splat(grid.step);
}

NNCORE_LOOP void lstm_step(const Recurrence& recurrence, const LstmStep& step) {
  const Recurrence r = recurrence;
  const LstmStep s = step;
  const Reader<float> read({});
  const auto next_states = [&](int first, int count) {
    const auto gate = [&](int which) {
      const int at = which * s.units + first;
      return kept_as(r.gate,
                     kept_as(r.gate, read(s.given, at, count)) + read(s.fed_back, at, count));
    };
    const Floats added = logistic(gate(0)) * hyperbolic_tangent(gate(2));
    const Floats cell =
        kept_as(r.cell, mul_add(logistic(gate(1)), read(s.cell, first, count), added));
    return Pair<Floats>{cell, kept_as(r.hidden, logistic(gate(3)) * hyperbolic_tangent(cell))};
  };
  map_blocks(s.units, next_states, [&](int first, int count, Pair<Floats> states) {
    const int at = first * kSize<float>, bytes = count * kSize<float>;
    store(s.cell + at, states.low, bytes);
    store(s.hidden + at, states.high, bytes);
    store(s.output + at, states.high, bytes);
  });
}

}  // namespace
}  // namespace nncore
