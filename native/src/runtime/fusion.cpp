// Rewrites that save passes over memory and change no result.
#include "runtime/fusion.h"

#include <algorithm>

#include "operators/kinds.h"

namespace nncore {
namespace {

using Node = Graph::Node;

/// Finds the nodes whose result is read once, whole, by another node.
class Producers {
 public:
  explicit Producers(Graph& graph)
      : graph_(graph), reads_(graph.blocks.size()), writer_(graph.blocks.size(), -1) {
    for (size_t i = 0; i < graph.nodes.size(); ++i) {
      const Node& node = graph.nodes[i];
      if (!graph.is_state(node.output)) writer_[node.output.block] = i;
      for (const Place input : node.inputs) count_read(input);
    }
    for (const Value& output : graph.outputs) count_read(output.place);
  }

  /// Null if there is none.
  Node* only_for(const Node& reader, size_t input) const {
    const int block = reader.inputs[input].block;
    if (block == Place::kNowhere || reads_[block] != 1 || writer_[block] < 0) return nullptr;
    Node& writer = graph_.nodes[writer_[block]];
    const Tensor &written = writer.operation.output, &read = reader.operation.inputs[input];
    return written.shape == read.shape && encoded_alike(written, read) ? &writer : nullptr;
  }

  void redirect(Node& node, Place output) {
    node.output = output;
    writer_[output.block] = &node - graph_.nodes.data();
  }

 private:
  void count_read(Place place) {
    if (place.block != Place::kNowhere) ++reads_[place.block];
  }

  Graph& graph_;
  std::vector<int> reads_, writer_;
};

/// The convolution lays its input out with padding anyway.
bool absorb_padding(Node& convolution, const Node& pad) {
  Operation& op = convolution.operation;
  if (op.kind != &kConv && op.kind != &kDepthwiseConv) return false;
  if (pad.operation.kind != &kMove || op.parameters.padding != Padding::Valid) return false;
  const std::vector<int>& zeros = pad.operation.own<Move>().zeros;
  if (zeros.empty() || zeros[0] || zeros[1] || zeros[6] || zeros[7]) return false;
  const Shape& filter = op.weights().shape;
  if (std::max(zeros[2], zeros[3]) >= filter[1] || std::max(zeros[4], zeros[5]) >= filter[2])
    return false;
  op.parameters.rows.before = zeros[2];
  op.parameters.rows.after = zeros[3];
  op.parameters.columns.before = zeros[4];
  op.parameters.columns.after = zeros[5];
  op.inputs[0] = pad.operation.input();
  convolution.inputs[0] = pad.inputs[0];
  return true;
}

bool absorb_activation(Operation& op, const Operation& clamp) {
  if (clamp.kind != &kElementwise || clamp.own<const Function*>() != function_named("CONVERT") ||
      !encoded_alike(clamp.input(), clamp.output)) {
    return false;
  }
  if (op.kind != &kElementwise && !op.has_weights()) return false;
  if (op.parameters.activation != Activation::None) return false;
  op.parameters.activation = clamp.parameters.activation;
  op.output = clamp.output;
  return true;
}

bool can_overwrite(const Operation& op, const Tensor& input) {
  return op.kind == &kElementwise && input.shape == op.output.shape &&
         size_of(input.type) == size_of(op.output.type);
}

}  // namespace

void fuse_operations(Graph& graph) {
  Producers producers(graph);
  for (Node& node : graph.nodes) {
    Node* before = producers.only_for(node, 0);
    if (!before) continue;
    if (absorb_padding(node, *before)) {
      before->operation.kind = nullptr;
    } else if (absorb_activation(before->operation, node.operation)) {
      producers.redirect(*before, node.output);
      node.operation.kind = nullptr;
    }
  }
  const auto is_gone = [](const Node& node) { return !node.operation.kind; };
  graph.nodes.erase(std::remove_if(graph.nodes.begin(), graph.nodes.end(), is_gone),
                    graph.nodes.end());
}

// Backwards, so that a whole chain ends up in the block of its last result. Nodes that touch state
// keep their order; the others may wait, as nothing overwrites a block that two nodes read.
void work_in_place(Graph& graph) {
  Producers producers(graph);
  std::vector<Node> backwards;
  backwards.reserve(graph.nodes.size());
  std::vector<char> is_taken(graph.nodes.size());
  const auto is_state = [&](Place place) { return graph.is_state(place); };
  for (size_t last = graph.nodes.size(); last-- > 0;) {
    for (Node *node = &graph.nodes[last], *before; node && !is_taken[node - graph.nodes.data()];
         node = before) {
      before = nullptr;
      size_t chosen = 0;
      for (size_t i = 0; i < node->inputs.size(); ++i) {
        if (!can_overwrite(node->operation, node->operation.inputs[i])) continue;
        Node* candidate = producers.only_for(*node, i);
        if (!candidate || std::any_of(candidate->inputs.begin(), candidate->inputs.end(), is_state))
          continue;
        if (!before || candidate->operation.has_weights()) before = candidate, chosen = i;
      }
      if (before) before->output = node->inputs[chosen] = node->output;
      is_taken[node - graph.nodes.data()] = true;
      backwards.push_back(std::move(*node));
    }
  }
  graph.nodes.assign(std::make_move_iterator(backwards.rbegin()),
                     std::make_move_iterator(backwards.rend()));
}

}  // namespace nncore
