#pragma once

#include "ops/operation.h"

namespace nncore {

/// Operators in the order that they run, joined by indices into `tensors`.
struct Graph {
  struct Node {
    OpType type;
    std::vector<int> inputs;
    int output;
    Parameters parameters;
  };

  std::vector<Tensor> tensors;  ///< Only constants have data.
  std::vector<Node> nodes;
  std::vector<int> inputs, outputs;

  Operation operation_of(const Node& node) const {
    Operation operation{node.type, {}, tensors[node.output], node.parameters};
    operation.inputs.reserve(node.inputs.size());
    for (const int input : node.inputs) operation.inputs.push_back(tensors[input]);
    return operation;
  }
};

}  // namespace nncore
