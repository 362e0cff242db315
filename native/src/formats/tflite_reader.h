#pragma once

#include <string>
#include <string_view>

#include "graph/graph.h"

namespace nncore {

/// Reads what the outputs, or the tensor named by `cut`, depend on. Every node is configured.
/// Constants may point into `bytes`, which must be aligned to 8.
Graph read_tflite(std::string_view bytes, const std::string& cut);

}  // namespace nncore
