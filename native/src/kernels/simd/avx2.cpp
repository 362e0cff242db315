// The vector layer for AVX2 with FMA.
#include "kernels/simd/avx.h"

namespace nncore {
namespace {

constexpr int kGroup = 2;
constexpr bool kUnsignedInputs = false;

using Chunk = Vector<uint8_t, kLanes * kGroup>;
// The instruction that multiplies bytes saturates, so they are multiplied as 16 bits.
using Operand = Vector<int16_t, kLanes * kGroup>;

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
