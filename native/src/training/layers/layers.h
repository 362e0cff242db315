// The built-in layer types, and the registry that holds them beside the users' own.
#pragma once

#include "kernels/executor.h"
#include "nncore/layer.h"

namespace nncore {

std::unique_ptr<Layer> make_layer(const LayerSpec& spec, Executor& executor);

/// What a built-in layer is made from.
struct LayerParts {
  const LayerSpec& spec;
  Properties& properties;
  Executor& executor;
};

std::unique_ptr<Layer> make_backbone(const LayerParts& parts);
std::unique_ptr<Layer> make_depthwise_conv(const LayerParts& parts);
std::unique_ptr<Layer> make_fully_connected(const LayerParts& parts);
std::unique_ptr<Layer> make_l2_normalize(const LayerParts& parts);
std::unique_ptr<Layer> make_relu(const LayerParts& parts);
std::unique_ptr<Layer> make_sigmoid(const LayerParts& parts);
std::unique_ptr<Layer> make_softmax(const LayerParts& parts);
std::unique_ptr<Layer> make_tanh(const LayerParts& parts);

Quantization backbone_input_quantization(const Layer& backbone);
/// The backbone's debug check.
void check_backbone_outputs(const std::vector<Tensor>& outputs, const TensorInfo& expected);

/// An operator that a layer runs with the kernels of inference.
class LayerOperation {
 public:
  explicit LayerOperation(Executor& executor) : executor_(&executor) {}

  /// For when the tensors have moved.
  void reset() { workload_ = {}; }

  /// `make` returns the Operation, and is called only on the first run after a reset.
  template <typename Make>
  void run(const LayerContext& context, Make make) {
    if (!workload_.run) {
      workload_ = executor_->prepare(make());
    } else if (context.training && workload_.repack) {
      workload_.repack();
    }
    executor_->run(workload_);
  }

  const std::string& kernel() const { return workload_.kernel; }

 private:
  Executor* executor_;
  Workload workload_;
};

}  // namespace nncore
