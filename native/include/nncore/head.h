// Training a head in one call, on arrays as people have them.
#pragma once

#include "nncore/network.h"

namespace nncore {

/// One sample per index of the first axis. Inputs are converted as Runner::run does it. Labels are
/// class indices, one-hot rows or float targets.
struct Examples {
  Tensor inputs, labels;
};

struct Head {
  std::optional<LayerSpec> backbone;
  /// If empty: l2_normalize after a backbone, fully_connected to fit the labels, and softmax for
  /// cross-entropy.
  std::vector<LayerSpec> layers = {};
  Options options = {};
  Training training = {};
};

struct TrainedHead {
  Network network;
  Metrics training;
  std::optional<Metrics> test;
};

/// Checks all the data, the test's too, before it starts.
NNCORE_API TrainedHead train_head(const Head& head, const Examples& data,
                                  const std::optional<Examples>& test = {});

}  // namespace nncore
