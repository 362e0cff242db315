#pragma once

#include "formats/flatbuffer.h"
#include "tflite_generated.h"

namespace nncore {

/// A verified .tflite file, and checked access to its parts.
class TfliteFile {
 public:
  // These keep the time and memory that any file can ask for in bounds.
  static constexpr size_t kMaxOperators = 4096, kMaxTensors = 1 << 16, kMaxOperands = 256;

  /// The bytes must be aligned to 8, and outlive all that is read from them.
  explicit TfliteFile(std::string_view bytes);

  std::string_view bytes() const { return bytes_; }
  const tflite::SubGraph& subgraph(int index) const;
  /// As TFLite spells it, or a custom operator's own.
  std::string name_of(const tflite::Operator& op) const;
  /// What the first subgraph's signature calls an input or an output, if anything.
  std::string signature_name(int tensor, bool is_output) const;
  /// Empty for a tensor that is not a constant.
  std::string_view data_of(const tflite::Tensor& tensor) const;

  static std::string name_of(const tflite::Tensor& tensor);
  static std::string type_name_of(const tflite::Tensor& tensor);
  static TensorInfo info_of(const tflite::Tensor& tensor);

 private:
  std::string_view bytes_;
  const tflite::Model& model_;
};

}  // namespace nncore
