#pragma once

#include <string_view>

#include "nncore/layer.h"

namespace nncore {

/// The content of a saved network.
struct NetworkFile {
  TensorInfo sample;
  std::vector<LayerSpec> layers;
  std::vector<std::vector<Tensor>> weights;  ///< Of each layer.
};

bool is_network_file(std::string_view bytes);
/// The weights point into `bytes`.
NetworkFile parse_network(std::string_view bytes);
std::string format_network(const NetworkFile& network);

}  // namespace nncore
