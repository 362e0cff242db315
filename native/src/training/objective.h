// What training minimises, and how it moves the weights.
#pragma once

#include "nncore/network.h"

namespace nncore {

/// Throws unless each of a batch of labels fits a network with so many outputs.
void check_labels(const Tensor& labels, size_t outputs);

/// Sums a loss over batches.
class Score {
 public:
  explicit Score(Loss loss) : loss_(loss) {}

  /// For cross-entropy, `outputs` are logits. Unless it is null, `derivative` gets that of the
  /// batch's mean loss.
  void add(const Tensor& outputs, const Tensor& labels, float* derivative);
  Metrics mean() const;

 private:
  Loss loss_;
  double total_ = 0;
  int64_t samples_ = 0, correct_ = 0;
  bool has_classes_ = false;
};

/// SGD or Adam.
class Updater {
 public:
  Updater(Optimizer optimizer, float rate) : optimizer_(optimizer), rate_(rate) {}

  void update(const Tensor& weight, const Tensor& gradient);

 private:
  struct Moments {
    std::vector<float> mean, square;
    int64_t steps = 0;
  };

  Optimizer optimizer_;
  float rate_;
  std::map<const void*, Moments> moments_;
};

}  // namespace nncore
