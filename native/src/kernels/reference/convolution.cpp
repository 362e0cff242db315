#include "kernels/reference/reference.h"
#include "ops/geometry.h"
#include "ops/numeric.h"

namespace nncore::reference {
namespace {

/// Calls `body(n, y, x, channel)` for each output.
template <typename Body>
void for_each_output(const Geometry& g, Body body) {
  for (int n = 0; n < g.batch; ++n)
    for (int y = 0; y < g.rows.output; ++y)
      for (int x = 0; x < g.columns.output; ++x)
        for (int channel = 0; channel < g.output_channels; ++channel) body(n, y, x, channel);
}

/// Calls `body(tap, y, x)` for each tap of an output's window that is not padding.
template <typename Body>
void for_each_tap(const Geometry& g, int output_y, int output_x, Body body) {
  for (int ky = 0; ky < g.rows.size; ++ky)
    for (int kx = 0; kx < g.columns.size; ++kx) {
      const int y = g.rows.source(output_y, ky), x = g.columns.source(output_x, kx);
      if (g.rows.inside(y) && g.columns.inside(x)) body(ky * g.columns.size + kx, y, x);
    }
}

/// One output's sum of products. A double holds the integer sums exactly.
template <typename T>
class Sum {
 public:
  Sum(const Operation& operation, int channel) : operation_(operation), channel_(channel) {
    using Bias = std::conditional_t<std::is_floating_point_v<T>, float, int32_t>;
    if (operation.bias()) total_ = operation.bias()->data<Bias>()[channel];
  }

  void add(size_t input, size_t weight) {
    total_ += centred(operation_.input(), input) * centred(operation_.weights(), weight);
  }

  double real() const {
    return total_ * operation_.input().quantization.scale() *
           operation_.weights().quantization.scale(channel_);
  }

 private:
  static double centred(const Tensor& tensor, size_t index) {
    return static_cast<double>(tensor.data<T>()[index]) - tensor.quantization.zero_point;
  }

  const Operation& operation_;
  int channel_;
  double total_ = 0;
};

template <typename T>
void convolve(const Operation& operation) {
  const Geometry g = geometry_of(operation);
  const int taps = g.rows.size * g.columns.size, depth = g.input_channels;
  size_t output = 0;
  for_each_output(g, [&](int n, int output_y, int output_x, int channel) {
    Sum<T> sum(operation, channel);
    for_each_tap(g, output_y, output_x, [&](int tap, int y, int x) {
      const int pixel = (n * g.rows.input + y) * g.columns.input + x;
      for (int i = 0; i < depth; ++i)
        sum.add(pixel * depth + i, (channel * taps + tap) * depth + i);
    });
    store<T>(operation, output++, sum.real());
  });
}

}  // namespace

void convolution(const Operation& operation) {
  with_type(operation.input().type, [&](auto value) { convolve<decltype(value)>(operation); });
}

}  // namespace nncore::reference
