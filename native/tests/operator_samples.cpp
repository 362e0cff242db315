#include "operator_samples.h"

#include <flatbuffers/flexbuffers.h>

#include "model_writer.h"
#include "operators/kinds.h"
#include "support.h"

namespace nncore {
namespace {

const Shape kImage = {1, 4, 6, 4};

class Sample : public ModelWriter {
 public:
  explicit Sample(DataType type) : type_(type) {}

  TensorInfo info(const Shape& shape = {}) const {
    return {type_, shape, type_ == DataType::Float32 ? Quantization() : Quantization{{1.0f / 64}}};
  }
  int in(const Shape& shape = kImage) { return input(info(shape)); }
  int weights(const Shape& shape) {
    const Tensor values(info(shape));
    strided_copy(random_floats(shape, random_), values);
    return constant(values);
  }
  int bias(int count) {
    return constant(Tensor({type_ == DataType::Float32 ? type_ : DataType::Int32, {count}}));
  }

  /// Ends the model with this operator.
  std::string last(const std::string& name, const Ints& inputs, const Options& options = {},
                   int count = 1, const std::string& custom = {}, const Ints& intermediates = {}) {
    Ints outputs;
    while (count-- > 0) outputs.push_back(tensor(output.value_or(info())));
    op(name, inputs, outputs, options, custom, intermediates);
    end_subgraph(outputs);
    return finish();
  }

  std::optional<TensorInfo> output;

