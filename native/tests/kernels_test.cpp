// Every vector kernel against the reference, on seeded random operations.
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <optional>

#include "base/strided_copy.h"
#include "kernels/executor.h"
#include "kernels/reference.h"
#include "support.h"

namespace nncore {
namespace {

/// A copy that ends at an unreadable page: not even a masked access may run past it unseen.
Tensor at_page_end(const Tensor& tensor) {
  const size_t page = sysconf(_SC_PAGESIZE), size = round_up(tensor.bytes(), page) + page;
  char* pages = static_cast<char*>(
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + size - page, page, PROT_NONE);
  void* data = std::memcpy(pages + size - page - tensor.bytes(), tensor.data(), tensor.bytes());
  return Tensor(tensor, data, std::shared_ptr<char>(pages, [size](char* p) { munmap(p, size); }));
}

class VectorKernel : public testing::TestWithParam<DataType> {
 protected:
  void SetUp() override {
    if (available_kernels().size() == 1) GTEST_SKIP() << "this CPU has no vector kernels";
  }

  /// Checks the operations that `make` draws.
  void holds_for(int trials, const std::function<Operation()>& make) {
    for (int trial = 0; trial < trials * test_rounds() && !HasFailure(); ++trial) {
      SCOPED_TRACE(trial);
      check(make());
    }
  }

  /// With 3 threads, a kernel must give the very same bytes as with one.
  void check(Operation op, bool must_split = false) {
    op.output.shape = configure(op);
    op.output = at_page_end(Tensor(TensorInfo(op.output)));
    for (Tensor& input : op.inputs) input = at_page_end(input);
    run_reference(op);
    const Values expected = values_of(op.output);
    for (const std::string& kernels : available_kernels()) {
      if (kernels == "reference") continue;
      SCOPED_TRACE(kernels + " " + name_of(op.type) + " of " + op.input().describe() + " to " +
                   op.output.describe());
      const auto run = [&](int threads) {
        std::memset(op.output.data(), 0x55, op.output.bytes());
        Executor executor({threads, Planner::Shared, kernels});
        const Workload workload = executor.prepare(op);
        EXPECT_TRUE(may_decline_ || workload.kernel.find(kernels + " ") == 0);
        EXPECT_TRUE(workload.parts > 1 || threads == 1 || !must_split);
        EXPECT_EQ(allocations_in([&] { executor.run(workload); }), 0);
        return values_of(op.output);
      };
      const Values actual = run(1);
      EXPECT_TRUE(is_quantized(op.output.type) ? within_a_step(actual, expected)
                                               : is_close(actual, expected));
      EXPECT_TRUE(!must_split || run(3) == actual);
    }
  }

  static testing::AssertionResult within_a_step(const Values& actual, const Values& expected) {
    const float *a = actual.data(), *e = expected.data();
    for (size_t i = 0, count = actual.size(); i < count; ++i) {
      if (a[i] > e[i] + 1 || a[i] < e[i] - 1) {
        return testing::AssertionFailure() << "value " << i << " is " << a[i] << ", not " << e[i];
      }
    }
    return testing::AssertionSuccess();
  }

  bool one_in(int count) { return random_.below(count) == 0; }
  int from(int low, int high) { return low + random_.below(high - low + 1); }
  /// Few, whole vectors, or many with a remainder.
  int channels() { return one_in(3) ? from(1, 9) : one_in(3) ? 16 * from(1, 4) : from(1, 70); }
  Window window() {
    return {from(1, one_in(5) ? 7 : 3), from(1, one_in(2) ? 3 : 1), from(1, one_in(3) ? 3 : 1)};
  }

  Shape any_shape() {
    Shape shape(from(1, kMaxRank));
    for (int& extent : shape) extent = from(1, 3);
    shape[one_in(4) ? random_.below(shape.size()) : shape.size() - 1] = channels();
    return shape;
  }

