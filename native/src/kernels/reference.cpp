#include "kernels/reference.h"

#include <algorithm>
#include <cstring>

#include "base/strided_copy.h"
#include "ops/geometry.h"

namespace nncore {
namespace {

/// The kernels that compute, for elements of type T.
template <typename T>
class Arithmetic {
 public:
  explicit Arithmetic(const Operation& op) : op_(op), range_(range_of(op.parameters.activation)) {}

  void run() const {
    switch (op_.type) {
      case OpType::Conv:
      case OpType::DepthwiseConv:
      case OpType::FullyConnected:
        return convolve();
      case OpType::AveragePool:
      case OpType::MaxPool:
        return pool();
      case OpType::Add:
      case OpType::Mul:
        return combine();
      case OpType::Mean:
        return mean();
      case OpType::ResizeBilinear:
        return resize();
      case OpType::Softmax:
        return softmax();
      default:
        return logistic();
    }
  }

 private:
  double load(size_t offset, int input = 0) const {
    return encoding_of(op_.inputs[input]).decode(op_.inputs[input].template data<T>()[offset]);
  }

  void store(size_t offset, double real) const {
    real = std::clamp<double>(real, range_.low, range_.high);
    op_.output.data<T>()[offset] = encoding_of(op_.output).template encode<T>(real);
  }

  void convolve() const {
    using Bias = std::conditional_t<std::is_floating_point_v<T>, float, int32_t>;
    const Geometry g = geometry_of(op_);
    const Tensor &input = op_.input(), &weights = op_.weights();
    const double input_zero = input.quantization.zero_point;
    const double weight_zero = weights.quantization.zero_point;
    const auto product = [&](int i, int w) {
      return (input.data<T>()[i] - input_zero) * (weights.data<T>()[w] - weight_zero);
    };
    g.for_each_output([&](int n, int output_y, int output_x, int channel) {
      // A double holds any sum of integers here exactly.
      double sum = op_.bias() ? op_.bias()->template data<Bias>()[channel] : 0;
      g.for_each_tap(output_y, output_x, [&](int tap, int y, int x) {
        if (g.is_depthwise) {
          sum += product(g.input_offset(n, y, x, channel / g.multiplier()),
                         g.depthwise_weight_offset(tap, channel));
        } else {
          const int pixel = g.input_offset(n, y, x, 0);
          const int filter = (channel * g.taps() + tap) * g.input_channels;
          for (int i = 0; i < g.input_channels; ++i) sum += product(pixel + i, filter + i);
        }
      });
      store(g.output_offset(n, output_y, output_x, channel),
            sum * input.quantization.scale() * weights.quantization.scale(channel));
    });
  }

  void pool() const {
    const Geometry g = geometry_of(op_);
    g.for_each_output([&](int n, int output_y, int output_x, int channel) {
      double sum = 0, count = 0, largest = -HUGE_VAL;
      g.for_each_tap(output_y, output_x, [&](int, int y, int x) {
        const double value = load(g.input_offset(n, y, x, channel));
        sum += value;
        count += 1;
        largest = std::max(largest, value);
      });
      store(g.output_offset(n, output_y, output_x, channel),
            op_.type == OpType::MaxPool ? largest : sum / count);
    });
  }

  void combine() const {
    const Index left = extents_of(op_.inputs[0].shape), right = extents_of(op_.inputs[1].shape);
    size_t output = 0;
    for_each_index(extents_of(op_.output.shape), [&](const Index& index) {
      const double a = load(offset_of(index, left), 0), b = load(offset_of(index, right), 1);
      store(output++, op_.type == OpType::Add ? a + b : a * b);
    });
  }

  void mean() const {
    const Index input = extents_of(op_.input().shape), reduced = reduced_extents(op_);
    Index kept;
    for (int axis = 0; axis < kMaxRank; ++axis) kept[axis] = input[axis] / reduced[axis];
    size_t output = 0;
    for_each_index(kept, [&](const Index& outer) {
      double sum = 0, count = 0;
      for_each_index(reduced, [&](const Index& inner) {
        sum += load(offset_of(outer, input) + offset_of(inner, input));
        count += 1;
      });
      store(output++, sum / count);
    });
  }

  void resize() const {
    const Index input = extents_of(op_.input().shape);
    const auto mix = [](double low, double high, double part) { return low + (high - low) * part; };
    size_t output = 0;
    for_each_index(extents_of(op_.output.shape), [&](const Index& at) {
      const Sample y = resize_sample(op_, 1, at[2]), x = resize_sample(op_, 2, at[3]);
      const auto along_row = [&](int row) {
        return mix(load(offset_of({0, at[1], row, x.low, at[4]}, input)),
                   load(offset_of({0, at[1], row, x.high, at[4]}, input)), x.fraction);
      };
      store(output++, mix(along_row(y.low), along_row(y.high), y.fraction));
    });
  }

  void softmax() const {
    const size_t depth = op_.input().shape.back(), count = op_.input().elements();
    for (size_t row = 0; row < count; row += depth) {
      double largest = -HUGE_VAL, sum = 0;
      const auto weight = [&](size_t i) {
        return std::exp((load(i) - largest) * op_.parameters.beta);
      };
      for (size_t i = row; i < row + depth; ++i) largest = std::max(largest, load(i));
      for (size_t i = row; i < row + depth; ++i) sum += weight(i);
      for (size_t i = row; i < row + depth; ++i) store(i, weight(i) / sum);
    }
  }

  void logistic() const {
    for (size_t i = 0, count = op_.input().elements(); i < count; ++i) {
      store(i, 1 / (1 + std::exp(-load(i))));
    }
  }

  const Operation& op_;
  Range range_;
};

}  // namespace

void run_reference(const Operation& op) {
  switch (op.type) {
    case OpType::Concatenation:
      return for_each_place(op, [](const Tensor& input, const StridedView& place) {
        strided_copy(StridedView(input), place);
      });
    case OpType::Pad:
      fill_with_zero(op.output);
      return strided_copy(StridedView(op.input()), inside_padding(op));
    case OpType::Quantize:
    case OpType::Dequantize:
      return strided_copy(op.input(), op.output);
    case OpType::Reshape:
      std::memcpy(op.output.data(), op.input().data(), op.output.bytes());
      return;
    default:
      with_type(op.input().type, [&](auto value) { Arithmetic<decltype(value)>(op).run(); });
  }
}

}  // namespace nncore
