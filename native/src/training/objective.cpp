#include "training/objective.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/strided_copy.h"
#include "base/text.h"

namespace nncore {
namespace {

/// Class indices become one-hot rows.
Tensor targets_of(const Tensor& labels, size_t batch, size_t depth) {
  check_labels(labels, depth);
  if (labels.type == DataType::Float32) return labels;
  const Tensor indices = to_float(labels);
  const Tensor targets({DataType::Float32, {static_cast<int>(batch * depth)}});
  for (size_t n = 0; n < batch; ++n) {
    targets.data<float>()[n * depth + static_cast<size_t>(indices.data<float>()[n])] = 1;
  }
  return targets;
}

// Both return one sample's loss, and write its derivative.

double cross_entropy(const float* logits, const float* target, size_t depth, float* derivative) {
  const double largest = *std::max_element(logits, logits + depth);
  const double mass = std::accumulate(target, target + depth, 0.0);
  double sum = 0, loss = 0;
  for (size_t i = 0; i < depth; ++i) sum += std::exp(logits[i] - largest);
  const double log_sum = largest + std::log(sum);
  for (size_t i = 0; i < depth; ++i) {
    loss += target[i] * (log_sum - logits[i]);
    derivative[i] = mass * std::exp(logits[i] - log_sum) - target[i];
  }
  return loss;
}

double squared_error(const float* output, const float* target, size_t depth, float* derivative) {
  double loss = 0;
  for (size_t i = 0; i < depth; ++i) {
    const double error = double{output[i]} - target[i];
    loss += error * error / depth;
    derivative[i] = 2 * error / depth;
  }
  return loss;
}

}  // namespace

void check_labels(const Tensor& labels, size_t outputs) {
  const size_t batch = labels.shape[0], values = labels.elements() / batch;
  if (labels.type == DataType::Float32) {
    NNCORE_REQUIRE(values == outputs, "a label has ", values, " values but the network has ",
                   outputs, " outputs");
    return;
  }
  NNCORE_REQUIRE(!is_float(labels.type) && values == 1,
                 "a label should be float32, or one integer");
  const Tensor indices = to_float(labels);
  for (size_t n = 0; n < batch; ++n) {
    const float index = indices.data<float>()[n];
    NNCORE_REQUIRE(index >= 0 && index < outputs, "label ", index, " is not one of the network's ",
                   outputs, " classes");
  }
}

void Score::add(const Tensor& outputs, const Tensor& labels, float* derivative) {
  const size_t batch = outputs.shape[0], depth = outputs.elements() / batch;
  NNCORE_REQUIRE(loss_ != Loss::CrossEntropy || depth > 1,
                 "cross-entropy needs two or more outputs");
  const Tensor targets = targets_of(labels, batch, depth);
  const auto loss_of = loss_ == Loss::CrossEntropy ? cross_entropy : squared_error;
  const auto top = [depth](const float* row) { return std::max_element(row, row + depth) - row; };
  std::vector<float> slope(depth);
  for (size_t row = 0; row < batch * depth; row += depth) {
    const float *output = outputs.data<float>() + row, *target = targets.data<float>() + row;
    total_ += loss_of(output, target, depth, slope.data());
    correct_ += top(output) == top(target);
    for (size_t i = 0; derivative && i < depth; ++i) derivative[row + i] = slope[i] / batch;
  }
  samples_ += batch;
  has_classes_ = loss_ == Loss::CrossEntropy || labels.type != DataType::Float32;
}

Metrics Score::mean() const {
  Metrics metrics{total_ / samples_, {}};
  if (has_classes_) metrics.accuracy = static_cast<double>(correct_) / samples_;
  return metrics;
}

void Updater::update(const Tensor& weight, const Tensor& gradient) {
  const size_t count = weight.elements();
  float* w = weight.data<float>();
  const float* g = gradient.data<float>();
  if (optimizer_ == Optimizer::Sgd) {
    for (size_t i = 0; i < count; ++i) w[i] -= rate_ * g[i];
    return;
  }
  constexpr float kMeanDecay = 0.9f, kSquareDecay = 0.999f, kEpsilon = 1e-8f;
  auto& [mean, square, steps] = moments_[w];
  mean.resize(count);
  square.resize(count);
  ++steps;
  const float mean_bias = 1 - std::pow(kMeanDecay, steps),
              square_bias = 1 - std::pow(kSquareDecay, steps);
  for (size_t i = 0; i < count; ++i) {
    mean[i] += (1 - kMeanDecay) * (g[i] - mean[i]);
    square[i] += (1 - kSquareDecay) * (g[i] * g[i] - square[i]);
    w[i] -= rate_ * mean[i] / mean_bias / (std::sqrt(square[i] / square_bias) + kEpsilon);
  }
}

}  // namespace nncore
