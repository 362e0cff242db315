#include <gtest/gtest.h>

#include <algorithm>

#include "config.h"
#include "kernels/reference/reference.h"

namespace nncore {
namespace {

template <typename T>
Tensor tensor_of(TensorInfo info, const std::vector<T>& values) {
  Tensor tensor(info);
  std::copy(values.begin(), values.end(), tensor.data<T>());
  return tensor;
}

TEST(FullyConnected, TakesItsBatchFromTheElementCount) {
  const Operation operation{OpType::FullyConnected,
                            {tensor_of<float>({DataType::Float32, {4, 1}}, {1, 2, 3, 4}),
                             tensor_of<float>({DataType::Float32, {1, 2}}, {0.1f, 10})},
                            Tensor({DataType::Float32, {2, 1}})};
  reference::convolution(operation);
  EXPECT_NEAR(operation.output.data<float>()[0], 20.1, 20.1 * kTolerance);
  EXPECT_NEAR(operation.output.data<float>()[1], 40.3, 40.3 * kTolerance);
}

TEST(FullyConnected, AddsItsBiasAtTheProductOfTheScales) {
  const Operation operation{OpType::FullyConnected,
                            {tensor_of<int8_t>({DataType::Int8, {1, 2}, {{0.5f}, -1}}, {3, 7}),
                             tensor_of<int8_t>({DataType::Int8, {1, 2}, {{0.25f}}}, {4, -8}),
                             tensor_of<int32_t>({DataType::Int32, {1}}, {80})},
                            Tensor({DataType::Int8, {1, 1}, {{2.0f}, 5}})};
  reference::convolution(operation);
  EXPECT_EQ(operation.output.data<int8_t>()[0], 7);
}

TEST(Tensor, RefusesAnAbsurdShape) {
  EXPECT_THROW(Tensor({DataType::Int8, {1 << 30, 1 << 30, 1 << 30}}), Error);
  EXPECT_THROW(Tensor({DataType::Int8, {2, -1}}), Error);
}

}  // namespace
}  // namespace nncore
