#include "sample_model.h"

#include "tflite_generated.h"

namespace nncore {

std::string SampleModel::build() const {
  using namespace tflite;
  using flatbuffers::Offset;
  using Ints = std::vector<int>;
  constexpr int kFloat32 = 0, kInt32 = 2, kInt8 = 9;
  flatbuffers::FlatBufferBuilder b;

  std::vector<Offset<Buffer>> buffers = {CreateBuffer(b)};
  std::vector<Offset<Tensor>> tensors;
  const auto tensor = [&](const char* name, int type, const Ints& shape,
                          const std::vector<uint8_t>& data = {}) {
    const std::vector<float> scale = {1.0f / 64};
    const std::vector<int64_t> zero_point = {0};
    const auto quantization = type == kInt8 ? CreateQuantizationDirect(b, &scale, &zero_point) : 0;
    if (!data.empty()) buffers.push_back(CreateBufferDirect(b, &data));
    tensors.push_back(CreateTensorDirect(b, &shape, type, data.empty() ? 0 : buffers.size() - 1,
                                         name, quantization));
  };
  tensor("input", kFloat32, {1, 6, width, 2});
  tensor("quantized", kInt8, {});
  tensor("filter", kInt8, {2, 1, 1, 2}, {64, 0, 32, 32});
  tensor("mixed", kInt8, {});
  tensor("sum", kInt8, {});
  tensor("features", kInt8, {});
  tensor("shape", kInt32, {2}, {1, 0, 0, 0, 255, 255, 255, 255});
  tensor("flat", kInt8, {});
  tensor("logits", kFloat32, {});
  tensor("output", kFloat32, {});
  tensor("spare", kFloat32, {1});

  std::vector<Offset<OperatorCode>> codes;
  std::vector<Offset<Operator>> operators;
  const auto op = [&](int code, const Ints& reads, const Ints& writes, BuiltinOptions type = {},
                      Offset<void> options = 0) {
    operators.push_back(CreateOperatorDirect(b, codes.size(), &reads, &writes, type, options));
    codes.push_back(CreateOperatorCodeDirect(b, 0, nullptr, code));
  };
  op(first_code, {0}, {1});
  op(3, {conv_input, 2, -1}, {3}, BuiltinOptions_Conv2DOptions,
     CreateConv2DOptions(b, 0, 1, 1).Union());
  op(0, {1, 3}, {4});
  op(17, {4}, {5}, BuiltinOptions_Pool2DOptions, CreatePool2DOptions(b, 1, 2, 2, 2, 2).Union());
  op(22, {5, 6}, {7});
  op(6, {7}, {8});
  op(last_code, {8}, {9});

  Ints in = {0, 10}, out = {9, 5};
  in.resize(inputs);
  out.resize(outputs);
  const std::vector<Offset<SubGraph>> graphs = {
      CreateSubGraphDirect(b, &tensors, &in, &out, &operators)};
  FinishModelBuffer(b, CreateModelDirect(b, 3, &codes, &graphs, &buffers));
  return {reinterpret_cast<const char*>(b.GetBufferPointer()), b.GetSize()};
}

}  // namespace nncore
