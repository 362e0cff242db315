// Between stored values and real numbers.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/operation.h"

namespace nncore {

struct Range {
  float low, high;
};

inline Range range_of(Activation activation) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  constexpr Range ranges[] = {{-infinity, infinity}, {0, infinity}, {-1, 1}, {0, 6}};
  return ranges[static_cast<int>(activation)];
}

/// Calls `body` with a value of the C++ type of an activation tensor.
template <typename Body>
void with_type(DataType type, Body body) {
  if (type == DataType::UInt8) return body(uint8_t{});
  if (type == DataType::Int8) return body(int8_t{});
  body(float{});
}

/// The nearest stored value, saturating. NaN becomes the lowest.
template <typename T>
T encode(double real, const Quantization& quantization) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(real);
  } else {
    const double steps = std::round(real / quantization.scale()) + quantization.zero_point;
    return static_cast<T>(
        std::fmin(std::fmax(steps, std::numeric_limits<T>::min()), std::numeric_limits<T>::max()));
  }
}

/// Stores a result of the operation, after its fused activation.
template <typename T>
void store(const Operation& operation, size_t index, double real) {
  const Range range = range_of(operation.parameters.activation);
  operation.output.data<T>()[index] =
      encode<T>(std::clamp<double>(real, range.low, range.high), operation.output.quantization);
}

}  // namespace nncore
