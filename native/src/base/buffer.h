#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>

namespace nncore {

/// A cache line, and the widest vector.
constexpr size_t kAlignment = 64;

template <typename T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

using Buffer = std::shared_ptr<std::byte>;

/// Aligned memory, not initialised.
inline Buffer allocate(size_t bytes) {
  constexpr std::align_val_t alignment{kAlignment};
  return Buffer(static_cast<std::byte*>(::operator new(bytes, alignment)),
                [](std::byte* data) { ::operator delete(data, alignment); });
}

}  // namespace nncore
