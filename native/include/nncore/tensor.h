#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "nncore/api.h"

namespace nncore {

/// Models compute in Float32, UInt8 and Int8, and index in Int32 and Int64. Arrays come in all.
enum class DataType {
  Float32,
  Float16,
  Int64,
  Int32,
  UInt8,
  Int8,
  Float64,
  Int16,
  UInt16,
  UInt32,
  UInt64,
  Bool,
};

NNCORE_API size_t size_of(DataType type);
NNCORE_API const char* name_of(DataType type);

/// Extents, outermost first. Data is row-major.
using Shape = std::vector<int>;

constexpr int kMaxRank = 5;
constexpr size_t kMaxTensorBytes = size_t{1} << 30;

/// real = scale * (stored - zero_point). Weights may have one scale per index of `axis`.
struct Quantization {
  std::vector<float> scales;
  int zero_point = 0;
  int axis = 0;

  float scale(size_t channel = 0) const {
    return scales.empty() ? 1.0f : scales[scales.size() > 1 ? channel : 0];
  }
};

/// A tensor without its data.
struct NNCORE_API TensorInfo {
  DataType type = DataType::Float32;
  Shape shape;
  Quantization quantization = {};
  std::string name = {};

  /// Both throw if an extent is not positive, or the rank or size is past its limit.
  size_t elements() const;
  size_t bytes() const;

  /// Such as "float32[1, 32, 32, 3]".
  std::string describe() const;
};

/// A handle to dense data. Copies share the data; clone() does not.
class NNCORE_API Tensor : public TensorInfo {
 public:
  Tensor();
  /// Allocates zeroed data.
  explicit Tensor(TensorInfo info);
  /// Views `data`, which must outlive the tensor unless `owner` keeps it alive.
  Tensor(TensorInfo info, void* data, std::shared_ptr<const void> owner = nullptr);

  Tensor(const Tensor&);
  Tensor(Tensor&&) noexcept;
  Tensor& operator=(const Tensor&);
  Tensor& operator=(Tensor&&) noexcept;
  ~Tensor();

  template <typename T = void>
  T* data() const {
    return static_cast<T*>(data_);
  }

  Tensor clone() const;
  /// A view of `count` indices of the first axis.
  Tensor slice(int first, int count) const;
  /// A view of the same data as another tensor, from `offset` bytes on.
  Tensor view(TensorInfo info, size_t offset = 0) const;

 private:
  void* data_ = nullptr;
  std::shared_ptr<const void> owner_;
};

}  // namespace nncore
