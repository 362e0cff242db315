// Operators against values worked out by hand, on every kernel set.
#include "kernels/executor.h"
#include "operators/kinds.h"
#include "support.h"

namespace nncore {
namespace {

void expect_result(Operation operation, const Shape& shape, const Values& expected) {
  operation.output.shape = configure(operation);
  ASSERT_EQ(operation.output.shape, shape);
  for (const std::string& kernels : available_kernels()) {
    operation.output = Tensor(TensorInfo(operation.output));
    Executor executor({1, Planner::Shared, kernels});
    executor.run(executor.prepare(operation));
    EXPECT_TRUE(is_close(values_of(operation.output), expected)) << kernels;
  }
}

Tensor result(DataType type, float scale, int zero_point) {
  return Tensor({type, {}, {{scale}, zero_point}}, nullptr);
}
Tensor zeros(const Shape& shape) { return Tensor({DataType::Float32, shape}); }

TEST(FullyConnected, TakesItsBatchFromTheElementCount) {
  expect_result({&kFullyConnected, {floats({4, 1}, {1, 2, 3, 4}), floats({1, 2}, {0.1f, 10})}, {}},
                {2, 1}, {20.1f, 40.3f});
  expect_result({&kFullyConnected,
                 {floats({1, 2, 1, 2}, {1, 2, 3, 4}), floats({1, 2}, {1, 1}), floats({1}, {5})},
                 {}},
                {2, 1}, {8, 12});
}

TEST(FullyConnected, RefusesARemainder) {
  EXPECT_REFUSED(configure({&kFullyConnected, {zeros({1, 5}), zeros({3, 2})}, {}}), "rows of 2");
}

TEST(FullyConnected, AddsItsBiasAtTheProductOfTheScales) {
  for (const auto& [type, shift] :
       {std::pair(DataType::Int8, 0), std::pair(DataType::UInt8, 128)}) {
    Operation operation{
        &kFullyConnected,
        {tensor_of({type, {2, 1, 1}, {{0.5f}, shift - 1}}, {shift + 3.f, shift + 7.f}),
         tensor_of({type, {1, 2}, {{0.25f}, shift}}, {shift + 4.f, shift - 8.f}),
         tensor_of({DataType::Int32, {1}, {{0.125f}}}, {80})},
        result(type, 2, shift + 5)};
    expect_result(operation, {1, 1}, {shift + 7.f});
    operation.inputs[2].quantization.scales = {1};
    EXPECT_REFUSED(configure(operation), "the bias has scale 1");
  }
}

// I = 3 and M = 2, the smallest case in which reshaping [M,I,H,W] weights goes wrong.
TEST(DepthwiseConv, TakesBothLayoutsOfDataAndOfWeights) {
  const Tensor data[] = {floats({1, 1, 3, 3}, {1, 10, 100, 2, 20, 200, 3, 30, 300}),
                         floats({1, 3, 1, 3}, {1, 2, 3, 10, 20, 30, 100, 200, 300})};
  const Tensor weights[] = {floats({1, 1, 2, 6}, {1, 2, 3, 4, 5, 6, 1, 0, 1, 0, 1, 0}),
                            floats({2, 3, 1, 2}, {1, 1, 3, 1, 5, 1, 2, 0, 4, 0, 6, 0})};
  const Tensor expected[] = {
      floats({1, 1, 2, 6}, {3, 2, 50, 40, 700, 600, 5, 4, 90, 80, 1300, 1200}),
      floats({1, 6, 1, 2}, {3, 5, 2, 4, 50, 90, 40, 80, 700, 1300, 600, 1200})};
  for (const int layout : {0, 1}) {
    for (const int weight_layout : {0, 1}) {
      Operation operation{&kDepthwiseConv, {data[layout], weights[weight_layout]}, {}};
      operation.parameters.layout = Layout(layout);
      operation.parameters.weight_layout = WeightLayout(weight_layout);
      expect_result(operation, expected[layout].shape, values_of(expected[layout]));
    }
  }
}

TEST(Conv, PadsDilatesAndActivates) {
  Operation operation{
      &kConv, {floats({1, 1, 5, 1}, {1, 2, 3, 4, 5}), floats({1, 1, 3, 1}, {1, 1, -1})}, {}};
  operation.parameters.padding = Padding::Same;
  operation.parameters.columns = {3, 2, 2};
  operation.parameters.activation = Activation::Relu6;
  expect_result(operation, {1, 1, 3, 1}, {0, 0, 6});
  operation.parameters.activation = Activation::None;
  expect_result(operation, {1, 1, 3, 1}, {-2, -1, 8});
}

TEST(Pool, LeavesPaddingOut) {
  Operation operation{&kAveragePool, {floats({1, 1, 3, 1}, {-1, -3, -8})}, {}};
  operation.parameters.padding = Padding::Same;
  operation.parameters.columns = {2, 2};
  expect_result(operation, {1, 1, 2, 1}, {-2, -8});
  operation.kind = &kMaxPool;
  expect_result(operation, {1, 1, 2, 1}, {-1, -8});
}

TEST(Binary, Broadcasts) {
  expect_result(
      {&kElementwise, {floats({2, 1}, {1, 2}), floats({2}, {10, 20})}, {}, applying("ADD")}, {2, 2},
      {11, 21, 12, 22});
  expect_result({&kElementwise, {floats({}, {3}), floats({2}, {10, 20})}, {}, applying("MUL")}, {2},
                {30, 60});
}

TEST(Softmax, SurvivesLargeLogits) {
  expect_result({&kSoftmax, {floats({1, 3}, {1e30f, 1e30f, -1e30f})}, {}}, {1, 3}, {0.5f, 0.5f, 0});
}

TEST(Padding, FillsWithTheZeroPoint) {
  GraphBuilder graph;
  const Value result =
      padded(graph, tensor_of({DataType::Int8, {1, 2}, {{1}, -7}}, {1, 2}), {1, 0, 0, 1});
  EXPECT_EQ(values_of(result), Values({-7, -7, -7, 1, 2, -7}));
}

TEST(Concatenation, RescalesItsInputs) {
  GraphBuilder graph;
  const Value a = tensor_of({DataType::UInt8, {2, 1}, {{1}}}, {1, 2});
  const Value b = tensor_of({DataType::UInt8, {2, 1}, {{2}}}, {3, 4});
  EXPECT_EQ(values_of(concatenated(graph, {a, b}, -1, a)), Values({1, 6, 2, 8}));
  EXPECT_REFUSED(concatenated(graph, {a, zeros({3, 1})}, -1, a), "cannot join");
}

TEST(Configure, RefusesWhatAKernelWouldReadPast) {
  const Tensor image = zeros({1, 2, 2, 3});
  EXPECT_REFUSED(configure({&kConv, {image, zeros({4, 1, 1, 2})}, {}}), "do not fit");
  EXPECT_REFUSED(configure({&kConv, {image, zeros({4, 3, 1, 3})}, {}}), "a window of 3");
  EXPECT_REFUSED(configure({&kConv, {image, zeros({4, 1, 1, 3}), zeros({3})}, {}}), "the bias");
  EXPECT_REFUSED(configure({&kDepthwiseConv, {image, zeros({1, 1, 1, 4})}, {}}), "do not fit");
  EXPECT_REFUSED(configure({&kElementwise, {image, zeros({2})}, {}, applying("ADD")}),
                 "do not broadcast");
  EXPECT_REFUSED(configure({&kElementwise, {image}, {}, applying("ADD")}), "cannot take 1 inputs");
  EXPECT_REFUSED(configure({&kMove, {image}, {}, copy_of({13})}), "cannot take [13]");
  EXPECT_REFUSED(
      configure({&kElementwise, {image}, result(DataType::Int8, 1, 0), applying("LOGISTIC")}),
      "the output is int8");
  EXPECT_REFUSED(
      configure({&kElementwise, {image}, result(DataType::Int8, 0, 0), applying("CONVERT")}),
      "positive scale");
}

}  // namespace
}  // namespace nncore
