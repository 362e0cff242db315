// The vector layer that every x86-64 CPU has.
#include <emmintrin.h>

#include "kernels/simd/unmasked.h"

namespace nncore {
namespace {

constexpr int kLanes = 4, kGroup = 2, kTilePixels = 4, kTileVectors = 2;
constexpr bool kUnsignedInputs = false;

using Floats = Vector<float, kLanes>;
using Words = Vector<uint32_t, kLanes>;
using Narrow = int32_t;
using Chunk = Vector<uint8_t, kLanes * kGroup>;
using Operand = Vector<int16_t, kLanes * kGroup>;

Floats splat(float value) { return _mm_set1_ps(value); }
Floats mul_add(Floats a, Floats b, Floats c) { return a * b + c; }
Floats max(Floats a, Floats b) { return _mm_max_ps(a, b); }
Floats min(Floats a, Floats b) { return _mm_min_ps(a, b); }
Floats quotient(Floats a, Floats b) { return a / b; }
Floats reciprocal(Floats a) { return 1 / a; }
Floats square_root(Floats a) { return _mm_sqrt_ps(a); }
Floats to_floats(Words a) { return _mm_cvtepi32_ps(__m128i(a)); }

Words widen(Narrow a) {
  return Words(_mm_unpacklo_epi16(_mm_unpacklo_epi8(_mm_cvtsi32_si128(a), __m128i{}), __m128i{}));
}
Narrow narrow(Words a) {
  const __m128i halves = _mm_packs_epi32(__m128i(a & 255), __m128i{});
  return _mm_cvtsi128_si32(_mm_packus_epi16(halves, halves));
}

__m128i interleaved(Chunk a, Chunk b) {
  return _mm_unpacklo_epi8(_mm_cvtsi64_si128(as<int64_t>(a)), _mm_cvtsi64_si128(as<int64_t>(b)));
}

Operand to_operand(Chunk a) { return Operand(interleaved(a, a)) >> 8; }
Operand spread(const std::byte* group) { return Operand(_mm_set1_epi32(load<int32_t>(group))); }
Words dot(Words sums, Operand inputs, Operand weights) {
  return sums + Words(_mm_madd_epi16(__m128i(inputs), __m128i(weights)));
}

Pair<Chunk> zip(Chunk a, Chunk b) { return as<Pair<Chunk>>(interleaved(a, b)); }

}  // namespace
}  // namespace nncore

#include "kernels/loops/table.h"

constexpr nncore::Loops nncore::kSse2 = nncore::loops_named("sse2");
