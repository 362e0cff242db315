#pragma once

#include "base/arena.h"
#include "kernels/executor.h"
#include "nncore/layer.h"

namespace nncore {

/// The debug check: throws if `returned` differs from what was `lent`, and names the tensor.
void check_context(const LayerContext& lent, const LayerContext& returned);

/// A sequence of layers, with the tensors that they are lent.
class LayerStack {
 public:
  struct Entry {
    LayerSpec spec;
    std::string name;  ///< For messages.
    std::unique_ptr<Layer> layer;
    LayerContext context;
  };

  /// The layers [first, end), to be run one way.
  struct Pass {
    int first, end;
    bool training;
  };

  /// The weights start at zero.
  LayerStack(const TensorInfo& sample, std::vector<LayerSpec> specs, const Options& options);

  void draw_weights(uint32_t seed);

  const std::vector<Entry>& entries() const { return entries_; }
  Pass inference() const { return {0, static_cast<int>(entries_.size()), false}; }
  /// One sample as layer `index` takes it; past the last layer, the output.
  const TensorInfo& sample(int index) const { return samples_[index]; }

  const Tensor& forward(const Tensor& batch, Pass pass);
  /// After a training pass: fill this in, then call backward().
  const Tensor& output_derivative() const {
    return entries_[pass_.end - 1].context.output_derivative;
  }
  /// Fills every gradient. Derivatives go no further back than that needs.
  void backward();

  Summary summary();
  std::string profile(const Tensor& batch);

 private:
  void bind(int batch, Pass pass);
  void copy_in(const Tensor& batch, Pass pass);
  void step(int index, const char* name, void (Layer::*method)(LayerContext&));

  Executor executor_;
  std::vector<Entry> entries_;
  std::vector<TensorInfo> samples_;
  std::vector<float> weight_ranges_;

  // What the tensors are placed for.
  int batch_ = 0;
  Pass pass_ = {};
  Arena arena_;
  std::vector<LayerContext> lent_;
};

/// `sample` with a batch axis in front.
TensorInfo batch_of(int count, TensorInfo sample);
/// `batch` without its first axis.
TensorInfo sample_of(TensorInfo batch);

}  // namespace nncore
