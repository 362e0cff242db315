// The layers without weights.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/log.h"
#include "operators/kinds.h"
#include "training/layers/layers.h"

namespace nncore {
namespace {

double dot(const float* a, const float* b, size_t count) {
  return std::inner_product(a, a + count, b, 0.0);
}

/// `slope` is the derivative, in terms of the output.
template <float (*value)(float x), float (*slope)(float y)>
class Elementwise : public Layer {
 public:
  LayerPlan setup(const TensorInfo& input, bool) override {
    NNCORE_LOG(input);
    return {input.shape};
  }

  void forward(LayerContext& context) override {
    const float* x = context.input.data<float>();
    std::transform(x, x + context.input.elements(), context.output.data<float>(), value);
  }

  void derivative(LayerContext& context) override {
    const float *y = context.output.data<float>(), *dy = context.output_derivative.data<float>();
    float* dx = context.input_derivative.data<float>();
    for (size_t i = 0, count = context.input.elements(); i < count; ++i)
      dx[i] = dy[i] * slope(y[i]);
  }
};

float relu(float x) { return std::max(x, 0.0f); }
float relu_slope(float y) { return y > 0; }
float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }
float sigmoid_slope(float y) { return y * (1 - y); }
float hyperbolic_tangent(float x) { return std::tanh(x); }
float hyperbolic_tangent_slope(float y) { return 1 - y * y; }

/// Over the last axis.
class Softmax : public Layer {
 public:
  explicit Softmax(Executor& executor) : forward_(executor) {}

  LayerPlan setup(const TensorInfo& input, bool) override {
    NNCORE_REQUIRE(input.shape.size() > 1, "a sample needs an axis to normalise");
    forward_.reset();
    return {configure({&kSoftmax, {Tensor(input, nullptr)}, {}})};
  }

  void forward(LayerContext& context) override {
    forward_.run(context, [&] { return Operation{&kSoftmax, {context.input}, context.output}; });
  }

  void derivative(LayerContext& context) override {
    const float *y = context.output.data<float>(), *dy = context.output_derivative.data<float>();
    float* dx = context.input_derivative.data<float>();
    const size_t depth = context.input.shape.back(), count = context.input.elements();
    for (size_t row = 0; row < count; row += depth) {
      const double along = dot(y + row, dy + row, depth);
      for (size_t i = row; i < row + depth; ++i) dx[i] = y[i] * (dy[i] - along);
    }
  }

  std::string kernel() const override { return forward_.kernel(); }

 private:
  LayerOperation forward_;
};

/// Scales each whole sample to length 1. A sample of zeros stays zero.
class L2Normalize : public Layer {
 public:
  LayerPlan setup(const TensorInfo& input, bool) override {
    NNCORE_LOG(input);
    return {input.shape, {}, {{input.shape[0]}}};
  }

  void forward(LayerContext& context) override {
    const float* x = context.input.data<float>();
    float* y = context.output.data<float>();
    for_each_sample(context, [&](size_t first, size_t depth, float& inverse_length) {
      inverse_length = 1 / std::max(std::sqrt(dot(x + first, x + first, depth)), 1e-6);
      for (size_t i = first; i < first + depth; ++i) y[i] = x[i] * inverse_length;
    });
  }

  void derivative(LayerContext& context) override {
    const float *y = context.output.data<float>(), *dy = context.output_derivative.data<float>();
    float* dx = context.input_derivative.data<float>();
    for_each_sample(context, [&](size_t first, size_t depth, float inverse_length) {
      const double along = dot(y + first, dy + first, depth);
      for (size_t i = first; i < first + depth; ++i)
        dx[i] = (dy[i] - y[i] * along) * inverse_length;
    });
  }

 private:
  template <typename Body>
  static void for_each_sample(const LayerContext& context, Body body) {
    const size_t batch = context.input.shape[0], depth = context.input.elements() / batch;
    for (size_t n = 0; n < batch; ++n) body(n * depth, depth, context.scratch[0].data<float>()[n]);
  }
};

}  // namespace

std::unique_ptr<Layer> make_relu(const LayerParts&) {
  return std::make_unique<Elementwise<relu, relu_slope>>();
}

std::unique_ptr<Layer> make_sigmoid(const LayerParts&) {
  return std::make_unique<Elementwise<sigmoid, sigmoid_slope>>();
}

std::unique_ptr<Layer> make_tanh(const LayerParts&) {
  return std::make_unique<Elementwise<hyperbolic_tangent, hyperbolic_tangent_slope>>();
}

std::unique_ptr<Layer> make_softmax(const LayerParts& parts) {
  return std::make_unique<Softmax>(parts.executor);
}

std::unique_ptr<Layer> make_l2_normalize(const LayerParts&) {
  return std::make_unique<L2Normalize>();
}

}  // namespace nncore
