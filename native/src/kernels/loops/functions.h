// Functions of each lane.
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
Floats inverse_root(Floats x) { return quotient(splat(1), square_root(x)); }

Floats hard_swish(Floats x) {
  return x * min(splat(1), max(splat(0), mul_add(x, splat(1.0f / 6), splat(0.5f))));
}

/// Near zero a series takes over, as the difference would lose its digits.
Floats hyperbolic_tangent(Floats x) {
  const Floats far = mul_add(logistic(x + x), splat(2), splat(-1)), square = x * x;
  const Floats near = mul_add(x * square, mul_add(square, splat(2.0f / 15), splat(-1.0f / 3)), x);
  return as<Floats>(as<Words>(square) < as<uint32_t>(0.01f) ? as<Ints>(near) : as<Ints>(far));
}

Floats sum(Floats a, Floats b) { return a + b; }
Floats difference(Floats a, Floats b) { return a - b; }
Floats times(Floats a, Floats b) { return a * b; }
Floats squared_gap(Floats a, Floats b) { return (a - b) * (a - b); }
Floats prelu(Floats x, Floats slope) { return mul_add(min(splat(0), x), slope, max(splat(0), x)); }

}  // namespace
}  // namespace nncore
