// A custom layer: y = x^exponent. Link it into a program, or build it as a plugin:
//
//   c++ -std=c++17 -shared -fPIC pow_layer.cpp $(pkg-config --cflags --libs nncore) -o pow.so
//   nncore train --plugin ./pow.so --layer pow:exponent=2 ...
#include <nncore/layer.h>

#include <cmath>

namespace {

class Pow : public nncore::Layer {
 public:
  explicit Pow(nncore::Properties& properties) : exponent_(properties.real("exponent")) {}

  nncore::LayerPlan setup(const nncore::TensorInfo& input, bool) override { return {input.shape}; }

  void forward(nncore::LayerContext& context) override {
    const float* x = context.input.data<float>();
    float* y = context.output.data<float>();
    for (size_t i = 0, count = context.input.elements(); i < count; ++i) {
      y[i] = std::pow(x[i], exponent_);
    }
  }

  void derivative(nncore::LayerContext& context) override {
    const float *x = context.input.data<float>(), *dy = context.output_derivative.data<float>();
    float* dx = context.input_derivative.data<float>();
    for (size_t i = 0, count = context.input.elements(); i < count; ++i) {
      dx[i] = dy[i] * exponent_ * std::pow(x[i], exponent_ - 1);
    }
  }

 private:
  float exponent_;
};

__attribute__((constructor)) void register_pow() {
  nncore::register_layer(
      "pow", [](nncore::Properties& properties) { return std::make_unique<Pow>(properties); });
}

}  // namespace