  /// Without data. Its values span about [-range, range], unless the zero point is an extreme.
  Tensor result(float range = 2, std::optional<DataType> chosen = {}) {
    const DataType type = chosen.value_or(GetParam());
    if (type == DataType::Float32) return {};
    const int zero = one_in(3) ? 255 * random_.below(2) : one_in(4) ? 128 : from(90, 160);
    const float scale = range / 128 * (1 + random_.around_zero(0.5f));
    return Tensor({type, {}, {{scale}, zero - (type == DataType::Int8 ? 128 : 0)}}, nullptr);
  }

  /// One tensor in four holds only the two ends of its range, which is where sums saturate.
  Tensor values(const Shape& shape, float range = 2) {
    TensorInfo info = result(range);
    info.shape = shape;
    const Tensor tensor(info);
    const bool extreme = one_in(4), is_float = info.type == DataType::Float32;
    const int lowest = info.type == DataType::Int8 ? 128 : 0;
    float* floats = tensor.data<float>();
    uint8_t* bytes = tensor.data<uint8_t>();
    for (size_t i = 0, count = tensor.elements(); i < count; ++i) {
      const uint32_t bits = random_.next();
      if (is_float) {
        floats[i] = range * (extreme ? (bits & 2) - 1.0f : bits * 0x1p-31f - 1);
      } else {
        bytes[i] = extreme ? lowest - (bits & 1) : bits;
      }
    }
    return tensor;
  }

  Operation with_weights(OpType type, const Shape& input, const Shape& filter) {
    const int axis = type == OpType::DepthwiseConv ? 3 : 0, count = filter[axis];
    const float depth = TensorInfo{GetParam(), filter}.elements() / count;
    Operation op{type, {values(input, 1), values(filter, 1 / std::sqrt(depth))}, result()};
    op.parameters.activation = Activation(one_in(2) ? from(1, 3) : 0);
    Quantization& weights = op.inputs[1].quantization;
    const float unit = op.input().quantization.scale() * weights.scale();
    if (!weights.scales.empty() && one_in(2)) {
      weights.axis = axis;
      while (int(weights.scales.size()) < count) {
        weights.scales.push_back(weights.scales[0] * (1 + random_.around_zero(0.5f)));
      }
    }
    if (one_in(5)) return op;
    Tensor bias = random_floats({count}, random_);
    if (is_quantized(GetParam())) {
      const Tensor steps({DataType::Int32, {count}});
      strided_copy(StridedView(bias), StridedView(steps.data(), steps.type, {count}, {unit}));
      if (one_in(4)) *steps.data<int32_t>() = one_in(2) ? 1 << 30 : -(1 << 30);
      bias = steps;
    }
    op.inputs.push_back(bias);
    return op;
  }

  /// An image that the window fits, with or without padding.
  Shape image_under(const Parameters& p, int depth) {
    const auto extent = [&](const Window& w) {
      return from(0, 6) + (p.padding == Padding::Valid ? int(w.span()) : 1);
    };
    return {from(1, 2), extent(p.rows), extent(p.columns), depth};
  }

  Parameters sliding() {
    return {Activation(random_.below(4)), Padding(random_.below(2)), window(), window()};
  }

  Operation convolution(OpType type, const Shape& input, int outputs, const Parameters& p) {
    const bool depthwise = type == OpType::DepthwiseConv;
    Operation op = with_weights(
        type, input,
        {depthwise ? 1 : outputs, p.rows.size, p.columns.size, depthwise ? outputs : input[3]});
    const Activation activation = op.parameters.activation;
    op.parameters = p;
    op.parameters.activation = activation;
    return op;
  }

  Operation pool(OpType type, const Shape& shape, Parameters p) {
    p.rows.dilation = p.columns.dilation = 1;
    const Tensor input = values(shape);
    return {type, {input}, type == OpType::MaxPool ? input : result(), p};
  }

  Operation resize(const Shape& input, const Shape& size) {
    Operation op{OpType::ResizeBilinear, {values(input)}, result()};
    op.parameters.size = size;
    op.parameters.align_corners = one_in(3);
    op.parameters.half_pixel_centers = !op.parameters.align_corners && one_in(2);
    return op;
  }

