// What the layers of 256 bits share: all but the products of bytes.
#pragma once

#include <immintrin.h>

#include "kernels/simd/unmasked.h"

namespace nncore {
namespace {

constexpr int kLanes = 8, kTilePixels = 6, kTileVectors = 2;

using Floats = Vector<float, kLanes>;
using Words = Vector<uint32_t, kLanes>;
using Narrow = int64_t;

Floats splat(float value) { return _mm256_set1_ps(value); }
Floats mul_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
Floats quotient(Floats a, Floats b) { return a / b; }
Floats reciprocal(Floats a) { return 1 / a; }
Floats square_root(Floats a) { return _mm256_sqrt_ps(a); }
Floats to_floats(Words a) { return _mm256_cvtepi32_ps(__m256i(a)); }

Words widen(Narrow a) { return Words(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(a))); }
Narrow narrow(Words a) {
  const __m256i halves = _mm256_shuffle_epi8(__m256i(a), _mm256_set1_epi32(0x0c080400));
  return _mm256_permutevar8x32_epi32(halves, _mm256_set1_epi64x(int64_t{4} << 32))[0];
}

}  // namespace
}  // namespace nncore
