// Arrays as people have them, and the C API over that.
#include <cmath>

#include "model_writer.h"
#include "nncore/c_api.h"
#include "nncore/nncore.h"
#include "operator_samples.h"
#include "support.h"

namespace nncore {
namespace {

/// A model that returns its inputs.
std::string mirror_of(const std::vector<TensorInfo>& ports) {
  ModelWriter w;
  ModelWriter::Ints tensors;
  for (const TensorInfo& port : ports) tensors.push_back(w.input(port));
  w.end_subgraph(tensors);
  return w.finish();
}

Tensor as_given_to(const TensorInfo& port, const Tensor& array) {
  return Runner::parse(mirror_of({port})).run({array})[0];
}

Tensor doubles(const Shape& shape, const Values& values) {
  return tensor_of({DataType::Float64, shape}, values);
}

TEST(Runner, TakesAMissingBatchAxisAndManySamples) {
  const TensorInfo port{DataType::Float32, {1, 2}};
  const Values six = {1, 2, 3, 4, 5, 6};
  EXPECT_EQ(as_given_to(port, doubles({2}, {1, 2})).describe(), "float32[1, 2]");
  for (const Shape& shape : {Shape{3, 2}, Shape{3, 1, 2}}) {
    const Tensor result = as_given_to(port, doubles(shape, six));
    EXPECT_EQ(result.shape, shape);
    EXPECT_EQ(values_of(result), six);
  }
  EXPECT_EQ(as_given_to({DataType::Float32, {1, 1}}, doubles({6}, six)).shape, Shape({6, 1}));
  EXPECT_REFUSED(as_given_to(port, doubles({6}, six)), "resize it");
  EXPECT_REFUSED(as_given_to({DataType::Float32, {2, 3}}, doubles({3, 2}, six)), "transpose it");
  EXPECT_REFUSED(
      Runner::parse(mirror_of({port, port})).run({doubles({3, 2}, six), doubles({2}, {1, 2})}),
      "input 1: it has 1 sample(s) but input 0 has 3");
}

TEST(Runner, TakesFloatsForAQuantisedInputAsRealValues) {
  const TensorInfo port{DataType::UInt8, {3}, {{1.0f / 128}, 128}};
  EXPECT_EQ(values_of(as_given_to(port, doubles({3}, {-1.5f, 0.5f, 1.2f}))), Values({0, 192, 255}));
  EXPECT_REFUSED(as_given_to(port, floats({3}, {0, 17, 255})), "span 0 to 255");
  EXPECT_REFUSED(as_given_to(port, floats({3}, {0, NAN, 0})), "NaN");
  EXPECT_REFUSED(as_given_to(port, Tensor({DataType::Int8, {3}})), "stored ones as uint8");
}

TEST(Runner, ConvertsIntegersOnlyIfTheyFitAnIntegerInput) {
  const TensorInfo port{DataType::Int32, {2}};
  EXPECT_EQ(values_of(as_given_to(port, tensor_of({DataType::Int64, {2}}, {7, -1}))),
            Values({7, -1}));
  EXPECT_REFUSED(as_given_to(port, tensor_of({DataType::Int64, {2}}, {7, 1e10f})),
                 "int32 cannot hold");
  EXPECT_REFUSED(as_given_to(port, floats({2}, {7, 0.5f})), "whole numbers");
  EXPECT_REFUSED(as_given_to({DataType::Float32, {2}}, Tensor({DataType::UInt8, {2}})),
                 "convert it");
}

TEST(Runner, NeedsToKnowWhatStateDoesInABatch) {
  Runner delay = Runner::parse(operator_samples(DataType::Float32).at("CALL_ONCE"));
  const Tensor frames = floats({2, 3}, {1, 2, 3, 4, 5, 6});
  EXPECT_REFUSED(delay.run({frames}), "the model has state");
  const Tensor stream = delay.run({frames}, BatchState::Keep)[0];
  EXPECT_EQ(values_of(stream.slice(1, 1)), Values({1, 2, 3}));
  const Tensor apart = delay.run({frames}, BatchState::Reset)[0];
  EXPECT_EQ(values_of(apart.slice(0, 1)), values_of(stream.slice(0, 1)));
  EXPECT_EQ(values_of(apart.slice(1, 1)), values_of(stream.slice(0, 1)));
}

const Tensor kPoints = doubles({3, 2}, {1, 0, 0, 1, -1, -1});

TEST(Head, LearnsTheSameFromEveryFormOfLabels) {
  const auto learnt = [](const Tensor& labels) {
    return values_of(Runner(train_head({}, {kPoints, labels}).network).run({kPoints})[0]);
  };
  const Values expected = learnt(tensor_of({DataType::Int64, {3}}, {2, 0, 1}));
  EXPECT_GT(expected[2], 0.5f);
  EXPECT_EQ(learnt(doubles({3, 1}, {2, 0, 1})), expected);
  for (const DataType type :
       {DataType::Float64, DataType::Int64, DataType::UInt8, DataType::Int16}) {
    EXPECT_EQ(learnt(tensor_of({type, {3, 3}}, {0, 0, 1, 1, 0, 0, 0, 1, 0})), expected)
        << name_of(type);
  }
  EXPECT_REFUSED(learnt(doubles({3}, {0, 0.5f, 1})), "squared-error");
  EXPECT_REFUSED(learnt(tensor_of({DataType::Int8, {3, 2}}, {0, 1, 1, 1, 1, 0})), "one-hot");
  EXPECT_REFUSED(learnt(doubles({3}, {-1, 1, 1})), "number the classes from 0");
}

TEST(Head, ChecksAllDataBeforeTheFirstEpoch) {
  Head head;
  head.training.on_epoch = [](int, const Metrics&) { ADD_FAILURE() << "it started"; };
  const Tensor labels = doubles({3}, {0, 1, 1}), spoilt = doubles({3, 2}, {0, 0, 0, 0, NAN, 0});
  const Examples data{kPoints, labels};
  EXPECT_REFUSED(train_head(head, {spoilt, labels}), "the input of sample 2 has NaN");
  EXPECT_REFUSED(train_head(head, {kPoints, doubles({3}, {0, NAN, 1})}), "the labels have NaN");
  EXPECT_REFUSED(train_head(head, data, Examples{spoilt, labels}),
                 "test data: the input of sample 2");
  EXPECT_REFUSED(train_head(head, data, Examples{kPoints, doubles({3}, {0, 2, 1})}),
                 "test data: label 2 is not one of");
}

class CApi : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(nncore_options_create(&options_), NNCORE_OK); }
  void TearDown() override {
    nncore_model_destroy(model_);
    nncore_options_destroy(options_);
  }