  bool may_decline_ = false;  ///< Whether a plan may leave its operation to the reference kernel.
  Random random_{static_cast<uint64_t>(GetParam())};
};

TEST_P(VectorKernel, Conv) {
  holds_for(30, [&] {
    const Parameters p = one_in(4) ? Parameters() : sliding();
    const int taps = p.rows.size * p.columns.size;
    return convolution(OpType::Conv, image_under(p, taps > 4 ? from(1, 9) : channels()), channels(),
                       p);
  });
}

TEST_P(VectorKernel, ConvOfFewChannelsOnWideRows) {
  holds_for(15, [&] {
    const Parameters p = sliding();
    Shape image = image_under(p, from(1, 4));
    image[2] += from(0, 20);
    return convolution(OpType::Conv, image, from(1, 16), p);
  });
}

TEST_P(VectorKernel, DepthwiseConv) {
  holds_for(40, [&] {
    const Parameters p = sliding();
    const int multiplier = one_in(3) ? from(2, 19) : 1,
              depth = multiplier > 1 ? from(1, 4) : channels();
    return convolution(OpType::DepthwiseConv, image_under(p, depth), depth * multiplier, p);
  });
}

TEST_P(VectorKernel, DepthwiseConv3x3) {
  holds_for(30, [&] {
    Parameters p = sliding();
    p.rows = {3, from(1, 2)};
    p.columns.size = 3;
    const int depth = one_in(5) ? from(64, 150) : channels();
    return convolution(OpType::DepthwiseConv, image_under(p, depth), depth, p);
  });
}

TEST_P(VectorKernel, WindowsThatDwarfTheImage) {
  may_decline_ = true;
  holds_for(12, [&] {
    const auto far = [&] { return one_in(2) ? 1 : one_in(2) ? from(2, 40) : from(30'000, 32'767); };
    Parameters p{Activation::None, Padding::Same, {3, far(), far()}, {3, far(), far()}};
    const Shape image = image_under(p, channels());
    if (!one_in(3)) {
      return convolution(one_in(3) ? OpType::Conv : OpType::DepthwiseConv, image, image[3], p);
    }
    p.rows.size = far();
    p.columns.size = far();
    return pool(one_in(2) ? OpType::MaxPool : OpType::AveragePool, image, p);
  });
}

TEST_P(VectorKernel, FullyConnected) {
  holds_for(30, [&] {
    const int depth = from(1, 150), batch = one_in(2) ? 1 : from(2, 20);
    return with_weights(OpType::FullyConnected, {batch, depth},
                        {batch > 1 ? channels() : from(1, 300), depth});
  });
}

TEST_P(VectorKernel, Pools) {
  holds_for(30, [&] {
    const Parameters p = sliding();
    const int depth = one_in(6) ? from(64, 150) : channels();
    return pool(one_in(2) ? OpType::MaxPool : OpType::AveragePool, image_under(p, depth), p);
  });
}

TEST_P(VectorKernel, Mean) {
  holds_for(60, [&] {
    Operation op{OpType::Mean, {values(any_shape())}, result(1)};
    for (size_t axis = 0; axis < op.input().shape.size(); ++axis) {
      if (one_in(2)) op.parameters.axes.push_back(axis);
    }
    return op;
  });
}

TEST_P(VectorKernel, Resize) {
  holds_for(15, [&] {
    return resize({from(1, 2), from(1, 5), from(1, 5), channels()}, {from(1, 7), from(1, 7)});
  });
}

TEST_P(VectorKernel, AddAndMul) {
  holds_for(60, [&] {
    Shape a = any_shape(), b = a;
    for (size_t axis = 0; axis < a.size(); ++axis) {
      if (one_in(3)) (one_in(2) ? a : b)[axis] = 1;
    }
    b.erase(b.begin(), b.begin() + (one_in(4) ? from(0, b.size()) : 0));
    return Operation{one_in(2) ? OpType::Add : OpType::Mul,
                     {values(a), values(b)},
                     result(),
                     {Activation(random_.below(4))}};
  });
}

TEST_P(VectorKernel, SoftmaxAndLogistic) {
  holds_for(30, [&] {
    const float range = one_in(4) ? 1e30f : one_in(2) ? 100 : 4;
    Operation op{
        one_in(2) ? OpType::Softmax : OpType::Logistic, {values(any_shape(), range)}, result(0.5f)};
    op.parameters.beta = from(0, 4) / 4.0f;
    return op;
  });
}

TEST_P(VectorKernel, Conversions) {
  holds_for(30, [&] {
    const DataType types[] = {DataType::Float32, DataType::UInt8, DataType::Int8};
    return Operation{OpType::Quantize,
                     {values(any_shape(), one_in(4) ? 1e30f : 3)},
                     result(2, types[random_.below(3)])};
  });
}

TEST_P(VectorKernel, Moves) {
  holds_for(45, [&] {
    Shape shape = any_shape();
    Operation op{one_in(5)   ? OpType::Reshape
                 : one_in(2) ? OpType::Pad
                             : OpType::Concatenation,
                 {values(shape)},
                 {}};
    op.output = one_in(3) ? result() : op.input();
    op.parameters.size = {-1};
    op.parameters.axis = random_.below(shape.size());
    while (op.parameters.paddings.size() < 2 * shape.size())
      op.parameters.paddings.push_back(one_in(3));
    while (op.type == OpType::Concatenation && !one_in(3)) {
      shape[op.parameters.axis] = from(1, 3);
      op.inputs.push_back(values(shape));
    }
    return op;
  });
}

TEST_P(VectorKernel, LargeOperationsAreSplitIntoBandsAndAmongThreads) {
  const Parameters same{Activation::None, Padding::Same, {3}, {3}},
      halving{Activation::None, Padding::Same, {3, 2}, {3, 2}},
      strided{Activation::None, Padding::Same, {5, 2}, {2, 1, 2}};
  const Shape image = {3, 25, 30, 33};
  check(convolution(OpType::Conv, {2, 37, 40, 3}, 9, same), true);
  check(convolution(OpType::Conv, {3, 31, 33, 9}, 5, {}), true);
  check(convolution(OpType::DepthwiseConv, image, 33, same), true);
  check(convolution(OpType::DepthwiseConv, {1, 71, 25, 70}, 70, halving), true);
  check(convolution(OpType::DepthwiseConv, {1, 61, 40, 17}, 34, strided), true);
  check(with_weights(OpType::FullyConnected, {1, 900}, {490, 900}), true);
  check(pool(OpType::AveragePool, image, strided), true);
  check(resize({2, 9, 9, 21}, {30, 33}), true);
  check({OpType::Mul, {values(image), values({33})}, result()}, true);
  check({OpType::Concatenation, {values(image), values({1, 25, 30, 33})}, result()}, true);
  check({OpType::Logistic, {values({7, 30'011}, 8)}, result(0.5f)}, true);
  check({OpType::Softmax, {values({500, 33})}, result(0.5f)}, true);
  Operation mean{OpType::Mean, {values({5, 30, 30, 33})}, result(1)};
  mean.parameters.axes = {1};
  check(mean, true);
}

TEST(VectorKernels, KeepNanAndInfinityInTheirOwnPixels) {
  Values input(24, 1);
  input[3] = NAN;
  input[17] = INFINITY;
  for (const OpType type : {OpType::Conv, OpType::DepthwiseConv}) {
    const Tensor output({DataType::Float32, {1, 1, 24, 1}});
    const Operation op{type,
                       {floats(output.shape, input), floats({1, 1, 3, 1}, {1, 2, 3})},
                       output,
                       {Activation::Relu, Padding::Same}};
    for (const std::string& kernels : available_kernels()) {
      Executor executor({1, Planner::Shared, kernels});
      executor.run(executor.prepare(op));
      for (int x = 0; x < 24; ++x) {
        EXPECT_EQ(std::isnan(output.data<float>()[x]), std::abs(x - 3) <= 1) << kernels << x;
        EXPECT_EQ(std::isinf(output.data<float>()[x]), std::abs(x - 17) <= 1) << kernels << x;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, VectorKernel,
                         testing::Values(DataType::Float32, DataType::UInt8, DataType::Int8),
                         [](const auto& type) { return name_of(type.param); });

}  // namespace
}  // namespace nncore