 private:
  DataType type_;
  Random random_{1};
};

std::string lstm(Sample& s, const std::string& name) {
  ModelWriter::Ints inputs(20, -1), intermediates;
  inputs[0] = s.in({2, 3, 4});
  for (int gate = 0; gate < 4; ++gate) {
    inputs[1 + gate] = s.weights({5, 4});
    inputs[5 + gate] = s.weights({5, 5});
    inputs[12 + gate] = s.bias(5);
  }
  inputs[18] = s.tensor(s.info({2, 5}), true);
  inputs[19] = s.tensor({DataType::Int16, {2, 5}, {{0x1p-12f}}}, true);
  intermediates.assign(5, s.tensor(s.info()));
  return s.last(name, inputs, {71, {{0, 4}, {1, 3.0f}}}, 1, {}, intermediates);
}

std::string detection(Sample& s, const std::string& name) {
  flexbuffers::Builder options;
  options.Map([&] {
    for (const char* key : {"num_classes", "max_detections", "max_classes_per_detection"})
      options.Int(key, 2);
    for (const char* key : {"x_scale", "y_scale", "w_scale", "h_scale"}) options.Float(key, 5);
    options.Float("nms_score_threshold", -1);
    options.Float("nms_iou_threshold", 0.5f);
    options.Bool("use_regular_nms", s.info().type == DataType::Float32);
  });
  options.Finish();
  return s.last(name, {s.in({1, 6, 4}), s.in({1, 6, 3}), s.weights({6, 4})}, {}, 4,
                {options.GetBuffer().begin(), options.GetBuffer().end()});
}

/// It returns its input of the run before.
std::string delay(Sample& s, const std::string&) {
  const auto handle = [&] {
    return s.op("VAR_HANDLE", {}, {s.tensor({DataType::Int32, {}})},
                {111, {{1, std::string("past")}}});
  };
  s.op("CALL_ONCE", {}, {}, {103, {{0, 1}}});
  const int variable = handle(), past = s.op("READ_VARIABLE", {variable}, {s.tensor(s.info())});
  s.op("ASSIGN_VARIABLE", {variable, s.in({1, 3})}, {});
  s.end_subgraph({past});
  s.op("ASSIGN_VARIABLE", {handle(), s.weights({1, 3})}, {});
  s.end_subgraph({});
  return s.finish();
}

}  // namespace

std::map<std::string, std::string> operator_samples(DataType type) {
  using Ints = ModelWriter::Ints;
  using Name = const std::string&;
  std::map<std::string, std::string> samples;
  const auto add = [&](std::vector<std::string> names,
                       std::function<std::string(Sample&, Name)> write) {
    for (Name name : names) {
      Sample sample(type);
      samples[name] = write(sample, name);
    }
  };
  /// For an operator that takes an image and lists of integers.
  const auto on_image = [&](std::vector<std::string> names, std::vector<Ints> lists,
                            ModelWriter::Options options = {}, int outputs = 1) {
    add(names, [&](Sample& s, Name name) {
      Ints inputs = {s.in()};
      for (const Ints& list : lists) inputs.push_back(s.integers(list));
      return s.last(name, inputs, options, outputs);
    });
  };
  for (const Function& function : all_functions()) {
    if (function.name == std::string("CONVERT")) continue;
    add({function.name}, [&](Sample& s, Name name) {
      return s.last(name, function.arity == 1 ? Ints{s.in()} : Ints{s.in(), s.weights({4})});
    });
  }
  on_image({"RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1", "SQUARE", "L2_NORMALIZATION"}, {});
  on_image({"LEAKY_RELU"}, {}, {75, {{0, 0.2f}}});
  on_image({"SOFTMAX"}, {}, {9, {{0, 1.0f}}});
  on_image({"AVERAGE_POOL_2D", "MAX_POOL_2D"}, {}, {5, {{0, 0}, {1, 2}, {2, 1}, {3, 3}, {4, 2}}});
  on_image({"RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"}, {{5, 9}}, {74, {{0, 1}, {1, 0}}});
  on_image({"MEAN", "SUM", "REDUCE_MAX"}, {{1, 2}}, {27, {{0, 1}}});
  on_image({"ARG_MAX"}, {{-1}}, {40, {{0, 4}}});
  on_image({"RESHAPE"}, {}, {17, {{0, Ints{2, -1}}}});
  on_image({"SQUEEZE"}, {}, {30, {{0, Ints{0}}}});
  on_image({"EXPAND_DIMS"}, {{2}});
  on_image({"TRANSPOSE"}, {{0, 3, 1, 2}});
  on_image({"SLICE"}, {{0, 1, 2, 0}, {1, 2, -1, 3}});
  on_image({"STRIDED_SLICE"}, {{0, 0, 1, -1}, {0, 0, 2, 0}, {1, 1, 1, -2}},
           {32, {{0, 0}, {1, 8}, {2, 1}, {3, 2}, {4, 4}}});
  on_image({"SPLIT_V"}, {{1, -1}, {2}}, {}, 2);
  on_image({"UNPACK"}, {}, {64, {{1, 1}}}, 4);
  on_image({"PAD", "MIRROR_PAD"}, {{0, 0, 1, 2, 2, 0, 0, 1}}, {77, {{0, 1}}});
  on_image({"TILE"}, {{2, 1, 3, 2}});
  on_image({"DEPTH_TO_SPACE"}, {}, {94, {{0, 2}}});
  on_image({"SPACE_TO_DEPTH"}, {}, {19, {{0, 2}}});
  on_image({"SPACE_TO_BATCH_ND"}, {{2, 4}, {0, 0, 1, 1}});
  on_image({"GATHER"}, {{3, 0, 5}}, {23, {{0, 2}}});
  on_image({"GATHER_ND"}, {{0, 3}});
  add({"BATCH_TO_SPACE_ND"}, [](Sample& s, Name name) {
    return s.last(name, {s.in({4, 2, 3, 2}), s.integers({2, 2}), s.integers({0, 1, 1, 0})});
  });
  add({"PADV2"}, [](Sample& s, Name name) {
    return s.last(name, {s.in({2, 3}), s.integers({1, 0, 2, 1}), s.weights({1})});
  });
  add({"SPLIT"}, [](Sample& s, Name name) {
    return s.last(name, {s.integers({2}), s.in()}, {}, 3);
  });
  add({"CONCATENATION", "PACK"}, [](Sample& s, Name name) {
    return s.last(name, {s.in(), s.weights(kImage)}, {59, {{1, 2}}});
  });
  add({"QUANTIZE", "DEQUANTIZE", "CAST", "SHAPE"}, [](Sample& s, Name name) {
    s.output = name == "QUANTIZE"     ? TensorInfo{DataType::UInt8, {}, {{0.01f}, 99}}
               : name == "DEQUANTIZE" ? TensorInfo()
                                      : TensorInfo{DataType::Int32, {}};
    return s.last(name, {s.in()});
  });
  add({"DENSIFY"}, [](Sample& s, Name name) { return s.last(name, {s.sparse()}); });
  add({"CONV_2D", "DEPTHWISE_CONV_2D"}, [](Sample& s, Name name) {
    const Shape filter = name == "CONV_2D" ? Shape{8, 2, 3, 2} : Shape{1, 2, 3, 8};
    return s.last(name, {s.in(), s.weights(filter), s.bias(8)},
                  {name == "CONV_2D" ? 1 : 2, {{0, 0}, {1, 2}, {2, 1}, {3, 1}, {4, 1}, {5, 2}}});
  });
  add({"FULLY_CONNECTED"}, [](Sample& s, Name name) {
    return s.last(name, {s.in(), s.weights({3, 8}), s.bias(3)}, {8, {{0, 1}, {2, 0}}});
  });
  add({"TRANSPOSE_CONV"}, [](Sample& s, Name name) {
    return s.last(name, {s.integers({1, 8, 11, 2}), s.weights({2, 3, 3, 4}), s.in(), s.bias(2)},
                  {49, {{0, 0}, {1, 2}, {2, 2}}});
  });
  add({"Convolution2DTransposeBias"}, [](Sample& s, Name name) {
    return s.last(name, {s.in(), s.weights({1, 2, 2, 4}), s.bias(1)}, {}, 1,
                  {1, 0, 0, 0, 2, 0, 0, 0, 2, 0, 0, 0});
  });
  add({"UNIDIRECTIONAL_SEQUENCE_LSTM"}, lstm);
  add({"TFLite_Detection_PostProcess"}, detection);
  add({"VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE", "CALL_ONCE"}, delay);
  return samples;
}

}  // namespace nncore
