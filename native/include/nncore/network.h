// Training and running a sequence of layers.
#pragma once

#include "nncore/layer.h"
#include "nncore/model.h"

namespace nncore {

/// Samples and their labels. An integer label is a class index; a float32 one is the target output.
struct NNCORE_API Dataset {
  /// From arrays with one sample per index of their first axis, and only finite values.
  static Dataset of(const Tensor& inputs, const Tensor& labels);

  int size = 0;
  TensorInfo input, label;  ///< Of one sample.
  /// Fills one sample. It runs on the loader threads, and what it throws reaches the caller.
  std::function<void(int index, const Tensor& input, const Tensor& label)> fetch;
  /// Whether an index always gives the same sample, so that a backbone need see it only once.
  bool repeats = false;
};

enum class Loss {
  CrossEntropy,  ///< Of the softmax of the output, unless the last layer already is a softmax.
  SquaredError,  ///< The mean over all outputs.
};

enum class Optimizer { Sgd, Adam };

struct Metrics {
  double loss = 0;
  std::optional<double> accuracy;  ///< From 0 to 1; absent for a regression.
};

struct Training {
  Loss loss = Loss::CrossEntropy;
  Optimizer optimizer = Optimizer::Adam;
  float learning_rate = 0.03f;
  int epochs = 100;
  int batch_size = 128;
  int loaders = 1;    ///< Threads that call Dataset::fetch. The result does not depend on it.
  uint32_t seed = 0;  ///< Of the order of the samples.
  /// Called after each epoch, counted from 1, with the mean over its batches.
  std::function<void(int epoch, const Metrics&)> on_epoch = nullptr;
};

class LayerStack;

/// Use each from one thread at a time.
class NNCORE_API Network {
 public:
  /// `sample` is the input without its batch axis. `seed` draws the first weights.
  Network(const TensorInfo& sample, std::vector<LayerSpec> layers, const Options& options = {},
          uint32_t seed = 0);
  static Network load(const std::string& path, const Options& options = {});
  /// The bytes are not needed afterwards.
  static Network parse(std::string_view bytes, const Options& options = {});
  /// Whether the file claims to be a saved network, as opposed to a .tflite model.
  static bool is_saved_at(const std::string& path);

  Network(Network&&) noexcept;
  Network& operator=(Network&&) noexcept;
  ~Network();

  /// One self-contained file, backbone included, that later releases will open.
  void save(const std::string& path) const;
  /// Throws if save() would refuse the path or is bound to fail, which is good to know in advance.
  static void check_can_save(const std::string& path);

  /// Returns the last epoch's metrics. Throws if the data, the loss or a weight is not finite.
  Metrics train(const Dataset& data, const Training& training = {});
  Metrics evaluate(const Dataset& data, Loss loss = Loss::CrossEntropy);

  /// These three are for a batch of one.
  TensorInfo input() const;
  TensorInfo output() const;
  Summary summary();
  /// The next call overwrites the result. Allocates only when the batch size changes.
  const Tensor& run(const Tensor& batch);
  /// Runs once and returns each layer's details and time, as JSON that Perfetto opens.
  std::string profile(const Tensor& batch);

 private:
  std::unique_ptr<LayerStack> layers_;
};

}  // namespace nncore
