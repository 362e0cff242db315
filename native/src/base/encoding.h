// Between stored values and real numbers.
#pragma once

#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "nncore/tensor.h"

namespace nncore {

struct Encoding {
  float scale = 1;
  int zero_point = 0;

  bool operator==(const Encoding& other) const {
    return scale == other.scale && zero_point == other.zero_point;
  }

  template <typename T>
  double decode(T stored) const {
    return (static_cast<double>(stored) - zero_point) * scale;
  }

  /// The nearest stored value, saturating. For integers, NaN becomes the lowest.
  template <typename T>
  T encode(double real) const {
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(real);
    } else {
      using Limits = std::numeric_limits<T>;
      const double steps = std::round(real / scale) + zero_point;
      if (steps >= static_cast<double>(Limits::max())) return Limits::max();
      return steps > static_cast<double>(Limits::min()) ? static_cast<T>(steps) : Limits::min();
    }
  }
};

inline Encoding encoding_of(const TensorInfo& tensor) {
  return {tensor.quantization.scale(), tensor.quantization.zero_point};
}

inline bool is_quantized(DataType type) {
  return type == DataType::UInt8 || type == DataType::Int8;
}

inline bool is_float(DataType type) {
  return type == DataType::Float32 || type == DataType::Float16 || type == DataType::Float64;
}

inline bool is_index(DataType type) { return type == DataType::Int32 || type == DataType::Int64; }

inline bool encoded_alike(const TensorInfo& a, const TensorInfo& b) {
  return a.type == b.type && encoding_of(a) == encoding_of(b);
}

/// Calls `body` with a value of the C++ type of an activation tensor.
template <typename Body>
void with_type(DataType type, Body body) {
  if (type == DataType::UInt8) return body(uint8_t{});
  if (type == DataType::Int8) return body(int8_t{});
  body(float{});
}

/// The same for a tensor of activations or of indices.
template <typename Body>
void with_type_or_index(DataType type, Body body) {
  if (type == DataType::Int32) return body(int32_t{});
  if (type == DataType::Int64) return body(int64_t{});
  with_type(type, body);
}

/// One real value of a tensor of activations or of indices.
inline double real_at(const Tensor& tensor, size_t offset) {
  double real;
  with_type_or_index(tensor.type, [&](auto stored) {
    real = encoding_of(tensor).decode(tensor.data<decltype(stored)>()[offset]);
  });
  return real;
}

inline void set_real(const Tensor& tensor, size_t offset, double real) {
  with_type_or_index(tensor.type, [&](auto stored) {
    tensor.data<decltype(stored)>()[offset] = encoding_of(tensor).encode<decltype(stored)>(real);
  });
}

}  // namespace nncore
