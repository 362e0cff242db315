// The vector layer for AVX2 with VNNI: Alder Lake and later, which lack AVX-512.
#include "kernels/simd/avx.h"

namespace nncore {
namespace {

constexpr int kGroup = 4;
constexpr bool kUnsignedInputs = true;

using Chunk = Vector<uint8_t, kLanes * kGroup>;
using Operand = Chunk;

Operand to_operand(Chunk a) { return a; }
Operand spread(const std::byte* group) { return Operand(_mm256_set1_epi32(load<int32_t>(group))); }
Words dot(Words sums, Operand inputs, Operand weights) {
  return Words(_mm256_dpbusd_avx_epi32(__m256i(sums), __m256i(inputs), __m256i(weights)));
}

Pair<Chunk> zip(Chunk a, Chunk b) {
  const __m256i low = _mm256_unpacklo_epi8(__m256i(a), __m256i(b));
  const __m256i high = _mm256_unpackhi_epi8(__m256i(a), __m256i(b));
  return {Chunk(_mm256_permute2x128_si256(low, high, 0x20)),
          Chunk(_mm256_permute2x128_si256(low, high, 0x31))};
}

}  // namespace
}  // namespace nncore

#include "kernels/loops/table.h"

constexpr nncore::Loops nncore::kAvxVnni = nncore::loops_named("avx-vnni");
