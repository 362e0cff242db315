#include "formats/tflite_file.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "formats/tflite_names.h"

namespace nncore {
namespace {

std::string text_of(const flatbuffers::String* name) {
  constexpr size_t kMaxLength = 1024;
  return std::string(view_of(name).substr(0, kMaxLength));
}

/// Empty if the list, in which a space follows each name, has none at that position.
std::string nth_name(std::string_view names, int position) {
  for (int i = 0; i < position && !names.empty(); ++i) names.remove_prefix(names.find(' ') + 1);
  return position < 0 ? "" : std::string(names.substr(0, names.find(' ')));
}

DataType type_of(const tflite::Tensor& tensor) {
  constexpr int kResource = 13;  // The handle of a variable, which nncore holds as a number.
  constexpr std::pair<int, DataType> types[] = {
      {0, DataType::Float32}, {1, DataType::Float16},      {2, DataType::Int32},
      {3, DataType::UInt8},   {4, DataType::Int64},        {7, DataType::Int16},
      {9, DataType::Int8},    {kResource, DataType::Int32}};
  for (const auto& [code, type] : types) {
    if (tensor.type() == code) return type;
  }
  fail({TfliteFile::type_name_of(tensor), " tensors are not supported"});
}

Quantization read_quantization(const tflite::Quantization& stored, const Shape& shape) {
  NNCORE_REQUIRE(stored.details_type() == 0, "custom quantisation is not supported");
  Quantization result{to_vector(stored.scale(), kMaxTensorBytes, "scales")};
  for (const float scale : result.scales) {
    NNCORE_REQUIRE(std::isfinite(scale) && scale >= 0, "a scale cannot be ", scale);
  }
  if (const size_t count = count_of(stored.zero_point())) {
    const uint8_t* bytes = stored.zero_point()->Data();
    int64_t value;  // The verifier does not check the alignment of 8-byte elements.
    std::memcpy(&value, bytes, sizeof value);
    NNCORE_REQUIRE(value >= -128 && value <= 255, "a zero point cannot be ", value);
    NNCORE_REQUIRE(std::equal(bytes + sizeof value, bytes + count * sizeof value, bytes),
                   "zero points differ between channels");
    result.zero_point = value;
  }
  if (result.scales.size() > 1) {
    // Old converters gave a bias the axis of its weights.
    result.axis = shape.size() == 1 ? 0 : stored.quantized_dimension();
    NNCORE_REQUIRE(static_cast<size_t>(result.axis) < shape.size() &&
                       static_cast<size_t>(shape[result.axis]) == result.scales.size(),
                   result.scales.size(), " scales do not fit axis ", result.axis, " of ", shape);
  }
  return result;
}

}  // namespace

TfliteFile::TfliteFile(std::string_view bytes)
    : bytes_(bytes),
      model_(verified_root<tflite::Model>(bytes, tflite::ModelIdentifier(), ".tflite model")) {
  NNCORE_REQUIRE(model_.version() == 3, "schema version ", model_.version(), " is not supported");
}

const tflite::SubGraph& TfliteFile::subgraph(int index) const {
  const tflite::SubGraph& graph = *element(model_.subgraphs(), index, "subgraph");
  NNCORE_REQUIRE(
      count_of(graph.operators()) <= kMaxOperators && count_of(graph.tensors()) <= kMaxTensors,
      "over the limit of ", kMaxOperators, " operators or ", kMaxTensors, " tensors");
  return graph;
}

std::string TfliteFile::name_of(const tflite::Operator& op) const {
  const auto& opcode = *element(model_.operator_codes(), op.opcode_index(), "operator code");
  const int code = std::max<int>(opcode.short_code(), opcode.code());
  const std::string name = nth_name(kTfliteOpNames, code);
  return name.empty()       ? join({"built-in ", code})
         : name == "CUSTOM" ? text_of(opcode.custom_name())
                            : name;
}

std::string TfliteFile::signature_name(int tensor, bool is_output) const {
  for (size_t i = 0; i < count_of(model_.signatures()); ++i) {
    const tflite::Signature& signature = *model_.signatures()->Get(i);
    if (signature.subgraph() != 0) continue;
    const auto* ports = is_output ? signature.outputs() : signature.inputs();
    for (size_t p = 0; p < count_of(ports); ++p) {
      if (ports->Get(p)->tensor() == uint32_t(tensor)) return text_of(ports->Get(p)->name());
    }
    break;
  }
  return {};
}

std::string_view TfliteFile::data_of(const tflite::Tensor& tensor) const {
  if (tensor.buffer() == 0) return {};
  const tflite::Buffer& buffer = *element(model_.buffers(), tensor.buffer(), "buffer");
  if (buffer.offset() <= 1) return view_of(buffer.data());
  NNCORE_REQUIRE(
      buffer.offset() <= bytes_.size() && buffer.size() <= bytes_.size() - buffer.offset(),
      "buffer ", tensor.buffer(), " lies outside the file");
  return bytes_.substr(buffer.offset(), buffer.size());
}

std::string TfliteFile::name_of(const tflite::Tensor& tensor) { return text_of(tensor.name()); }

std::string TfliteFile::type_name_of(const tflite::Tensor& tensor) {
  const std::string name = nth_name(kTfliteTypeNames, tensor.type());
  return name.empty() ? join({"type ", tensor.type()}) : name;
}

TensorInfo TfliteFile::info_of(const tflite::Tensor& tensor) {
  TensorInfo info{
      type_of(tensor), to_vector(tensor.shape(), kMaxRank, "axes"), {}, name_of(tensor)};
  if (tensor.quantization() && info.type != DataType::Float32 && info.type != DataType::Float16) {
    info.quantization = read_quantization(*tensor.quantization(), info.shape);
  }
  return info;
}

}  // namespace nncore