  nncore_status parse(const std::string& bytes) {
    return nncore_model_parse(bytes.data(), bytes.size(), options_, &model_);
  }

  static nncore_array array_of(const Tensor& tensor) {
    return {int32_t(tensor.type), int32_t(tensor.shape.size()), tensor.shape.data(), tensor.data()};
  }

  static testing::AssertionResult fails(nncore_status status, nncore_status expected,
                                        const char* text) {
    if (status == expected && std::strstr(nncore_last_error(), text))
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << status << ": " << nncore_last_error();
  }

  nncore_options* options_ = nullptr;
  nncore_model* model_ = nullptr;
};

TEST_F(CApi, DescribesPortsAndRunsWithoutAllocating) {
  const Tensor input =
      tensor_of({DataType::Int8, {1, 2}, {{0.5f}, -3}, "a rather long name of a port"}, {5, 6});
  ASSERT_EQ(parse(mirror_of({input})), NNCORE_OK);
  const nncore_port* port = nncore_model_input(model_, 0);
  EXPECT_EQ(nncore_port_name(port), input.name);
  EXPECT_EQ(nncore_port_type(port), NNCORE_INT8);
  EXPECT_EQ(Shape(nncore_port_shape(port), nncore_port_shape(port) + nncore_port_rank(port)),
            input.shape);
  EXPECT_EQ(nncore_port_scale(port), 0.5f);
  EXPECT_EQ(nncore_port_zero_point(port), -3);
  EXPECT_EQ(nncore_model_output(model_, 1), nullptr);

  nncore_array given = array_of(input), result;
  EXPECT_TRUE(fails(nncore_model_result(model_, 0, &result), NNCORE_MISUSE, "has not run"));
  ASSERT_EQ(nncore_model_run(model_, &given, 1), NNCORE_OK);
  EXPECT_EQ(allocations_in([&] { nncore_model_run(model_, &given, 1); }), 0);
  ASSERT_EQ(nncore_model_result(model_, 0, &result), NNCORE_OK);
  EXPECT_EQ(static_cast<const int8_t*>(result.data)[1], 6);
  EXPECT_TRUE(fails(nncore_model_result(model_, 1, &result), NNCORE_MISUSE, "no such output"));
  given.type = 99;
  EXPECT_TRUE(fails(nncore_model_run(model_, &given, 1), NNCORE_MISUSE, "unknown type"));
  EXPECT_TRUE(fails(nncore_model_run(model_, nullptr, 0), NNCORE_REFUSED, "takes 1 input"));
  EXPECT_TRUE(fails(nncore_model_save(model_, "unused"), NNCORE_REFUSED, "only a trained network"));
}

TEST_F(CApi, TurnsEveryFailureIntoAStatus) {
  EXPECT_TRUE(fails(parse("no model"), NNCORE_REFUSED, "not a .tflite model"));
  EXPECT_EQ(model_, nullptr);
  EXPECT_TRUE(fails(nncore_model_load(nullptr, nullptr, &model_), NNCORE_MISUSE, "path is null"));
  EXPECT_TRUE(fails(nncore_model_load("", nullptr, nullptr), NNCORE_MISUSE, "new handle"));
  EXPECT_TRUE(fails(nncore_model_reset(nullptr), NNCORE_MISUSE, "null"));
  EXPECT_EQ(nncore_port_rank(nncore_model_input(nullptr, 0)), 0);
  nncore_options_set(options_, "thread", "2");
  EXPECT_TRUE(fails(parse(mirror_of({{}})), NNCORE_REFUSED, "no option 'thread'"));
}

TEST_F(CApi, TrainsUntilItsCallbackSaysStop) {
  const Tensor labels = doubles({3}, {2, 0, 1});
  const nncore_examples data{array_of(kPoints), array_of(labels)};
  const nncore_progress stop_at = [](void* last, int32_t epoch, const nncore_metrics*) -> int {
    return epoch == *static_cast<int*>(last);
  };
  nncore_options_set(options_, "epochs", "20");
  nncore_metrics metrics;
  int last = 20;
  EXPECT_TRUE(fails(nncore_train(&data, nullptr, options_, stop_at, &last, &model_, &metrics),
                    NNCORE_STOPPED, "stopped"));
  last = 21;
  ASSERT_EQ(nncore_train(&data, &data, options_, stop_at, &last, &model_, &metrics), NNCORE_OK);
  EXPECT_EQ(metrics.accuracy, 1);
  EXPECT_TRUE(
      fails(nncore_model_save(model_, "head.TFLite"), NNCORE_REFUSED, "name it head.nncore"));
}

}  // namespace
}  // namespace nncore
