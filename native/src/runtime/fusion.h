#pragma once

#include "graph/graph.h"

namespace nncore {

/// Moves zero padding and activations into the operations next to them.
void fuse_operations(Graph& graph);

/// Has each elementwise operation overwrite an input that nothing else needs, and puts it right
/// after the operation that makes that input.
void work_in_place(Graph& graph);

}  // namespace nncore
