#include "nncore/tensor.h"

#include <cstring>

#include "base/buffer.h"
#include "base/text.h"

namespace nncore {
namespace {

// In the order of DataType.
constexpr struct {
  const char* name;
  size_t size;
} kTypes[] = {{"float32", 4}, {"float16", 2}, {"int64", 8},   {"int32", 4},
              {"uint8", 1},   {"int8", 1},    {"float64", 8}, {"int16", 2},
              {"uint16", 2},  {"uint32", 4},  {"uint64", 8},  {"bool", 1}};

}  // namespace

size_t size_of(DataType type) { return kTypes[static_cast<int>(type)].size; }
const char* name_of(DataType type) { return kTypes[static_cast<int>(type)].name; }

size_t TensorInfo::elements() const {
  NNCORE_REQUIRE(shape.size() <= kMaxRank, "rank ", shape.size(), " is over the limit of ",
                 kMaxRank);
  uint64_t count = 1;
  for (int extent : shape) {
    NNCORE_REQUIRE(extent > 0, "shape ", shape, " has an extent below 1");
    count *= extent;
    NNCORE_REQUIRE(count <= kMaxTensorBytes / size_of(type), *this, " is over the limit of ",
                   kMaxTensorBytes >> 20, " MiB for a tensor");
  }
  return count;
}

size_t TensorInfo::bytes() const { return elements() * size_of(type); }

std::string TensorInfo::describe() const { return join({type, shape}); }

Tensor::Tensor(TensorInfo info) : TensorInfo(std::move(info)) {
  const Buffer buffer = allocate(bytes());
  data_ = std::memset(buffer.get(), 0, bytes());
  owner_ = buffer;
}

Tensor::Tensor(TensorInfo info, void* data, std::shared_ptr<const void> owner)
    : TensorInfo(std::move(info)), data_(data), owner_(std::move(owner)) {}

Tensor::Tensor() = default;
Tensor::Tensor(const Tensor&) = default;
Tensor::Tensor(Tensor&&) noexcept = default;
Tensor& Tensor::operator=(const Tensor&) = default;
Tensor& Tensor::operator=(Tensor&&) noexcept = default;
Tensor::~Tensor() = default;

Tensor Tensor::clone() const {
  const Buffer buffer = allocate(bytes());
  return Tensor(*this, std::memcpy(buffer.get(), data_, bytes()), buffer);
}

Tensor Tensor::slice(int first, int count) const {
  NNCORE_REQUIRE(!shape.empty() && first >= 0 && count > 0 && count <= shape[0] - first,
                 "cannot take ", count, " rows from row ", first, " of ", *this);
  Tensor part(*this, data<char>() + bytes() / shape[0] * first, owner_);
  part.shape[0] = count;
  return part;
}

Tensor Tensor::view(TensorInfo info, size_t offset) const {
  NNCORE_REQUIRE(offset <= bytes() && info.bytes() <= bytes() - offset, info, " at byte ", offset,
                 " does not lie within ", *this);
  return Tensor(std::move(info), data<char>() + offset, owner_);
}

}  // namespace nncore
