#include "formats/tflite_reader.h"

#include <algorithm>

#include "base/file.h"
#include "formats/sparse.h"
#include "formats/tflite_file.h"
#include "nncore/model.h"
#include "operators/operator.h"

namespace nncore {
namespace {

constexpr int kAbsent = -1;

std::vector<int> operands(const flatbuffers::Vector<int>* stored) {
  return to_vector(stored, TfliteFile::kMaxOperands, "operands");
}

/// What the subgraphs of a model share while they are read.
struct Reading {
  TfliteFile file;
  GraphBuilder graph = {};
  Variables variables = {};
};

class SubgraphReader {
 public:
  SubgraphReader(Reading& reading, int index)
      : reading_(reading),
        subgraph_(reading.file.subgraph(index)),
        values_(count_of(subgraph_.tensors())) {}

  Graph read_model(const std::string& cut) {
    const std::vector<int> inputs = operands(subgraph_.inputs());
    const std::vector<int> outputs =
        cut.empty() ? operands(subgraph_.outputs()) : std::vector{find_tensor(cut)};
    NNCORE_REQUIRE(!outputs.empty(), "the model has no output");
    const Steps steps = operators_behind(outputs);
    for (const int input : inputs) define(input, reading_.graph.input(info_of(input)));
    read_operators(steps);
    std::vector<Value> results;
    for (const int output : outputs) {
      NNCORE_REQUIRE(reading_.file.data_of(tensor(output)).empty() || values_[output],
                     "output tensor ", output, " is a constant");
      results.push_back(operand(output));
    }
    Graph graph = reading_.graph.finish(std::move(results));
    for (const int input : inputs)
      graph.input_names.push_back(reading_.file.signature_name(input, false));
    for (const int output : outputs)
      graph.output_names.push_back(reading_.file.signature_name(output, true));
    return graph;
  }

 private:
  using Steps = std::vector<std::pair<int, const Operator*>>;

  const tflite::Tensor& tensor(int index) const {
    return *element(subgraph_.tensors(), index, "tensor");
  }

  TensorInfo info_of(int index) const {
    const tflite::Tensor& stored = tensor(index);
    try {
      return TfliteFile::info_of(stored);
    } catch (const Error& error) {
      fail({"tensor ", index, ": ", error.what()});
    }
  }

  int find_tensor(const std::string& name) const {
    for (size_t i = 0; i < values_.size(); ++i) {
      if (TfliteFile::name_of(tensor(i)) == name || std::to_string(i) == name) return i;
    }
    fail({"the model has no tensor '", name, "'"});
  }

  /// In order: the operators that `outputs` depend on, and those that are there for their effect.
  Steps operators_behind(const std::vector<int>& outputs) const {
    std::vector<char> needed(values_.size());
    const auto is_needed = [&](int index) {
      return size_t(index) < needed.size() && needed[index];
    };
    const auto need = [&](const std::vector<int>& indices) {
      for (const size_t index : indices) {
        if (index < needed.size()) needed[index] = true;
      }
    };
    need(outputs);
    Steps steps;
    std::vector<std::string> missing;
    for (int index = count_of(subgraph_.operators()); index-- > 0;) {
      const tflite::Operator& op = *subgraph_.operators()->Get(index);
      const std::vector<int> results = operands(op.outputs());
      if (!results.empty() && std::none_of(results.begin(), results.end(), is_needed)) continue;
      need(operands(op.inputs()));
      const std::string name = reading_.file.name_of(op);
      if (!steps.emplace_back(index, find_operator(name)).second) missing.push_back(name);
    }
    std::sort(missing.begin(), missing.end());
    missing.erase(std::unique(missing.begin(), missing.end()), missing.end());
    NNCORE_REQUIRE(missing.empty(), "unsupported operators: ", list_of(missing));
    return {steps.rbegin(), steps.rend()};
  }

  void read_operators(const Steps& steps) {
    for (const auto& [index, known] : steps) {
      try {
        read_operator(*subgraph_.operators()->Get(index), *known);
      } catch (const Error& error) {
        fail({"operator ", index, " (", std::string(known->name), "): ", error.what()});
      }
    }
  }

