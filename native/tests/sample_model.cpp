#include "sample_model.h"

#include "model_writer.h"
#include "support.h"

namespace nncore {

std::string SampleModel::build() const {
  ModelWriter w;
  const auto bytes = [](const char* name, Shape shape = {}) {
    return TensorInfo{DataType::Int8, shape, {{1.0f / 64}}, name};
  };
  const int input = w.input({DataType::Float32, {1, 6, width, 2}, {}, "input"});
  const int quantized = w.op(first_operator, {input}, {w.tensor(bytes("quantized"))});
  const int filter = w.constant(tensor_of(bytes("filter", {2, 1, 1, 2}), {64, 0, 32, 32}));
  const int mixed =
      w.op("CONV_2D", {conv_input, filter, -1}, {w.tensor(bytes("mixed"))}, {1, {{1, 1}, {2, 1}}});
  const int sum = w.op("ADD", {quantized, mixed}, {w.tensor(bytes("sum"))});
  const int features = w.op("MAX_POOL_2D", {sum}, {w.tensor(bytes("features"))},
                            {5, {{0, 1}, {1, 2}, {2, 2}, {3, 2}, {4, 2}}});
  const int flat = w.op("RESHAPE", {features, w.integers({1, -1})}, {w.tensor(bytes("flat"))});
  const int logits = w.op("DEQUANTIZE", {flat}, {w.tensor({})});
  ModelWriter::Ints results = {w.op(last_operator, {logits}, {w.tensor({})}, {9, {{0, 1.0f}}}),
                               features};
  if (inputs == 2) w.input({DataType::Float32, {1}});
  results.resize(outputs);
  w.end_subgraph(results);
  return w.finish();
}

}  // namespace nncore
