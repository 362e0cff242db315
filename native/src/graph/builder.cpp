#include "graph/builder.h"

#include <algorithm>

#include "base/text.h"

namespace nncore {
namespace {

constexpr size_t kMaxNodes = 1 << 14;
constexpr uint64_t kMaxChargedBytes = uint64_t{1} << 31;

void check_exists(const Value& value) {
  NNCORE_REQUIRE(value.is_constant() || value.place.block != Place::kNowhere,
                 "a variable tensor is supported only as the state of one LSTM");
}

}  // namespace

Value GraphBuilder::input(const TensorInfo& info) {
  info.elements();  // Throws on an absurd shape.
  return graph_.inputs.emplace_back(add_block(Tensor(info, nullptr)));
}

Value GraphBuilder::constant(const TensorInfo& info) {
  charge(info.bytes());
  return Tensor(info);
}

Value GraphBuilder::state(const Tensor& initial) {
  charge(2 * initial.bytes());
  return add_block(initial.clone());
}

Value GraphBuilder::add(const Kind& kind, const std::vector<Value>& inputs, TensorInfo output,
                        Parameters parameters) {
  Graph::Node node = node_of(kind, inputs, std::move(output), std::move(parameters));
  Operation& operation = node.operation;
  if (std::all_of(inputs.begin(), inputs.end(), std::mem_fn(&Value::is_constant))) {
    operation.output = constant(operation.output);
    kind.reference(operation);
    return operation.output;
  }
  Value result = add_block(operation.output);
  node.output = result.place;
  graph_.nodes.push_back(std::move(node));
  return result;
}

void GraphBuilder::add_into(const Value& state, const Kind& kind, const std::vector<Value>& inputs,
                            Parameters parameters) {
  Graph::Node node = node_of(kind, inputs, state, std::move(parameters));
  NNCORE_REQUIRE(node.operation.output.shape == state.shape, "a variable cannot change from ",
                 state, " to ", node.operation.output);
  node.output = state.place;
  graph_.nodes.push_back(std::move(node));
}

void GraphBuilder::charge(uint64_t bytes) {
  charged_ += bytes;
  NNCORE_REQUIRE(charged_ <= kMaxChargedBytes, "the constants are over the limit of ",
                 kMaxChargedBytes >> 20, " MiB");
}

Graph GraphBuilder::finish(std::vector<Value> outputs) {
  for (Value& output : outputs) {
    check_exists(output);
    if (!output.is_constant()) continue;
    charge(output.bytes());
    output = output.clone();
  }
  graph_.outputs = std::move(outputs);
  return std::move(graph_);
}

Graph::Node GraphBuilder::node_of(const Kind& kind, const std::vector<Value>& inputs,
                                  TensorInfo output, Parameters parameters) {
  NNCORE_REQUIRE(graph_.nodes.size() < kMaxNodes, "over the limit of ", kMaxNodes, " steps");
  Graph::Node node{
      name_, {&kind, {}, Tensor(std::move(output), nullptr), std::move(parameters)}, {}, {}};
  node.inputs.reserve(inputs.size());
  node.operation.inputs.reserve(inputs.size());
  for (const Value& input : inputs) {
    check_exists(input);
    node.inputs.push_back(input.place);
    node.operation.inputs.push_back(input);
    // Each use of a constant may be copied, and weights may be widened to the type of the input.
    const bool is_weight = node.operation.has_weights() && &input == &inputs[1];
    const DataType kept = is_weight ? inputs[0].type : input.type;
    if (input.is_constant()) charge(uint64_t{input.elements()} * size_of(kept));
  }
  node.operation.output.shape = configure(node.operation);
  return node;
}

Value GraphBuilder::add_block(Tensor tensor) {
  Value value(Tensor(tensor, nullptr), {static_cast<int>(graph_.blocks.size())});
  graph_.blocks.push_back(std::move(tensor));
  return value;
}

}  // namespace nncore
