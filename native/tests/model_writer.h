// Writes .tflite files for the tests.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "nncore/tensor.h"
#include "tflite_generated.h"

namespace nncore {

class ModelWriter {
 public:
  using Ints = std::vector<int>;
  /// A table's number in the union of options, and its fields by position.
  struct Options {
    int type;
    std::map<int, std::variant<int, float, Ints, std::string>> fields;
  };

  // These add a tensor to the current subgraph, and return its index.
  int tensor(const TensorInfo& info, bool is_variable = false);
  int input(const TensorInfo& info) { return inputs_.emplace_back(tensor(info)); }
  int constant(const Tensor& values) { return add(values, {values.data<char>(), values.bytes()}); }
  int integers(const Ints& values, Shape shape = {});
  /// A float32[2, 4] with three values that are not zero.
  int sparse();

  /// A name that TFLite lacks is a custom operator's. Returns the first output.
  int op(const std::string& name, const Ints& inputs, const Ints& outputs,
         const Options& options = {}, const std::string& custom = {},
         const Ints& intermediates = {});

  /// What follows belongs to the next one.
  void end_subgraph(const Ints& outputs);
  std::string finish();

 private:
  template <typename Table>
  using List = std::vector<flatbuffers::Offset<Table>>;

  int add(const TensorInfo& info, std::string_view data, bool is_variable = false,
          flatbuffers::Offset<tflite::Sparsity> sparsity = 0);

  flatbuffers::FlatBufferBuilder b_;
  List<tflite::Buffer> buffers_ = {tflite::CreateBuffer(b_)};
  List<tflite::OperatorCode> codes_;
  List<tflite::SubGraph> subgraphs_;
  List<tflite::Tensor> tensors_;
  List<tflite::Operator> operators_;
  Ints inputs_;
};

}  // namespace nncore
