#include "training/trainer.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/random.h"
#include "base/text.h"
#include "training/iteration_queue.h"
#include "training/objective.h"

namespace nncore {
namespace {

using Batch = IterationQueue::Batch;
using Pass = LayerStack::Pass;

/// The position of the first value that is NaN or infinite, if any.
std::optional<size_t> first_not_finite(const Tensor& tensor) {
  if (tensor.type != DataType::Float32) return std::nullopt;
  const float *first = tensor.data<float>(), *end = first + tensor.elements();
  const float* found = std::find_if(first, end, [](float x) { return !std::isfinite(x); });
  return found == end ? std::nullopt : std::optional<size_t>(found - first);
}

/// A ReLU or a quantised backbone could hide such a value from the loss.
void check_finite(const Tensor& inputs, const Tensor& labels, int first_sample, int samples) {
  for (const Tensor* batch : {&inputs, &labels}) {
    const std::optional<size_t> at = first_not_finite(*batch);
    NNCORE_REQUIRE(!at, "the ", batch == &inputs ? "input" : "label", " of sample ",
                   first_sample + *at / (batch->elements() / samples), " has NaN or infinity");
  }
}

/// One pass over a dataset: loader threads that fill an iteration queue.
class Loaders {
 public:
  Loaders(const Dataset& data, const std::vector<int>& order, int batch_size)
      : data_(data),
        order_(order),
        queue_(batch_of(batch_size, data.input), batch_of(batch_size, data.label), kBuffers) {}

  ~Loaders() {
    queue_.end();
    for (std::thread& thread : threads_) thread.join();
  }

  void run(int threads, const std::function<void(const Batch&)>& consume) {
    for (int i = 0; i < threads; ++i) threads_.emplace_back([this] { produce(); });
    while (const std::optional<Batch> batch = queue_.lease_batch()) consume(*batch);
  }

 private:
  static constexpr int kBuffers = 3;

  void produce() try {
    while (claimed_++ < data_.size) {
      const auto sample = queue_.lease_sample();
      if (!sample) return;
      const Tensor input(data_.input, sample->inputs.data()),
          label(data_.label, sample->labels.data());
      data_.fetch(order_[sample->number], input, label);
      check_finite(input, label, order_[sample->number], 1);
      queue_.commit(*sample);
      if (sample->number + 1 == data_.size) queue_.end();
    }
  } catch (...) {
    queue_.fail(std::current_exception());
  }

