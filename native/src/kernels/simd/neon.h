// What the NEON layers share: all but the products of bytes.
#pragma once

#include <arm_neon.h>

#include "kernels/simd/unmasked.h"

namespace nncore {
namespace {

constexpr int kLanes = 4;
constexpr bool kUnsignedInputs = false;

/// On armv7, GCC turns the operators of a float vector into scalar code.
struct Floats {
  float32x4_t lanes;
};
using Words = Vector<uint32_t, kLanes>;
using Narrow = uint32_t;

Floats operator+(Floats a, Floats b) { return {vaddq_f32(a.lanes, b.lanes)}; }
Floats operator-(Floats a, Floats b) { return {vsubq_f32(a.lanes, b.lanes)}; }
Floats operator*(Floats a, Floats b) { return {vmulq_f32(a.lanes, b.lanes)}; }
Floats splat(float value) { return {vdupq_n_f32(value)}; }
Floats max(Floats a, Floats b) { return {vmaxq_f32(a.lanes, b.lanes)}; }
Floats min(Floats a, Floats b) { return {vminq_f32(a.lanes, b.lanes)}; }
Floats quotient(Floats a, Floats b) { return {a.lanes / b.lanes}; }
Floats to_floats(Words a) { return {vcvtq_f32_s32(int32x4_t(a))}; }

#ifdef __aarch64__
constexpr int kTilePixels = 8, kTileVectors = 2;

Floats mul_add(Floats a, Floats b, Floats c) { return {vfmaq_f32(c.lanes, a.lanes, b.lanes)}; }
Floats reciprocal(Floats a) { return quotient(splat(1), a); }
Floats square_root(Floats a) { return {vsqrtq_f32(a.lanes)}; }
#else
constexpr int kTilePixels = 4, kTileVectors = 2;

Floats mul_add(Floats a, Floats b, Floats c) { return {vmlaq_f32(c.lanes, a.lanes, b.lanes)}; }
/// An estimate of 8 bits, and two Newton steps.
Floats reciprocal(Floats a) {
  float32x4_t result = vrecpeq_f32(a.lanes);
  for (int step = 0; step < 2; ++step) result = vmulq_f32(result, vrecpsq_f32(a.lanes, result));
  return {result};
}
Floats square_root(Floats a) {
  for (int i = 0; i < kLanes; ++i) a.lanes[i] = __builtin_sqrtf(a.lanes[i]);
  return a;
}
#endif

Words widen(Narrow a) { return Words(vmovl_u16(vget_low_u16(vmovl_u8(uint8x8_t(vdup_n_u32(a)))))); }
Narrow narrow(Words a) {
  const uint16x4_t halves = vmovn_u32(uint32x4_t(a));
  return vget_lane_u32(uint32x2_t(vmovn_u16(vcombine_u16(halves, halves))), 0);
}

}  // namespace
}  // namespace nncore
