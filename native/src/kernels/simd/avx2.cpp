// The vector layer for AVX2 with FMA.
#include <immintrin.h>

#include "kernels/simd/unmasked.h"

namespace nncore {
namespace {

constexpr int kLanes = 8, kGroup = 2, kTilePixels = 6, kTileVectors = 2;
constexpr bool kUnsignedInputs = false;

using Floats = Vector<float, kLanes>;
using Words = Vector<uint32_t, kLanes>;
using Narrow = int64_t;
using Chunk = Vector<uint8_t, kLanes * kGroup>;
// The instruction that multiplies bytes saturates, so they are multiplied as 16 bits.
using Operand = Vector<int16_t, kLanes * kGroup>;

Floats splat(float value) { return _mm256_set1_ps(value); }
Floats mul_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
Floats reciprocal(Floats a) { return 1 / a; }
Floats to_floats(Words a) { return _mm256_cvtepi32_ps(__m256i(a)); }

Words widen(Narrow a) { return Words(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(a))); }
Narrow narrow(Words a) {
  const __m256i halves = _mm256_shuffle_epi8(__m256i(a), _mm256_set1_epi32(0x0c080400));
  return _mm256_permutevar8x32_epi32(halves, _mm256_set1_epi64x(int64_t{4} << 32))[0];
}

Operand to_operand(Chunk a) { return Operand(_mm256_cvtepi8_epi16(__m128i(a))); }
Operand spread(const std::byte* group) { return Operand(_mm256_set1_epi32(load<int32_t>(group))); }
Words dot(Words sums, Operand inputs, Operand weights) {
  return sums + Words(_mm256_madd_epi16(__m256i(inputs), __m256i(weights)));
}

Pair<Chunk> zip(Chunk a, Chunk b) {
  return {Chunk(_mm_unpacklo_epi8(__m128i(a), __m128i(b))),
          Chunk(_mm_unpackhi_epi8(__m128i(a), __m128i(b)))};
}

}  // namespace
}  // namespace nncore

#include "kernels/loops/table.h"

constexpr nncore::Loops nncore::kAvx2 = nncore::loops_named("avx2");
