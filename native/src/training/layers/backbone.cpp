// A .tflite model as a frozen layer. It runs a sample at a time, and its output is made float.
#include <algorithm>

#include "base/log.h"
#include "base/strided_copy.h"
#include "training/layers/layers.h"

namespace nncore {
namespace {

class Backbone : public Layer {
 public:
  explicit Backbone(const LayerParts& parts)
      : model_(Model::parse(parts.spec.model, parts.executor.options(),
                            parts.properties.text("cut", ""))) {
    const Summary summary = model_.summary();
    NNCORE_REQUIRE(summary.inputs.size() == 1, "the model must have one input, not ",
                   summary.inputs.size());
    NNCORE_REQUIRE(summary.outputs.size() == 1, "the model has ", summary.outputs.size(),
                   " outputs: cut it at one");
    sample_ = {Tensor(summary.inputs[0])};
    features_ = summary.outputs[0];
  }

  LayerPlan setup(const TensorInfo& input, bool) override {
    NNCORE_LOG(input, sample_[0], features_);
    TensorInfo sample = input;
    sample.shape[0] = 1;
    NNCORE_REQUIRE(sample.type == sample_[0].type && sample.shape == sample_[0].shape,
                   "a sample is ", sample, " but the model takes ", sample_[0]);
    Shape output = features_.shape;
    if (output.size() < 2 || output[0] != 1) output.insert(output.begin(), 1);
    output[0] = input.shape[0];
    return {output};
  }

  void forward(LayerContext& context) override {
    const size_t bytes = sample_[0].bytes(), features = features_.elements();
    for (int n = 0; n < context.input.shape[0]; ++n) {
      std::copy_n(context.input.data<char>() + n * bytes, bytes, sample_[0].data<char>());
      model_.reset();  // Samples are independent.
      const std::vector<Tensor>& outputs = model_.run(sample_);
      if constexpr (kDebug) check_backbone_outputs(outputs, features_);
      strided_copy(StridedView(outputs[0]), StridedView(context.output.data<float>() + n * features,
                                                        DataType::Float32, features_.shape));
    }
  }

  void derivative(LayerContext&) override { fail({"a backbone is frozen"}); }

  const TensorInfo& input() const { return sample_[0]; }

 private:
  Model model_;
  std::vector<Tensor> sample_;
  TensorInfo features_;
};

}  // namespace

Quantization backbone_input_quantization(const Layer& backbone) {
  return static_cast<const Backbone&>(backbone).input().quantization;
}

void check_backbone_outputs(const std::vector<Tensor>& outputs, const TensorInfo& expected) {
  NNCORE_REQUIRE(outputs.size() == 1, "the model gave ", outputs.size(), " outputs, not 1");
  NNCORE_REQUIRE(outputs[0].type == expected.type && outputs[0].shape == expected.shape,
                 "the model gave ", outputs[0], ", not ", expected);
}

std::unique_ptr<Layer> make_backbone(const LayerParts& parts) {
  return std::make_unique<Backbone>(parts);
}

}  // namespace nncore
