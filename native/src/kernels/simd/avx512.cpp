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
Floats quotient(Floats a, Floats b) { return a / b; }
Floats reciprocal(Floats a) { return 1 / a; }
Floats square_root(Floats a) { return _mm512_sqrt_ps(a); }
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

/// Byte 16a + 4b + c of the three chunks starts lane 4a + c of group b. No byte leaves its quarter
/// of the vector, which keeps the shuffles cheap.
void group_by_quarter(Chunk x, Chunk y, Chunk z, Chunk (&groups)[4]) {
  const __m512i a = __m512i(x), b = __m512i(y), c = __m512i(z);
  const __m512i low = _mm512_unpacklo_epi8(a, b), high = _mm512_unpackhi_epi8(a, b);
  const __m512i third_low = _mm512_unpacklo_epi8(c, c), third_high = _mm512_unpackhi_epi8(c, c);
  groups[0] = Chunk(_mm512_unpacklo_epi16(low, third_low));
  groups[1] = Chunk(_mm512_unpackhi_epi16(low, third_low));
  groups[2] = Chunk(_mm512_unpacklo_epi16(high, third_high));
  groups[3] = Chunk(_mm512_unpackhi_epi16(high, third_high));
}

/// The low bytes, back in the order that group_by_quarter() took them in.
Chunk narrow_by_quarter(const Words (&words)[4]) {
  const __m512i order = _mm512_set1_epi32(0x0c080400);
  const auto merge = [&](__m512i into, int i) {
    return _mm512_mask_shuffle_epi8(into, 0x000f000f000f000fu << 4 * i, __m512i(words[i]), order);
  };
  return Chunk(merge(merge(merge(_mm512_shuffle_epi8(__m512i(words[0]), order), 1), 2), 3));
}

Chunk load_masked(const std::byte* from, uint64_t mask, Chunk others) {
  return Chunk(_mm512_mask_loadu_epi8(__m512i(others), mask, from));
}
void store_masked(std::byte* to, uint64_t mask, Chunk value) {
  _mm512_mask_storeu_epi8(to, mask, __m512i(value));
}

Floats load_masked(const std::byte* from, uint16_t mask) {
  return _mm512_maskz_loadu_ps(mask, from);
}
void store_masked(std::byte* to, uint16_t mask, Floats value) {
  _mm512_mask_storeu_ps(to, mask, value);
}

uint64_t first_bits(int count) { return (uint64_t{1} << count) - 1; }

/// Picks the low byte of each word from two vectors, or again from a third.
__m512i low_bytes() {
  constexpr Words kQuads = {0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7};
  return __m512i(kQuads * 0x10101010 + 0x0c080400);
}

void store_narrow(std::byte* to, const Words (&words)[2], int last_count) {
  const __m512i both = _mm512_permutex2var_epi8(__m512i(words[0]), low_bytes(), __m512i(words[1]));
  _mm256_mask_storeu_epi8(to, first_bits(kLanes + last_count), _mm512_castsi512_si256(both));
}

void store_narrow(std::byte* to, const Words (&words)[3], int last_count) {
  const __m512i two = _mm512_permutex2var_epi8(__m512i(words[0]), low_bytes(), __m512i(words[1]));
  const __m512i all =
      _mm512_mask_permutexvar_epi8(two, ~first_bits(2 * kLanes), low_bytes(), __m512i(words[2]));
  _mm512_mask_storeu_epi8(to, first_bits(2 * kLanes + last_count), all);
}

void look_up_block(const uint8_t* table, const uint8_t* input, uint8_t* output, int count) {
  const uint64_t mask = ~uint64_t{0} >> (64 - count);
  const __m512i indices = _mm512_maskz_loadu_epi8(mask, input);
  const auto in_half = [&](const uint8_t* half) {
    return _mm512_permutex2var_epi8(_mm512_loadu_si512(half), indices,
                                    _mm512_loadu_si512(half + 64));
  };
  _mm512_mask_storeu_epi8(
      output, mask,
      _mm512_mask_blend_epi8(_mm512_movepi8_mask(indices), in_half(table), in_half(table + 128)));
}

template <typename V>
V load_part(const std::byte* from, int bytes) {
  if constexpr (sizeof(V) == 16) {
    return V(_mm_maskz_loadu_epi8(first_bits(bytes), from));
  } else if constexpr (sizeof(V) == 32) {
    return V(_mm256_maskz_loadu_epi8(first_bits(bytes), from));
  } else {
    return V(_mm512_maskz_loadu_epi8(first_bits(bytes), from));
  }
}

template <typename V>
void store_part(std::byte* to, V value, int bytes) {
  if constexpr (sizeof(V) == 16) {
    _mm_mask_storeu_epi8(to, first_bits(bytes), __m128i(value));
  } else if constexpr (sizeof(V) == 32) {
    _mm256_mask_storeu_epi8(to, first_bits(bytes), __m256i(value));
  } else {
    _mm512_mask_storeu_epi8(to, first_bits(bytes), __m512i(value));
  }
}

}  // namespace
}  // namespace nncore

#include "kernels/loops/strips.h"
#include "kernels/loops/table.h"

constexpr nncore::Loops nncore::kAvx512 =
    nncore::loops_named("avx512", nncore::strips, nncore::float_strips);
