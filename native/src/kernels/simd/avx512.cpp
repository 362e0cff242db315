// The vector layer for AVX-512 with VNNI and VBMI: Ice Lake, Zen 4 and later.

// GCC 12 warns of the undefined vectors in its own header.
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>

#include "kernels/simd/vector.h"

namespace nncore {
namespace {

constexpr int kLanes = 16, kGroup = 4, kTilePixels = 8, kTileVectors = 3;
constexpr bool kUnsignedInputs = true;

using Floats = Vector<float, kLanes>;
using Words = Vector<uint32_t, kLanes>;
using Narrow = Vector<uint8_t, kLanes>;
using Chunk = Vector<uint8_t, kLanes * kGroup>;
using Operand = Chunk;

Floats splat(float value) { return _mm512_set1_ps(value); }
Floats mul_add(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
Floats max(Floats a, Floats b) { return _mm512_max_ps(a, b); }
Floats min(Floats a, Floats b) { return _mm512_min_ps(a, b); }
Floats reciprocal(Floats a) { return 1 / a; }
Floats to_floats(Words a) { return _mm512_cvtepi32_ps(__m512i(a)); }

Words widen(Narrow a) { return Words(_mm512_cvtepu8_epi32(__m128i(a))); }
Narrow narrow(Words a) { return Narrow(_mm512_cvtepi32_epi8(__m512i(a))); }

Operand to_operand(Chunk a) { return a; }
Operand spread(const std::byte* group) { return Operand(_mm512_set1_epi32(load<int32_t>(group))); }
Words dot(Words sums, Operand inputs, Operand weights) {
  return Words(_mm512_dpbusd_epi32(__m512i(sums), __m512i(inputs), __m512i(weights)));
}

Pair<Chunk> zip(Chunk a, Chunk b) {
  constexpr Words kPairs = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const Words low = kPairs * 0x02020202 + 0x41014000, high = low + 0x20202020;
  return {Chunk(_mm512_permutex2var_epi8(__m512i(a), __m512i(low), __m512i(b))),
          Chunk(_mm512_permutex2var_epi8(__m512i(a), __m512i(high), __m512i(b)))};
}

uint64_t first_bits(int count) { return (uint64_t{1} << count) - 1; }

template <typename V>
V load_part(const std::byte* from, int bytes) {
  if constexpr (sizeof(V) == 16) {
    return V(_mm_maskz_loadu_epi8(first_bits(bytes), from));
  } else {
    return V(_mm512_maskz_loadu_epi8(first_bits(bytes), from));
  }
}

template <typename V>
void store_part(std::byte* to, V value, int bytes) {
  if constexpr (sizeof(V) == 16) {
    _mm_mask_storeu_epi8(to, first_bits(bytes), __m128i(value));
  } else {
    _mm512_mask_storeu_epi8(to, first_bits(bytes), __m512i(value));
  }
}

}  // namespace
}  // namespace nncore

#include "kernels/loops/table.h"

constexpr nncore::Loops nncore::kAvx512 = nncore::loops_named("avx512");
