#include <json/reader.h>

#include <cmath>

#include "formats/network_file.h"
#include "formats/npy.h"
#include "nncore/model.h"
#include "operator_samples.h"
#include "operators/kinds.h"
#include "operators/operator.h"
#include "runtime/profile.h"
#include "sample_model.h"
#include "support.h"

namespace nncore {
namespace {

const Tensor kQuarters = floats({1, 6, 6, 2}, Values(72, 0.25f));

Model parse(const SampleModel& sample, const Options& options = {}, const std::string& cut = "") {
  return Model::parse(sample.build(), options, cut);
}

Json::Value parse_strictly(const std::string& text) {
  Json::CharReaderBuilder builder;
  Json::CharReaderBuilder::strictMode(&builder.settings_);
  std::istringstream stream(text);
  Json::Value value;
  std::string errors;
  EXPECT_TRUE(Json::parseFromStream(builder, stream, &value, &errors)) << errors;
  return value;
}

TEST(Model, RunsAfterItsBytesAreGoneWithEitherPlanner) {
  for (const std::string& kernels : available_kernels()) {
    for (const Planner planner : {Planner::Shared, Planner::Basic}) {
      SampleModel sample;
      sample.outputs = 2;
      Model model = parse(sample, {1, planner, kernels});
      const std::vector<Tensor>& outputs = model.run({kQuarters});
      EXPECT_TRUE(is_close(values_of(outputs[0]), Values(18, 1.0f / 18)));
      EXPECT_EQ(values_of(outputs[1]), Values(18, 32));
    }
  }
}

TEST(Model, AllocatesNothingAfterLoading) {
  ASSERT_GT(allocations_in([] { parse({}); }), 0);
  for (const std::string& kernels : available_kernels()) {
    Model model = parse({}, {2, Planner::Shared, kernels});
    const std::vector<Tensor> inputs = {kQuarters};
    EXPECT_EQ(allocations_in([&] { model.run(inputs); }), 0) << kernels;
  }
}

TEST(Model, IsCutByNameOrIndexAndIgnoresWhatFollows) {
  SampleModel sample;
  sample.last_operator = "SVDF";
  EXPECT_EQ(parse(sample, {}, "features").summary().outputs[0].describe(), "int8[1, 3, 3, 2]");
  EXPECT_EQ(parse(sample, {}, "3").summary().steps.size(), 2u);
  EXPECT_REFUSED(parse(sample, {}, "nothing"), "no tensor 'nothing'");
  EXPECT_REFUSED(parse(sample, {}, "filter"), "is a constant");
}

TEST(Model, NamesAllUnsupportedOperators) {
  EXPECT_REFUSED(parse({"SVDF", "MyOwn"}), "unsupported operators: MyOwn, SVDF");
}

TEST(Model, RefusesBadShapesAndIndices) {
  EXPECT_REFUSED(parse({"QUANTIZE", "SOFTMAX", 1 << 30}), "over the limit");
  EXPECT_REFUSED(parse({"QUANTIZE", "SOFTMAX", -1}), "below 1");
  EXPECT_REFUSED(parse({"QUANTIZE", "SOFTMAX", 6, 99}), "tensor 99 is out of range");
  EXPECT_REFUSED(parse({"QUANTIZE", "SOFTMAX", 6, 4}), "read before it is written");
}

TEST(Model, RefusesWrongInputsAndOptions) {
  Model model = parse({});
  EXPECT_REFUSED(model.run({}), "takes 1 input");
  EXPECT_REFUSED(model.run({floats({1}, {0})}),
                 "is float32[1] but the model takes float32[1, 6, 6, 2]");
  EXPECT_REFUSED(model.run({Tensor({DataType::Int8, kQuarters.shape})}), "is int8");
  EXPECT_REFUSED(parse({}, {0}), "threads");
}

std::vector<Tensor> random_inputs(const Model& model) {
  Random random(2);
  std::vector<Tensor> inputs;
  for (const Port& port : model.inputs()) {
    strided_copy(random_floats(port.shape, random), inputs.emplace_back(TensorInfo(port)));
  }
  return inputs;
}

TEST(Operators, EachHasASampleThatRunsAlikeOnAllKernelsWithoutAllocating) {
  for (const DataType type : {DataType::Float32, DataType::Int8}) {
    const auto samples = operator_samples(type);
    for (const Operator& known : all_operators()) {
      SCOPED_TRACE(known.name);
      const std::string& bytes = samples.at(std::string(known.name));
      Model reference = Model::parse(bytes, {1, Planner::Basic, "reference"});
      const std::vector<Tensor> inputs = random_inputs(reference), expected = reference.run(inputs);
      for (const std::string& kernels : available_kernels()) {
        Model model = Model::parse(bytes, {1, Planner::Shared, kernels});
        EXPECT_EQ(allocations_in([&] { model.run(inputs); }), 0);
        model.reset();
        const std::vector<Tensor>& actual = model.run(inputs);
        for (size_t i = 0; i < actual.size(); ++i)
          EXPECT_TRUE(agrees(actual[i], expected[i])) << kernels;
      }
    }
  }
}

TEST(Model, KeepsItsStateUntilItIsReset) {
  const auto samples = operator_samples(DataType::Float32);
  EXPECT_FALSE(parse({}).has_state());
  for (const char* name : {"READ_VARIABLE", "UNIDIRECTIONAL_SEQUENCE_LSTM"}) {
    Model model = Model::parse(samples.at(name));
    const std::vector<Tensor> inputs = random_inputs(model);
    const Values first = values_of(model.run(inputs)[0]);
    EXPECT_TRUE(model.has_state());
    EXPECT_NE(values_of(model.run(inputs)[0]), first) << name;
    model.reset();
    EXPECT_EQ(values_of(model.run(inputs)[0]), first) << name;
  }
}

TEST(Profile, HasTheDetailsOfEachOperator) {
  const Json::Value events = parse_strictly(parse({}).profile({kQuarters}))["traceEvents"];
  ASSERT_EQ(events.size(), parse({}).summary().steps.size());
  const Json::Value& conv = events[1]["args"];
  EXPECT_EQ(conv["Name"].asString(), "CONV_2D");
  EXPECT_EQ(conv["GUID"].asInt(), 2);
  EXPECT_EQ(conv["Weights 0"],
            parse_strictly(R"({"Shape": [2,1,1,2], "DataType": "int8", "Num Dims": 4})"));
  EXPECT_EQ(conv["Kernel"].asString(), parse({}).summary().steps[1].kernel);
  EXPECT_EQ(conv["Stride"].asString(), "[1, 1]");
}

TEST(Profile, IsValidJsonWhicheverPartsAreAbsent) {
  for (int parts = 0; parts < 64; ++parts) {
    WorkloadRecord record;
    record.name = "a \"quoted\" name";
    if (parts & 1) record.inputs = {kQuarters};
    if (parts & 2) record.outputs = {kQuarters};
    if (parts & 4) record.weights = {kQuarters};
    if (parts & 8) record.biases = {kQuarters};
    if (parts & 16) record.kernel = "kernel";
    if (parts & 32) record.parameters = {{"Axis", "1"}};
    const Json::Value trace = parse_strictly(format_profile({record, record}));
    EXPECT_EQ(trace["traceEvents"][1]["args"].size(), 2u + __builtin_popcount(parts));
  }
}

TEST(Npy, RoundTripsEveryRank) {
  for (const Shape& shape : {Shape{}, Shape{1}, Shape{1, 1, 1, 1, 1}}) {
    const Tensor copy = parse_npy(format_npy(tensor_of({DataType::Int64, shape}, {-5})));
    EXPECT_EQ(copy.describe(), TensorInfo({DataType::Int64, shape}).describe());
    EXPECT_EQ(values_of(copy), Values{-5});
  }
}

/// Feeds `read` truncations of a valid file, then seeded mutations. It may only throw Error.
void fuzz(const std::string& valid, const std::function<void(std::string_view)>& read,
          int mutations = 500) {
  int accepted = 0, refused = 0;
  const auto attempt = [&](const std::string& bytes) {
    // No slack for the sanitizers to miss.
    const std::vector<char> exact(bytes.begin(), bytes.end());
    try {
      read({exact.data(), exact.size()});
      ++accepted;
    } catch (const Error&) {
      ++refused;
    }
  };
  for (size_t size = 0; size < valid.size(); size += 1500 / mutations)
    attempt(valid.substr(0, size));
  // Most of a file is offsets. These are likely to be extents, axes and options.
  std::vector<int> small_words;
  for (size_t at = 0; at + 4 <= valid.size(); at += 4) {
    int32_t value;
    std::memcpy(&value, &valid[at], sizeof value);
    if (value >= -2 && value <= 7) small_words.push_back(at);
  }
  Random random(valid.size());
  for (int round = 0; round < mutations * test_rounds(); ++round) {
    std::string bytes = valid;
    for (int edits = 1 + random.below(1 + random.below(3)); edits > 0; --edits) {
      const int32_t words[] = {0,
                               -1,
                               INT32_MAX,
                               INT32_MIN,
                               random.below(130),
                               random.below(12),
                               random.below(5),
                               -random.below(5)};
      const int at = random.below(bytes.size() - 3);
      const int word = random.below(2) && !small_words.empty()
                           ? small_words[random.below(small_words.size())]
                           : at & ~3;
      if (random.below(4) == 0) {
        bytes[at] = random.next();
      } else {
        bytes.replace(word, 4, reinterpret_cast<const char*>(&words[random.below(8)]), 4);
      }
    }
    attempt(bytes);
  }
  EXPECT_GT(accepted, 0);
  EXPECT_GT(refused, 0);
}

void load_and_run(std::string_view bytes) {
  Model model = Model::parse(bytes);
  if (model.summary().arena_bytes > 100'000) return;  // Sound, but slow.
  model.run(random_inputs(model));
}

TEST(Fuzz, TfliteReader) { fuzz(SampleModel().build(), load_and_run); }

TEST(Fuzz, EveryOperator) {
  for (const DataType type : {DataType::Float32, DataType::Int8}) {
    for (const auto& [name, bytes] : operator_samples(type)) {
      SCOPED_TRACE(name);
      fuzz(bytes, load_and_run, 150);
    }
  }
}

TEST(Fuzz, NpyReader) { fuzz(format_npy(floats({2, 2}, {1, 2, 3, 4})), parse_npy); }

TEST(Fuzz, NetworkReader) {
  fuzz(
      format_network({kQuarters, {{"type", {{"key", "value"}}, "model"}}, {{floats({2}, {1, 2})}}}),
      [](std::string_view bytes) { format_network(parse_network(bytes)); });
}

}  // namespace
}  // namespace nncore
