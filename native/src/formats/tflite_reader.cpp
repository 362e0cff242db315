#include "formats/tflite_reader.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "base/strided_copy.h"
#include "formats/flatbuffer.h"
#include "formats/tflite_op_names.h"
#include "tflite_generated.h"

namespace nncore {
namespace {

// These keep the time and memory that any file can ask for in bounds.
constexpr size_t kMaxOperators = 4096;
constexpr size_t kMaxTensors = 1 << 16;
constexpr size_t kMaxOperands = 256;
constexpr size_t kMaxNameLength = 1024;
constexpr uint64_t kMaxConstantBytes = uint64_t{1} << 31;

std::string text_of(const flatbuffers::String* name) {
  return std::string(view_of(name).substr(0, kMaxNameLength));
}

std::string name_of(const tflite::OperatorCode& opcode) {
  const int code = std::max<int>(opcode.short_code(), opcode.code());
  std::string_view names = kTfliteOpNames;
  for (int i = 0; i < code && !names.empty(); ++i) names.remove_prefix(names.find(' ') + 1);
  if (code < 0 || names.empty()) return join({"built-in ", code});
  const std::string name(names.substr(0, names.find(' ')));
  return name == "CUSTOM" ? join({"custom '", text_of(opcode.custom_name()), "'"}) : name;
}

std::optional<OpType> op_type_named(const std::string& name) {
  for (int i = 0; i <= static_cast<int>(OpType::Softmax); ++i) {
    if (name == nncore::name_of(static_cast<OpType>(i))) return static_cast<OpType>(i);
  }
  return std::nullopt;
}

DataType read_type(int code) {
  constexpr std::pair<int, DataType> types[] = {{0, DataType::Float32}, {1, DataType::Float16},
                                                {2, DataType::Int32},   {3, DataType::UInt8},
                                                {4, DataType::Int64},   {9, DataType::Int8}};
  for (const auto& [known, type] : types) {
    if (code == known) return type;
  }
  fail({"element type ", code, " is not supported"});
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

template <typename Options>
void read_activation(const Options& options, Parameters& p) {
  const int code = options.activation();
  NNCORE_REQUIRE(code >= 0 && code <= 3, "fused activation ", code, " is not supported");
  p.activation = static_cast<Activation>(code);
}

template <typename Options>
void read_window(const Options* options, Parameters& p) {
  NNCORE_REQUIRE(options, "its options are missing");
  NNCORE_REQUIRE(options->padding() == 0 || options->padding() == 1, "unknown padding");
  p.padding = static_cast<Padding>(options->padding());
  if constexpr (std::is_same_v<Options, tflite::Pool2DOptions>) {
    p.rows = {options->filter_h(), options->stride_h()};
    p.columns = {options->filter_w(), options->stride_w()};
  } else {
    p.rows = {1, options->stride_h(), options->dilation_h()};
    p.columns = {1, options->stride_w(), options->dilation_w()};
  }
  read_activation(*options, p);
}

Parameters read_parameters(OpType type, const tflite::Operator& op) {
  Parameters p;
  if (type == OpType::Conv) {
    read_window(op.options_as_Conv2DOptions(), p);
  } else if (type == OpType::DepthwiseConv) {
    read_window(op.options_as_DepthwiseConv2DOptions(), p);
  } else if (type == OpType::AveragePool || type == OpType::MaxPool) {
    read_window(op.options_as_Pool2DOptions(), p);
  } else if (auto* dense = op.options_as_FullyConnectedOptions();
             dense && type == OpType::FullyConnected) {
    NNCORE_REQUIRE(dense->weights_format() == 0, "shuffled weights are not supported");
    read_activation(*dense, p);
    p.keep_dims = dense->keep_num_dims();
  } else if (auto* add = op.options_as_AddOptions(); add && type == OpType::Add) {
    read_activation(*add, p);
  } else if (auto* mul = op.options_as_MulOptions(); mul && type == OpType::Mul) {
    read_activation(*mul, p);
  } else if (auto* concatenation = op.options_as_ConcatenationOptions()) {
    NNCORE_REQUIRE(concatenation->activation() == 0, "a fused activation is not supported");
    p.axis = concatenation->axis();
  } else if (auto* softmax = op.options_as_SoftmaxOptions()) {
    p.beta = softmax->beta();
  } else if (auto* reshape = op.options_as_ReshapeOptions()) {
    p.size = to_vector(reshape->new_shape(), kMaxRank, "axes");
  } else if (auto* reducer = op.options_as_ReducerOptions(); reducer && type == OpType::Mean) {
    p.keep_dims = reducer->keep_dims();
  } else if (auto* resize = op.options_as_ResizeBilinearOptions()) {
    p.align_corners = resize->align_corners();
    p.half_pixel_centers = resize->half_pixel_centers();
  }
  return p;
}

std::vector<int> integers_of(const Tensor& tensor) {
  NNCORE_REQUIRE(tensor.data() &&
                     (tensor.type == DataType::Int32 || tensor.type == DataType::Int64) &&
                     tensor.elements() <= 2 * kMaxRank,
                 "input 1 should be a short constant list of integers");
  std::vector<int> values(tensor.elements());
  strided_copy(tensor, Tensor({DataType::Int32, tensor.shape}, values.data()));
  return values;
}

/// The parameter that an operator takes from its second input, if any.
std::vector<int>* list_parameter(Graph::Node& node) {
  if (node.type == OpType::Mean) return &node.parameters.axes;
  if (node.type == OpType::Pad) return &node.parameters.paddings;
  const bool sized = node.type == OpType::Reshape || node.type == OpType::ResizeBilinear;
  return sized ? &node.parameters.size : nullptr;
}

class Reader {
 public:
  explicit Reader(std::string_view bytes)
      : bytes_(bytes),
        model_(verified_root<tflite::Model>(bytes, tflite::ModelIdentifier(), ".tflite model")),
        subgraph_(*element(model_.subgraphs(), 0, "subgraph")) {
    NNCORE_REQUIRE(model_.version() == 3, "schema version ", model_.version(), " is not supported");
    NNCORE_REQUIRE(count_of(subgraph_.operators()) <= kMaxOperators &&
                       count_of(subgraph_.tensors()) <= kMaxTensors,
                   "over the limit of ", kMaxOperators, " operators or ", kMaxTensors, " tensors");
    slots_.assign(count_of(subgraph_.tensors()), kUnread);
    graph_.tensors.reserve(slots_.size());
    graph_.nodes.reserve(count_of(subgraph_.operators()));
  }

  Graph read(const std::string& cut) {
    const std::vector<int> outputs =
        cut.empty() ? indices(subgraph_.outputs()) : std::vector<int>{find_tensor(cut)};
    NNCORE_REQUIRE(!outputs.empty(), "the model has no output");
    const auto operators = operators_behind(outputs);
    for (const int input : indices(subgraph_.inputs())) {
      graph_.inputs.push_back(define(input, read_info(input)));
    }
    for (const auto& [index, type] : operators) {
      in_context(join({"operator ", index, " (", nncore::name_of(type), ")"}),
                 [&, index = index, type = type] { read_operator(index, type); });
    }
    for (const int output : outputs) {
      graph_.outputs.push_back(operand(output));
      NNCORE_REQUIRE(!graph_.tensors[graph_.outputs.back()].data(), "output tensor ", output,
                     " is a constant");
    }
    return std::move(graph_);
  }

 private:
  static constexpr int kUnread = -1;

  /// Tensor indices, all in range. An optional last one may be absent, which the file writes as -1.
  std::vector<int> indices(const flatbuffers::Vector<int>* stored) const {
    std::vector<int> result = to_vector(stored, kMaxOperands, "operands");
    while (!result.empty() && result.back() == -1) result.pop_back();
    for (const int index : result) element(subgraph_.tensors(), index, "tensor");
    return result;
  }

  int find_tensor(const std::string& name) const {
    for (size_t i = 0; i < slots_.size(); ++i) {
      if (text_of(subgraph_.tensors()->Get(i)->name()) == name || std::to_string(i) == name)
        return i;
    }
    fail({"the model has no tensor '", name, "'"});
  }

  /// The index and type of the operators that `outputs` depend on, in order.
  std::vector<std::pair<int, OpType>> operators_behind(const std::vector<int>& outputs) const {
    std::vector<char> needed(slots_.size());
    for (const int output : outputs) needed[output] = true;
    std::vector<std::pair<int, OpType>> operators;
    std::string unsupported;
    for (int index = count_of(subgraph_.operators()); index-- > 0;) {
      const tflite::Operator& op = *subgraph_.operators()->Get(index);
      const std::vector<int> results = indices(op.outputs());
      if (std::none_of(results.begin(), results.end(), [&](int i) { return needed[i]; })) continue;
      for (const int input : to_vector(op.inputs(), kMaxOperands, "operands")) {
        if (static_cast<size_t>(input) < needed.size()) needed[input] = true;
      }
      const std::string name =
          name_of(*element(model_.operator_codes(), op.opcode_index(), "operator code"));
      if (const auto type = op_type_named(name)) {
        operators.emplace_back(index, *type);
      } else if ((unsupported + ",").find(" " + name + ",") == std::string::npos) {
        unsupported = " " + name + (unsupported.empty() ? "" : ",") + unsupported;
      }
    }
    NNCORE_REQUIRE(unsupported.empty(), "unsupported operators:", unsupported);
    return {operators.rbegin(), operators.rend()};
  }

  TensorInfo read_info(int index) {
    return in_context(join({"tensor ", index}), [&] {
      const tflite::Tensor& stored = *subgraph_.tensors()->Get(index);
      NNCORE_REQUIRE(!stored.sparsity(), "sparse tensors are not supported");
      TensorInfo info{read_type(stored.type()),
                      to_vector(stored.shape(), kMaxRank, "axes"),
                      {},
                      text_of(stored.name())};
      info.elements();  // Throws on an absurd shape.
      if (stored.quantization() && info.type != DataType::Float32 &&
          info.type != DataType::Float16) {
        info.quantization = read_quantization(*stored.quantization(), info.shape);
      }
      return info;
    });
  }

  std::string_view read_buffer(uint32_t index) const {
    if (index == 0) return {};
    const tflite::Buffer& buffer = *element(model_.buffers(), index, "buffer");
    if (buffer.offset() <= 1) return view_of(buffer.data());
    NNCORE_REQUIRE(
        buffer.offset() <= bytes_.size() && buffer.size() <= bytes_.size() - buffer.offset(),
        "buffer ", index, " lies outside the file");
    return bytes_.substr(buffer.offset(), buffer.size());
  }

  int add(Tensor tensor) {
    graph_.tensors.push_back(std::move(tensor));
    return graph_.tensors.size() - 1;
  }

  int define(int index, TensorInfo info, const void* data = nullptr) {
    NNCORE_REQUIRE(slots_[index] == kUnread, "tensor ", index, " is written twice");
    return slots_[index] = add(Tensor(std::move(info), const_cast<void*>(data)));
  }

  /// The place in the graph of a tensor that is being read: a constant, or an earlier result.
  int operand(int index) {
    if (slots_[index] == kUnread) {
      TensorInfo info = read_info(index);
      const std::string_view data = read_buffer(subgraph_.tensors()->Get(index)->buffer());
      NNCORE_REQUIRE(!data.empty(), "tensor ", index, " is read before it is written");
      NNCORE_REQUIRE(data.size() == info.bytes(), "tensor ", index, " is ", info, " but has ",
                     data.size(), " bytes");
      Tensor& constant = graph_.tensors[define(index, std::move(info), data.data())];
      if (reinterpret_cast<uintptr_t>(data.data()) % size_of(constant.type))
        constant = constant.clone();
    }
    const Tensor& tensor = graph_.tensors[slots_[index]];
    if (tensor.data()) charge(tensor.bytes());
    return slots_[index];
  }

  /// Each use of a constant may be copied, so a small file could otherwise ask for any amount.
  void charge(uint64_t bytes) {
    constant_bytes_ += bytes;
    NNCORE_REQUIRE(constant_bytes_ <= kMaxConstantBytes, "the constants are over the limit of ",
                   kMaxConstantBytes >> 20, " MiB");
  }

  int add_as_float(int slot) {
    charge(uint64_t{graph_.tensors[slot].elements()} * sizeof(float));
    return add(to_float(graph_.tensors[slot]));
  }

  /// Weights are packed at load, and those of a float operator may be stored in a smaller type.
  void read_weights(Graph::Node& node) {
    for (size_t i = 1; i < node.inputs.size(); ++i) {
      const Tensor& tensor = graph_.tensors[node.inputs[i]];
      NNCORE_REQUIRE(tensor.data(), "weights and bias must be constant");
      const bool compressed =
          tensor.type == DataType::Float16 || !tensor.quantization.scales.empty();
      if (compressed && graph_.tensors[node.inputs[0]].type == DataType::Float32) {
        node.inputs[i] = add_as_float(node.inputs[i]);
      }
    }
  }

  void read_operator(int index, OpType type) {
    const tflite::Operator& op = *subgraph_.operators()->Get(index);
    const std::vector<int> outputs = indices(op.outputs());
    NNCORE_REQUIRE(outputs.size() == 1, "cannot have ", outputs.size(), " outputs");
    Graph::Node node{type, {}, 0, read_parameters(type, op)};
    for (const int input : indices(op.inputs())) node.inputs.push_back(operand(input));
    node.output = define(outputs[0], read_info(outputs[0]));

    if (type == OpType::Dequantize && node.inputs.size() == 1 &&
        graph_.tensors[node.inputs[0]].data()) {
      slots_[outputs[0]] = add_as_float(node.inputs[0]);
      return;
    }
    if (has_weights(type)) read_weights(node);
    if (std::vector<int>* list = list_parameter(node); list && node.inputs.size() == 2) {
      *list = integers_of(graph_.tensors[node.inputs[1]]);
      node.inputs.pop_back();
    }
    // As in TFLite, the stored shape of a result is only a hint.
    graph_.tensors[node.output].shape = configure(graph_.operation_of(node));
    graph_.nodes.push_back(std::move(node));
  }

  std::string_view bytes_;
  const tflite::Model& model_;
  const tflite::SubGraph& subgraph_;
  std::vector<int> slots_;  ///< Each stored tensor's place in the graph.
  uint64_t constant_bytes_ = 0;
  Graph graph_;
};

}  // namespace

Graph read_tflite(std::string_view bytes, const std::string& cut) {
  return Reader(bytes).read(cut);
}

}  // namespace nncore
