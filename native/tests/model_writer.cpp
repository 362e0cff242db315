#include "model_writer.h"

#include <algorithm>

#include "formats/tflite_names.h"

namespace nncore {
namespace {

/// In a list where a space follows each name. It is -1 if the name is not there.
int position_in(std::string_view names, const std::string& name) {
  const size_t at = (" " + std::string(names)).find(" " + name + " ");
  return at == names.npos ? -1 : std::count(names.begin(), names.begin() + at, ' ');
}

}  // namespace

int ModelWriter::tensor(const TensorInfo& info, bool is_variable) {
  return add(info, {}, is_variable);
}

int ModelWriter::integers(const Ints& values, Shape shape) {
  if (shape.empty()) shape = {static_cast<int>(values.size())};
  return constant(Tensor({DataType::Int32, shape}, const_cast<int*>(values.data())));
}

int ModelWriter::sparse() {
  using namespace tflite;
  const float values[] = {1, 2, 3};
  const Ints order = {0, 1}, segments = {0, 1, 3};
  const std::vector<uint8_t> indices = {2, 0, 3};
  const List<SparseLevel> levels = {
      CreateSparseLevel(b_, false, 2),
      CreateSparseLevel(b_, true, 0, IndexList_Int32List,
                        CreateInt32ListDirect(b_, &segments).Union(), IndexList_UInt8List,
                        CreateUInt8ListDirect(b_, &indices).Union())};
  return add({DataType::Float32, {2, 4}}, {reinterpret_cast<const char*>(values), sizeof values},
             false, CreateSparsityDirect(b_, &order, nullptr, &levels));
}

int ModelWriter::op(const std::string& name, const Ints& inputs, const Ints& outputs,
                    const Options& options, const std::string& custom, const Ints& intermediates) {
  std::map<int, flatbuffers::Offset<void>> lists;
  for (const auto& [field, value] : options.fields) {
    if (auto* list = std::get_if<Ints>(&value)) lists[field] = b_.CreateVector(*list).Union();
    if (auto* text = std::get_if<std::string>(&value))
      lists[field] = b_.CreateString(*text).Union();
  }
  const auto start = b_.StartTable();
  for (const auto& [field, value] : options.fields) {
    const auto entry = flatbuffers::FieldIndexToOffset(field);
    // An int also reads as a byte or a bool, as its low byte comes first.
    if (auto* number = std::get_if<int>(&value)) b_.AddElement(entry, *number, -1 - *number);
    if (auto* real = std::get_if<float>(&value)) b_.AddElement(entry, *real, 0.0f);
    if (lists.count(field)) b_.AddOffset(entry, lists[field]);
  }
  const flatbuffers::Offset<tflite::Options> table = b_.EndTable(start);
  const std::vector<uint8_t> bytes(custom.begin(), custom.end());
  operators_.push_back(tflite::CreateOperatorDirect(b_, codes_.size(), &inputs, &outputs,
                                                    options.type, table, &bytes, &intermediates));
  const int code = position_in(kTfliteOpNames, name);
  codes_.push_back(
      tflite::CreateOperatorCodeDirect(b_, 0, code < 0 ? name.c_str() : nullptr,
                                       code < 0 ? position_in(kTfliteOpNames, "CUSTOM") : code));
  return outputs.empty() ? -1 : outputs[0];
}

void ModelWriter::end_subgraph(const Ints& outputs) {
  subgraphs_.push_back(
      tflite::CreateSubGraphDirect(b_, &tensors_, &inputs_, &outputs, &operators_));
  tensors_.clear();
  operators_.clear();
  inputs_.clear();
}

std::string ModelWriter::finish() {
  FinishModelBuffer(b_, tflite::CreateModelDirect(b_, 3, &codes_, &subgraphs_, &buffers_));
  return {reinterpret_cast<const char*>(b_.GetBufferPointer()), b_.GetSize()};
}

int ModelWriter::add(const TensorInfo& info, std::string_view data, bool is_variable,
                     flatbuffers::Offset<tflite::Sparsity> sparsity) {
  const std::vector<uint8_t> bytes(data.begin(), data.end());
  const std::vector<int64_t> zero_point = {info.quantization.zero_point};
  const std::vector<float>& scales = info.quantization.scales;
  if (!data.empty()) buffers_.push_back(tflite::CreateBufferDirect(b_, &bytes));
  tensors_.push_back(tflite::CreateTensorDirect(
      b_, &info.shape, position_in(kTfliteTypeNames, name_of(info.type)),
      data.empty() ? 0 : buffers_.size() - 1, info.name.c_str(),
      scales.empty() ? 0 : tflite::CreateQuantizationDirect(b_, &scales, &zero_point), is_variable,
      sparsity));
  return tensors_.size() - 1;
}

}  // namespace nncore
