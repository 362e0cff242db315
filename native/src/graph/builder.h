#pragma once

#include "graph/graph.h"

namespace nncore {

/// Adds checked operations to a graph, within limits on what a small file can ask for.
class GraphBuilder {
 public:
  /// What the following nodes are called. The text must outlive the graph.
  void name_nodes(std::string_view name) { name_ = name; }

  Value input(const TensorInfo& info);
  /// Zeroed, for the caller to fill.
  Value constant(const TensorInfo& info);
  Value state(const Tensor& initial);
  bool is_state(const Value& value) const { return graph_.is_state(value.place); }

  /// The shape of `output` is worked out. If all inputs are constants, so is the result.
  Value add(const Kind& kind, const std::vector<Value>& inputs, TensorInfo output,
            Parameters parameters = {});
  /// The same, with the result written to a state.
  void add_into(const Value& state, const Kind& kind, const std::vector<Value>& inputs,
                Parameters parameters);

  /// Counts memory that the loaded model will hold.
  void charge(uint64_t bytes);

  Graph finish(std::vector<Value> outputs);

 private:
  Graph::Node node_of(const Kind& kind, const std::vector<Value>& inputs, TensorInfo output,
                      Parameters parameters);
  Value add_block(Tensor tensor);

  Graph graph_;
  std::string_view name_;
  uint64_t charged_ = 0;
};

}  // namespace nncore
