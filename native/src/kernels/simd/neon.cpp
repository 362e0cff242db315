// The vector layer for plain NEON, on armv7 and aarch64.
#include "kernels/simd/neon.h"

namespace nncore {
namespace {

constexpr int kGroup = 2;

using Chunk = Vector<uint8_t, kLanes * kGroup>;
using Operand = Chunk;

Operand to_operand(Chunk a) { return a; }
Operand spread(const std::byte* group) { return Operand(vdup_n_u16(load<uint16_t>(group))); }
Words dot(Words sums, Operand inputs, Operand weights) {
  return Words(vpadalq_s16(int32x4_t(sums), vmull_s8(int8x8_t(inputs), int8x8_t(weights))));
}

Pair<Chunk> zip(Chunk a, Chunk b) {
  const uint8x8x2_t both = vzip_u8(uint8x8_t(a), uint8x8_t(b));
  return {Chunk(both.val[0]), Chunk(both.val[1])};
}

}  // namespace
}  // namespace nncore

#include "kernels/loops/table.h"

constexpr nncore::Loops nncore::kNeon = nncore::loops_named("neon");