  void read_operator(const tflite::Operator& op, const Operator& known) {
    Call call{reading_.graph, reading_.variables, [this](int index) {
                SubgraphReader other(reading_, index);
                other.read_operators(other.operators_behind({}));
              }};
    for (const int input : operands(op.inputs())) {
      input == kAbsent ? call.inputs.emplace_back() : call.inputs.emplace_back(operand(input));
    }
    while (!call.inputs.empty() && !call.inputs.back()) call.inputs.pop_back();
    const std::vector<int> outputs = operands(op.outputs());
    for (const int output : outputs) call.outputs.push_back(info_of(output));
    for (const int index : operands(op.intermediates())) {
      call.intermediates.push_back(info_of(index).quantization);
    }
    if (const char* options = reinterpret_cast<const char*>(op.options())) {
      call.options_type = op.options_type();
      call.stored_options =
          OptionTable(reading_.file.bytes(), options - reading_.file.bytes().data());
    }
    call.custom_options = view_of(op.custom_options());

    reading_.graph.name_nodes(known.name);
    Results results = known.read(call);
    NNCORE_REQUIRE(results.size() == outputs.size(), "cannot have ", outputs.size(), " outputs");
    for (size_t i = 0; i < outputs.size(); ++i) {
      results[i].name = std::move(call.outputs[i].name);
      define(outputs[i], std::move(results[i]));
    }
  }

  void define(int index, Value value) {
    NNCORE_REQUIRE(!values_[index], "tensor ", index, " is written twice");
    values_[index] = std::move(value);
  }

  /// An earlier result, a constant, or a variable tensor, which has neither data nor a place.
  Value operand(int index) {
    const tflite::Tensor& stored = tensor(index);
    if (stored.is_variable()) {
      define(index, Tensor(info_of(index), nullptr));
    } else if (!values_[index]) {
      define(index, read_constant(index));
    }
    return *values_[index];
  }

  Value read_constant(int index) {
    const std::string_view data = reading_.file.data_of(tensor(index));
    TensorInfo info = info_of(index);
    if (const tflite::Sparsity* sparsity = tensor(index).sparsity()) {
      const Value dense = reading_.graph.constant(info);
      expand_sparse(*sparsity, data, dense);
      return dense;
    }
    // An empty list is the shape of a scalar. Any other use of it fails on its extent.
    if (info.shape == Shape{0}) return Tensor(std::move(info), const_cast<char*>(""));
    NNCORE_REQUIRE(!data.empty(), "tensor ", index, " is read before it is written");
    NNCORE_REQUIRE(data.size() == info.bytes(), "tensor ", index, " is ", info, " but has ",
                   data.size(), " bytes");
    const Tensor constant(std::move(info), const_cast<char*>(data.data()));
    if (reinterpret_cast<uintptr_t>(data.data()) % size_of(constant.type) == 0) return constant;
    reading_.graph.charge(data.size());
    return constant.clone();
  }

  Reading& reading_;
  const tflite::SubGraph& subgraph_;
  std::vector<std::optional<Value>> values_;
};

Outline outline_of(const TfliteFile& file) {
  const tflite::SubGraph& subgraph = file.subgraph(0);
  size_t listed = 0;
  const auto entries = [&](const flatbuffers::Vector<int>* indices) {
    std::vector<Outline::Entry> result;
    for (const int index : operands(indices)) {
      const tflite::Tensor& tensor = *element(subgraph.tensors(), index, "tensor");
      NNCORE_REQUIRE(++listed <= 2 * TfliteFile::kMaxTensors, "tensors are written twice");
      result.push_back({index, TfliteFile::name_of(tensor), TfliteFile::type_name_of(tensor),
                        operands(tensor.shape())});
    }
    return result;
  };
  Outline outline{entries(subgraph.inputs()), entries(subgraph.outputs()), {}};
  for (size_t i = 0; i < count_of(subgraph.operators()); ++i) {
    const tflite::Operator& op = *subgraph.operators()->Get(i);
    const std::string name = file.name_of(op);
    outline.operators.push_back({name, find_operator(name) != nullptr, entries(op.outputs())});
  }
  return outline;
}

}  // namespace

Graph read_tflite(std::string_view bytes, const std::string& cut) {
  Reading reading{TfliteFile(bytes)};
  return SubgraphReader(reading, 0).read_model(cut);
}

Outline Outline::of(const std::string& path) {
  const MappedFile mapped = map_file(path);
  return in_context(path, [&] { return outline_of(TfliteFile(mapped.bytes)); });
}

}  // namespace nncore
