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
  if (type == DataType::Int64) return body(int64_t{});
  if (type == DataType::Int32) return body(int32_t{});
  with_type(type, body);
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

template <typename From, typename To>
void convert(const StridedView& from, const std::byte* source, const StridedView& to,
             std::byte* target, int count) {
  for (int i = 0; i < count; ++i) {
    From value;
    std::memcpy(&value, source + i * from.strides[kLast], sizeof value);
    const To result = to.encoding.encode<To>(from.encoding.decode(value));
    std::memcpy(target + i * to.strides[kLast], &result, sizeof result);
  }
}

CopyRow choose_row_copy(const StridedView& from, const StridedView& to) {
  CopyRow copy = nullptr;
  if (from.type == to.type && from.encoding == to.encoding) {
    const ptrdiff_t size = size_of(from.type);
    if (from.strides[kLast] == size && to.strides[kLast] == size) return copy_dense;
    with_any_type(from.type, [&](auto value) { copy = copy_spaced<decltype(value)>; });
    return copy;
  }
  with_any_type(from.type, [&](auto source) {
    with_any_type(to.type, [&](auto target) {
      using To = decltype(target);
      if constexpr (!std::is_same_v<To, Half>) copy = convert<decltype(source), To>;
    });
  });
  NNCORE_REQUIRE(copy, "cannot convert ", from.type, " to ", to.type);
  return copy;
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
