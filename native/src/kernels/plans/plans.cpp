#include "kernels/plans/plans.h"

#include <algorithm>

#include "base/encoding.h"

namespace nncore {

int Machine::parts_for(double values) const {
  // Below this, handing a part over and moving its data between cores takes longer than the part.
  constexpr double kVectorsPerPart = 6'000;
  return std::clamp<double>(values / loops.lanes / kVectorsPerPart, 1, threads);
}

std::string Machine::kernel_name(std::string_view kernel) const {
  std::string name = std::string(loops.name).append(" ").append(kernel);
  for (char& c : name) c = c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
  return name;
}

Decoder decoder_of(const Tensor& tensor) {
  const uint8_t flip = tensor.type == DataType::Int8 ? 128 : 0;
  return {tensor.quantization.scale(), tensor.quantization.zero_point + flip, flip};
}

Encoder encoder_of(const Operation& operation) {
  const Range range = range_of(operation.parameters.activation);
  const Encoding encoding = encoding_of(operation.output);
  const auto bound = [&](float real) {
    return kRounder + (operation.output.type == DataType::Int8 ? encoding.encode<int8_t>(real)
                                                               : encoding.encode<uint8_t>(real));
  };
  if (operation.output.type == DataType::Float32) return {1, 0, range.low, range.high};
  return {1 / encoding.scale, kRounder + encoding.zero_point, bound(range.low), bound(range.high)};
}

}  // namespace nncore