  const Dataset& data_;
  const std::vector<int>& order_;
  IterationQueue queue_;
  std::atomic<int64_t> claimed_{0};
  std::vector<std::thread> threads_;
};

void for_each_batch(const Dataset& data, const std::vector<int>& order, const Training& training,
                    const std::function<void(const Batch&)>& consume) {
  Loaders(data, order, std::min(training.batch_size, data.size)).run(training.loaders, consume);
}

std::vector<int> in_order(const Dataset& data) {
  NNCORE_REQUIRE(data.size > 0 && data.fetch, "the dataset is empty");
  std::vector<int> order(data.size);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

void copy(const Tensor& from, const Tensor& to) {
  std::memcpy(to.data(), from.data(), from.bytes());
}

/// Cross-entropy is computed from the logits, where it cannot underflow.
Pass pass_to_loss(const LayerStack& layers, Loss loss, bool training) {
  Pass pass = layers.inference();
  pass.training = training;
  if (loss != Loss::CrossEntropy) return pass;
  const TensorInfo& output = layers.sample(pass.end);
  NNCORE_REQUIRE(
      !output.shape.empty() && output.elements() == static_cast<size_t>(output.shape.back()),
      "cross-entropy needs one row of outputs, not ", output);
  if (pass.end > 1 && layers.entries().back().spec.type == "softmax") --pass.end;
  return pass;
}

/// A backbone gives the same features in every epoch, so keep them if they fit.
std::optional<Dataset> backbone_features(LayerStack& layers, const Dataset& data,
                                         const Training& training) {
  constexpr uint64_t kMaxBytes = 256 << 20;
  const uint64_t bytes_each = layers.sample(1).bytes() + data.label.bytes();
  if (layers.entries()[0].spec.type != "backbone" || !data.repeats ||
      bytes_each * data.size > kMaxBytes) {
    return std::nullopt;
  }
  const Tensor features(batch_of(data.size, layers.sample(1))),
      labels(batch_of(data.size, data.label));
  int done = 0;
  for_each_batch(data, in_order(data), training, [&](const Batch& batch) {
    const int count = batch.inputs.shape[0];
    copy(layers.forward(batch.inputs, {0, 1, false}), features.slice(done, count));
    copy(batch.labels, labels.slice(done, count));
    done += count;
  });
  return in_context("after the backbone", [&] { return Dataset::of(features, labels); });
}

bool weights_are_finite(const LayerStack& layers) {
  for (const LayerStack::Entry& entry : layers.entries()) {
    for (const Tensor& weight : entry.context.weights) {
      if (first_not_finite(weight)) return false;
    }
  }
  return true;
}

Metrics run_epochs(LayerStack& layers, Pass pass, const Dataset& data, const Training& training) {
  Updater updater(training.optimizer, training.learning_rate);
  Random random(training.seed);
  std::vector<int> order = in_order(data);
  Metrics metrics;
  for (int done = 0; done < training.epochs; ++done) {
    for (int i = data.size - 1; i > 0; --i) std::swap(order[i], order[random.below(i + 1)]);
    Score score(training.loss);
    for_each_batch(data, order, training, [&](const Batch& batch) {
      const Tensor& outputs = layers.forward(batch.inputs, pass);
      score.add(outputs, batch.labels, layers.output_derivative().data<float>());
      layers.backward();
      for (int i = pass.first; i < pass.end; ++i) {
        const LayerContext& context = layers.entries()[i].context;
        for (size_t w = 0; w < context.weights.size(); ++w) {
          updater.update(context.weights[w], context.gradients[w]);
        }
      }
    });
    metrics = score.mean();
    NNCORE_REQUIRE(std::isfinite(metrics.loss) && weights_are_finite(layers),
                   "training diverged in epoch ", done + 1,
                   ": lower the learning rate, or scale the data down");
    if (training.on_epoch) training.on_epoch(done + 1, metrics);
  }
  return metrics;
}

}  // namespace

Dataset Dataset::of(const Tensor& inputs, const Tensor& labels) {
  Dataset data{0, sample_of(inputs), sample_of(labels), {}, true};
  data.size = inputs.shape[0];
  NNCORE_REQUIRE(labels.shape[0] == data.size, "there are ", data.size, " inputs but ",
                 labels.shape[0], " labels");
  check_finite(inputs, labels, 0, data.size);
  data.fetch = [inputs, labels](int index, const Tensor& input, const Tensor& label) {
    copy(inputs.slice(index, 1), input);
    copy(labels.slice(index, 1), label);
  };
  return data;
}

Metrics train(LayerStack& layers, const Dataset& data, const Training& training) {
  NNCORE_REQUIRE(training.epochs > 0 && training.batch_size > 0 && training.learning_rate > 0,
                 "the epochs, batch size and learning rate must be positive");
  NNCORE_REQUIRE(training.loaders >= 1 && training.loaders <= kMaxThreads,
                 "loaders must be from 1 to ", kMaxThreads);
  const auto has_weights = [](const LayerStack::Entry& entry) {
    return !entry.context.weights.empty();
  };
  NNCORE_REQUIRE(std::any_of(layers.entries().begin(), layers.entries().end(), has_weights),
                 "no layer has weights to train");
  Pass pass = pass_to_loss(layers, training.loss, true);
  const std::optional<Dataset> features = backbone_features(layers, data, training);
  if (features) pass.first = 1;
  return run_epochs(layers, pass, features ? *features : data, training);
}

Metrics evaluate(LayerStack& layers, const Dataset& data, Loss loss) {
  const Pass pass = pass_to_loss(layers, loss, false);
  Score score(loss);
  for_each_batch(data, in_order(data), {}, [&](const Batch& batch) {
    score.add(layers.forward(batch.inputs, pass), batch.labels, nullptr);
  });
  return score.mean();
}

}  // namespace nncore
