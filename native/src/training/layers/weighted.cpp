// The layers that have weights and a bias.
#include <algorithm>
#include <cmath>

#include "base/strided_copy.h"
#include "base/text.h"
#include "graph/geometry.h"
#include "operators/kinds.h"
#include "training/layers/layers.h"

namespace nncore {
namespace {

/// One operator, forward.
class Weighted : public Layer {
 public:
  Weighted(const Kind& kind, const LayerParts& parts)
      : kind_(&kind),
        starts_at_zero_(parts.properties.choice("init", {"glorot", "zeros"})),
        forward_(parts.executor) {}

  void forward(LayerContext& context) override {
    forward_.run(context, [&] { return operation(context); });
  }

  std::string kernel() const override { return forward_.kernel(); }

 protected:
  LayerPlan plan(const TensorInfo& input, const Shape& weights, int channels, double fan) {
    forward_.reset();
    const Tensor unbound({DataType::Float32, weights}, nullptr);
    unbound.elements();  // Throws past the limits.
    const Shape output = configure({kind_, {Tensor(input, nullptr), unbound}, {}, parameters_});
    const float range = starts_at_zero_ ? 0 : std::sqrt(6 / fan);
    return {output, {{"weights", weights, range}, {"bias", {channels}}}};
  }

  Operation operation(const LayerContext& context) const {
    return {kind_,
            {context.input, context.weights[0], context.weights[1]},
            context.output,
            parameters_};
  }

  static float* cleared(const Tensor& tensor) {
    std::fill_n(tensor.data<float>(), tensor.elements(), 0);
    return tensor.data<float>();
  }

  Parameters parameters_;

 private:
  const Kind* kind_;
  bool starts_at_zero_;
  LayerOperation forward_;
};

/// y = x W' + b on each flattened sample. The backward steps are the same product, on transposes.
class FullyConnected : public Weighted {
 public:
  explicit FullyConnected(const LayerParts& parts)
      : Weighted(kFullyConnected, parts),
        units_(parts.properties.count("units")),
        derivative_(parts.executor),
        gradient_(parts.executor) {}

  LayerPlan setup(const TensorInfo& input, bool training) override {
    derivative_.reset();
    gradient_.reset();
    const int batch = input.shape[0], depth = input.elements() / batch;
    LayerPlan result =
        plan({input.type, {batch, depth}}, {units_, depth}, units_, 1.0 * depth + units_);
    if (training) result.scratch = {{depth, units_}, {units_, batch}, {depth, batch}};
    return result;
  }

  void derivative(LayerContext& context) override {
    const Tensor& weights = transposed(context.weights[0], context.scratch[0]);
    multiply(derivative_, context, context.output_derivative, weights, context.input_derivative);
  }

  void gradient(LayerContext& context) override {
    const Tensor& dy = transposed(context.output_derivative, context.scratch[1]);
    const Tensor& x = transposed(context.input, context.scratch[2]);
    multiply(gradient_, context, dy, x, context.gradients[0]);
    float* bias = cleared(context.gradients[1]);
    const int batch = dy.shape[1];
    for (int i = 0; i < units_ * batch; ++i) bias[i / batch] += dy.data<float>()[i];
  }

 private:
  static const Tensor& transposed(const Tensor& matrix, const Tensor& result) {
    StridedView view(matrix.data(), matrix.type, {result.shape[1], result.shape[0]});
    strided_copy(view.transpose(), StridedView(result));
    return result;
  }

  /// product = a b'
  static void multiply(LayerOperation& gemm, const LayerContext& context, const Tensor& a,
                       const Tensor& b, const Tensor& product) {
    gemm.run(context, [&] { return Operation{&kFullyConnected, {a, b}, product}; });
  }

  int units_;
  LayerOperation derivative_, gradient_;
};

class DepthwiseConv : public Weighted {
 public:
  explicit DepthwiseConv(const LayerParts& parts)
      : Weighted(kDepthwiseConv, parts),
        size_(parts.properties.count("size", 3)),
        multiplier_(parts.properties.count("multiplier", 1)) {
    Properties& properties = parts.properties;
    parameters_.rows = parameters_.columns = {size_, properties.count("stride", 1),
                                              properties.count("dilation", 1)};
    parameters_.padding = Padding(properties.choice("padding", {"same", "valid"}));
    parameters_.layout = Layout(properties.choice("layout", {"nhwc", "nchw"}));
    parameters_.weight_layout = WeightLayout(properties.choice("weights", {"1hwo", "mihw"}));
  }

  LayerPlan setup(const TensorInfo& input, bool) override {
    NNCORE_REQUIRE(input.shape.size() == 4, "the input ", input, " is not a batch of images");
    const int depth = input.shape[parameters_.layout == Layout::NCHW ? 1 : 3];
    const Shape mihw = {multiplier_, depth, size_, size_};
    const int channels = TensorInfo{DataType::Float32, mihw}.elements() / size_ / size_;
    const bool planar = parameters_.weight_layout == WeightLayout::MIHW;
    return plan(input, planar ? mihw : Shape{1, size_, size_, channels}, channels,
                (1.0 + multiplier_) * size_ * size_);
  }

  void derivative(LayerContext& context) override {
    float* dx = cleared(context.input_derivative);
    const float* weights = context.weights[0].data<float>();
    for_each_product(context,
                     [&](int input, int weight, float dy) { dx[input] += weights[weight] * dy; });
  }

  void gradient(LayerContext& context) override {
    float *dw = cleared(context.gradients[0]), *bias = cleared(context.gradients[1]);
    const float* x = context.input.data<float>();
    for_each_product(context,
                     [&](int input, int weight, float dy) { dw[weight] += x[input] * dy; });
    const Geometry g = geometry_of(operation(context));
    g.for_each_output([&](int n, int y, int x, int channel) {
      bias[channel] += context.output_derivative.data<float>()[g.output_offset(n, y, x, channel)];
    });
  }

 private:
  /// Calls `body(input offset, weight offset, derivative of the output)` for each product.
  template <typename Body>
  void for_each_product(const LayerContext& context, Body body) const {
    const Geometry g = geometry_of(operation(context));
    g.for_each_output([&](int n, int row, int column, int channel) {
      const float dy =
          context.output_derivative.data<float>()[g.output_offset(n, row, column, channel)];
      g.for_each_tap(row, column, [&](int tap, int y, int x) {
        body(g.input_offset(n, y, x, channel / multiplier_),
             g.depthwise_weight_offset(tap, channel), dy);
      });
    });
  }

  int size_, multiplier_;
};

}  // namespace

std::unique_ptr<Layer> make_fully_connected(const LayerParts& parts) {
  return std::make_unique<FullyConnected>(parts);
}

std::unique_ptr<Layer> make_depthwise_conv(const LayerParts& parts) {
  return std::make_unique<DepthwiseConv>(parts);
}

}  // namespace nncore
