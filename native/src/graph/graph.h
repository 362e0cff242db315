#pragma once

#include <string_view>

#include "graph/operation.h"

namespace nncore {

/// Where a tensor's data will be, once the blocks of its graph have memory.
struct Place {
  static constexpr int kNowhere = -1;

  int block = kNowhere;
  size_t offset = 0;
};

/// A constant, which has its data, or a tensor with a place. Several can view the same block.
struct Value : Tensor {
  Value() = default;
  Value(Tensor tensor, Place place = {}) : Tensor(std::move(tensor)), place(place) {}

  bool is_constant() const { return data(); }

  Place place;
};

/// Operations in the order that they run, and the blocks of memory that join them.
struct Graph {
  struct Node {
    std::string_view name;  ///< Of the operator that it is, or is a part of.
    Operation operation;    ///< Only its constants have data.
    std::vector<Place> inputs;
    Place output;
  };

  /// A block with data is state: it lasts between runs, and starts as that data.
  std::vector<Tensor> blocks;
  std::vector<Node> nodes;
  std::vector<Value> inputs, outputs;
  /// What the model's signature calls them, or empty texts.
  std::vector<std::string> input_names, output_names;

  bool is_state(Place place) const {
    return place.block != Place::kNowhere && blocks[place.block].data();
  }
};

}  // namespace nncore
