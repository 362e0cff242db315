#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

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
Buffer allocate(size_t bytes);

/// A file's content where FlatBuffers can read it, copied only if need be.
struct AlignedBytes {
  explicit AlignedBytes(std::string_view given);

  std::string_view bytes;
  Buffer copy;
};

/// Hands out parts of one allocation, which the system can back with a few large pages. On a large
/// model, faulting in small ones takes longer than all the rest of loading.
class Slab {
 public:
  Slab() = default;
  explicit Slab(size_t bytes) : memory_(allocate(bytes)), bytes_(bytes) {}

  /// Allocates anew if too little is left.
  Buffer take(size_t bytes);

 private:
  Buffer memory_;
  size_t bytes_ = 0, taken_ = 0;
};

}  // namespace nncore
