// The vector layer for aarch64 with the dot product extension: Cortex-A55, A75 and later.
#include "kernels/simd/neon.h"

namespace nncore {
namespace {

constexpr int kGroup = 4;

using Chunk = Vector<uint8_t, kLanes * kGroup>;
using Operand = Chunk;

Operand to_operand(Chunk a) { return a; }
Operand spread(const std::byte* group) { return Operand(vdupq_n_u32(load<uint32_t>(group))); }
Words dot(Words sums, Operand inputs, Operand weights) {
  return Words(vdotq_s32(int32x4_t(sums), int8x16_t(inputs), int8x16_t(weights)));
}

Pair<Chunk> zip(Chunk a, Chunk b) {
  return {Chunk(vzip1q_u8(uint8x16_t(a), uint8x16_t(b))),
          Chunk(vzip2q_u8(uint8x16_t(a), uint8x16_t(b)))};
}

}  // namespace
}  // namespace nncore

#include "kernels/loops/table.h"

constexpr nncore::Loops nncore::kNeonDot = nncore::loops_named("neon-dot");
