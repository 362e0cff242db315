#include "base/strided_copy.h"

#include <cstring>
#include <utility>

#include "base/text.h"

namespace nncore {
namespace {

struct Half {
  uint16_t bits;

  explicit operator double() const {
    const uint32_t magnitude = bits & 0x7fffu, is_special = magnitude >= 0x7c00;
    // Moved into a float's fields, the value is off by the difference of the exponent biases.
    const uint32_t moved = (bits & 0x8000u) << 16 | magnitude << 13 | (is_special ? 0x7f800000 : 0);
    float value;
    std::memcpy(&value, &moved, sizeof value);
    return value * 0x1p112;
  }
};

template <typename Body>
void with_any_type(DataType type, Body body) {
  if (type == DataType::Float16) return body(Half{});
  if (type == DataType::Float64) return body(double{});
  if (type == DataType::Int16) return body(int16_t{});
  if (type == DataType::UInt16) return body(uint16_t{});
  if (type == DataType::UInt32) return body(uint32_t{});
  if (type == DataType::UInt64) return body(uint64_t{});
  if (type == DataType::Bool) return body(uint8_t{});
  with_type_or_index(type, body);
}

constexpr int kLast = kMaxRank - 1;
using CopyRow = void (*)(const StridedView& from, const std::byte* source, const StridedView& to,
                         std::byte* target, int count);

void copy_dense(const StridedView& from, const std::byte* source, const StridedView&,
                std::byte* target, int count) {
  std::memcpy(target, source, count * from.strides[kLast]);
}

template <typename T>
void copy_spaced(const StridedView& from, const std::byte* source, const StridedView& to,
                 std::byte* target, int count) {
  for (int i = 0; i < count; ++i) {
    std::memcpy(target + i * to.strides[kLast], source + i * from.strides[kLast], sizeof(T));
  }
}

/// By way of doubles, a chunk at a time, so that there is no loop for each pair of types.
void convert(const StridedView& from, const std::byte* source, const StridedView& to,
             std::byte* target, int count) {
  constexpr int kChunk = 256;
  double reals[kChunk];
  const Encoding decoding = from.encoding, encoding = to.encoding;
  const ptrdiff_t source_step = from.strides[kLast], target_step = to.strides[kLast];
  for (; count > 0; count -= kChunk) {
    const int chunk = std::min(count, kChunk);
    with_any_type(from.type, [&](auto value) {
      for (int i = 0; i < chunk; ++i, source += source_step) {
        std::memcpy(&value, source, sizeof value);
        reals[i] = decoding.decode(value);
      }
    });
    with_any_type(to.type, [&](auto value) {
      if constexpr (!std::is_same_v<decltype(value), Half>) {
        for (int i = 0; i < chunk; ++i, target += target_step) {
          value = encoding.encode<decltype(value)>(reals[i]);
          std::memcpy(target, &value, sizeof value);
        }
      }
    });
  }
}

CopyRow choose_row_copy(const StridedView& from, const StridedView& to) {
  if (from.type != to.type || !(from.encoding == to.encoding)) {
    NNCORE_REQUIRE(to.type != DataType::Float16 && to.type != DataType::Bool, "cannot convert ",
                   from.type, " to ", to.type);
    return convert;
  }
  const ptrdiff_t size = size_of(from.type);
  if (from.strides[kLast] == size && to.strides[kLast] == size) return copy_dense;
  return size == 1   ? copy_spaced<uint8_t>
         : size == 2 ? copy_spaced<uint16_t>
         : size == 4 ? copy_spaced<uint32_t>
                     : copy_spaced<uint64_t>;
}

}  // namespace

StridedView::StridedView(const Tensor& dense)
    : StridedView(dense.data(), dense.type, dense.shape, encoding_of(dense)) {}

StridedView::StridedView(void* dense, DataType type, const Shape& shape, Encoding encoding)
    : data(static_cast<std::byte*>(dense)),
      type(type),
      encoding(encoding),
      extents(extents_of(shape)) {
  ptrdiff_t stride = size_of(type);
  for (int axis = kLast; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= extents[axis];
  }
}

StridedView& StridedView::skip(int axis, int count) {
  data += count * strides[axis];
  extents[axis] -= count;
  return *this;
}

StridedView& StridedView::transpose() {
  std::swap(extents[kLast - 1], extents[kLast]);
  std::swap(strides[kLast - 1], strides[kLast]);
  return *this;
}

void strided_copy(const StridedView& from, const StridedView& to) {
  Index rows;
  for (int axis = 0; axis < kMaxRank; ++axis) {
    rows[axis] = std::min(from.extents[axis], to.extents[axis]);
  }
  // A row takes in the outer axes that continue it on both sides.
  int length = std::exchange(rows[kLast], 1);
  for (int axis = kLast - 1; axis >= 0 && from.strides[axis] == length * from.strides[kLast] &&
                             to.strides[axis] == length * to.strides[kLast];
       --axis) {
    length *= std::exchange(rows[axis], 1);
  }
  const CopyRow copy = choose_row_copy(from, to);
  for_each_index(rows, [&](const Index& row) {
    ptrdiff_t source = 0, target = 0;
    for (int axis = 0; axis < kLast; ++axis) {
      source += row[axis] * from.strides[axis];
      target += row[axis] * to.strides[axis];
    }
    copy(from, from.data + source, to, to.data + target, length);
  });
}

Tensor to_float(const Tensor& tensor) {
  const Tensor result({DataType::Float32, tensor.shape, {}, tensor.name});
  const Quantization& quantization = tensor.quantization;
  if (quantization.scales.size() <= 1) {
    strided_copy(tensor, result);
    return result;
  }
  const int axis = aligned_axis(tensor.shape, quantization.axis);
  for (size_t channel = 0; channel < quantization.scales.size(); ++channel) {
    StridedView from = StridedView(tensor).skip(axis, channel);
    from.extents[axis] = 1;
    from.encoding.scale = quantization.scales[channel];
    strided_copy(from, StridedView(result).skip(axis, channel));
  }
  return result;
}

}  // namespace nncore
