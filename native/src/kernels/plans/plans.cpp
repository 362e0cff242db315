#include "kernels/plans/plans.h"

#include <algorithm>

#include "base/encoding.h"
#include "base/text.h"

namespace nncore {

int Machine::parts_for(double values) const {
  // Below this, handing a part over and moving its data between cores takes longer than the part.
  constexpr double kVectorsPerPart = 6'000;
  return std::clamp<double>(values / loops.lanes / kVectorsPerPart, 1, threads);
}

Workload Machine::split(const char* kernel, int items, int parts, Share share) const {
  parts = std::min(parts, items);
  Workload workload{join({loops.name, " ", kernel}), nullptr, parts};
  workload.run = [items = int64_t{items}, parts, share = std::move(share)](int part,
                                                                           std::byte* scratch) {
    if (parts == 1) return share(0, items, scratch);
    share(items * part / parts, items * (part + 1) / parts, scratch);
  };
  return workload;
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

bool encoded_alike(const Tensor& a, const Tensor& b) {
  return a.type == b.type && encoding_of(a) == encoding_of(b);
}

std::optional<Workload> plan_vector_kernel(const Operation& operation, const Machine& machine) {
  switch (operation.type) {
    case OpType::DepthwiseConv:
      if (auto workload = plan_strips(operation, machine)) return workload;
      [[fallthrough]];
    case OpType::Conv:
    case OpType::FullyConnected:
      return plan_convolution(operation, machine);
    case OpType::AveragePool:
    case OpType::MaxPool:
      return plan_pool(operation, machine);
    case OpType::Mean:
      return plan_mean(operation, machine);
    case OpType::ResizeBilinear:
      return plan_resize(operation, machine);
    case OpType::Concatenation:
      return plan_concatenation(operation, machine);
    case OpType::Pad:
      return plan_pad(operation, machine);
    case OpType::Softmax:
      return plan_softmax(operation, machine);
    default:
      return plan_elementwise(operation, machine);
  }
}

}  // namespace nncore
