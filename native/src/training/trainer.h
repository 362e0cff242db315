#pragma once

#include "nncore/network.h"
#include "training/layer_stack.h"

namespace nncore {

Metrics train(LayerStack& layers, const Dataset& data, const Training& training);
Metrics evaluate(LayerStack& layers, const Dataset& data, Loss loss);

}  // namespace nncore
