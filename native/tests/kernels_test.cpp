// Every vector kernel against the reference, on seeded random operations.
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <optional>

#include "base/strided_copy.h"
#include "kernels/executor.h"
#include "operators/kinds.h"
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
    // An LSTM changes its inputs.
    std::vector<Tensor> given;
    for (const Tensor& input : op.inputs) given.push_back(input.clone());
    op.kind->reference(op);
    const Tensor expected = op.output.clone();
    for (const std::string& kernels : available_kernels()) {
      if (kernels == "reference") continue;
      SCOPED_TRACE(kernels + " on " + op.input().describe() + " to " + op.output.describe());
      const auto run = [&](int threads) {
        std::memset(op.output.data(), 0x55, op.output.bytes());
        for (size_t i = 0; i < given.size(); ++i) strided_copy(given[i], op.inputs[i]);
        Executor executor({threads, Planner::Shared, kernels});
        const Workload workload = executor.prepare(op);
        EXPECT_TRUE(may_decline_ || workload.kernel.find(kernels + " ") == 0);
        EXPECT_TRUE(workload.parts > 1 || threads == 1 || !must_split);
        EXPECT_EQ(allocations_in([&] { executor.run(workload); }), 0);
        return op.output.clone();
      };
      const Tensor actual = run(1);
      EXPECT_TRUE(agrees(actual, expected));
      EXPECT_TRUE(!must_split || values_of(run(3)) == values_of(actual));
    }
  }

  /// The operation that `build` adds to a graph, on these inputs.
  static Operation built(
      const std::vector<Tensor>& inputs,
      const std::function<void(GraphBuilder&, const std::vector<Value>&)>& build) {
    GraphBuilder builder;
    std::vector<Value> values;
    for (const Tensor& input : inputs) values.push_back(builder.input(input));
    build(builder, values);
    Operation op = builder.finish({}).nodes.at(0).operation;
    std::copy(inputs.begin(), inputs.end(), op.inputs.begin());
    return op;
  }

  Operation joining(const std::vector<Tensor>& inputs, int axis, const Tensor& output) {
    return built(inputs,
                 [&](auto& graph, auto& values) { concatenated(graph, values, axis, output); });
  }

  /// Signed bytes with a scale for each row, which sum to about 1.
  Tensor byte_weights(int rows, int depth) {
    Tensor weights({DataType::Int8, {rows, depth}});
    strided_copy(StridedView(random_floats(weights.shape, random_)),
                 StridedView(weights.data(), weights.type, weights.shape, {1.0f / 127}));
    for (int row = 0; row < rows; ++row)
      weights.quantization.scales.push_back(from(1, 9) / 999.0f / std::sqrt(depth));
    return weights;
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

  Operation with_weights(const Kind* type, const Shape& input, const Shape& filter) {
    const int axis = type == &kDepthwiseConv ? 3 : 0, count = filter[axis];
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
    Parameters p{Activation(random_.below(4)), Padding(random_.below(2)), window(), window()};
    for (Window* w : {&p.rows, &p.columns}) {
      if (one_in(2)) w->before = random_.below(w->size), w->after = random_.below(w->size);
    }
    return p;
  }

  Operation convolution(const Kind* type, const Shape& input, int outputs, const Parameters& p) {
    const bool depthwise = type == &kDepthwiseConv;
    Operation op = with_weights(
        type, input,
        {depthwise ? 1 : outputs, p.rows.size, p.columns.size, depthwise ? outputs : input[3]});
    const Activation activation = op.parameters.activation;
    op.parameters = p;
    op.parameters.activation = activation;
    return op;
  }

  Operation pool(const Kind* type, const Shape& shape, Parameters p) {
    p.rows.dilation = p.columns.dilation = 1;
    const Tensor input = values(shape);
    return {type, {input}, type == &kMaxPool ? input : result(), p};
  }

  Operation resize(const Shape& input, const Shape& size) {
    Operation op{&kResizeBilinear, {values(input)}, result()};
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
    return convolution(&kConv, image_under(p, taps > 4 ? from(1, 9) : channels()), channels(), p);
  });
}

TEST_P(VectorKernel, ConvOfFewChannelsOnWideRows) {
  holds_for(15, [&] {
    const Parameters p = sliding();
    Shape image = image_under(p, from(1, 4));
    image[2] += from(0, 20);
    return convolution(&kConv, image, from(1, 16), p);
  });
}

TEST_P(VectorKernel, DepthwiseConv) {
  holds_for(40, [&] {
    const Parameters p = sliding();
    const int multiplier = one_in(3) ? from(2, 19) : 1,
              depth = multiplier > 1 ? from(1, 4) : channels();
    return convolution(&kDepthwiseConv, image_under(p, depth), depth * multiplier, p);
  });
}

TEST_P(VectorKernel, DepthwiseConv3x3And5x5) {
  holds_for(40, [&] {
    Parameters p = sliding();
    p.rows = {one_in(4) ? 5 : 3, from(1, 2), one_in(3) ? from(2, 3) : 1, from(0, 2), from(0, 2)};
    p.columns = {p.rows.size, p.columns.stride, p.columns.dilation, from(0, 2), from(0, 2)};
    const int depth = one_in(5) ? from(64, 150) : channels();
    return convolution(&kDepthwiseConv, image_under(p, depth), depth, p);
  });
}

TEST_P(VectorKernel, WindowsThatDwarfTheImage) {
  may_decline_ = true;
  holds_for(12, [&] {
    const auto far = [&] { return one_in(2) ? 1 : one_in(2) ? from(2, 40) : from(30'000, 32'767); };
    Parameters p{Activation::None, Padding::Same, {3, far(), far()}, {3, far(), far()}};
    const Shape image = image_under(p, channels());
    if (!one_in(3)) {
      return convolution(one_in(3) ? &kConv : &kDepthwiseConv, image, image[3], p);
    }
    p.rows.size = far();
    p.columns.size = far();
    return pool(one_in(2) ? &kMaxPool : &kAveragePool, image, p);
  });
}

TEST_P(VectorKernel, FullyConnected) {
  holds_for(30, [&] {
    const int depth = from(1, 150), batch = one_in(2) ? 1 : from(2, 20);
    return with_weights(&kFullyConnected, {batch, depth},
                        {batch > 1 ? channels() : from(1, 300), depth});
  });
}

TEST_P(VectorKernel, Pools) {
  holds_for(30, [&] {
    const Parameters p = sliding();
    const int depth = one_in(6) ? from(64, 150) : channels();
    return pool(one_in(2) ? &kMaxPool : &kAveragePool, image_under(p, depth), p);
  });
}

TEST_P(VectorKernel, Reductions) {
  holds_for(80, [&] {
    Operation op{one_in(2)   ? &kMean
                 : one_in(2) ? &kSum
                             : &kReduceMax,
                 {values(any_shape())},
                 result(1)};
    may_decline_ = op.kind == &kReduceMax;
    if (may_decline_) op.output = op.input();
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

TEST_P(VectorKernel, FunctionsOfTwoValues) {
  for (const Function& function : all_functions()) {
    if (function.arity != 2 || !function.loop) continue;
    SCOPED_TRACE(function.name);
    holds_for(15, [&] {
      Shape a = any_shape(), b = a;
      for (size_t axis = 0; axis < a.size(); ++axis) {
        if (one_in(3)) (one_in(2) ? a : b)[axis] = 1;
      }
      b.erase(b.begin(), b.begin() + (one_in(4) ? from(0, b.size()) : 0));
      Tensor right = values(b);
      if (function.loop == &TypedLoops::divide && is_quantized(right.type)) {
        const char zero = right.quantization.zero_point;  // Bytes have no NaN for 0 / 0.
        std::replace(right.data<char>(), right.data<char>() + right.bytes(), zero, char(zero ^ 1));
      }
      return Operation{&kElementwise,
                       {values(a), right},
                       result(),
                       applying(function.name, Activation(random_.below(5)))};
    });
  }
}

TEST_P(VectorKernel, FunctionsOfOneValue) {
  for (const Function& function : all_functions()) {
    if (function.arity != 1 || !function.loop) continue;
    SCOPED_TRACE(function.name);
    holds_for(8, [&] {
      const float range = one_in(4) ? 1e30f : one_in(2) ? 100 : one_in(2) ? 4 : 0.2f;
      return Operation{
          &kElementwise, {values(any_shape(), range)}, result(0.5f), applying(function.name)};
    });
  }
}

TEST_P(VectorKernel, Softmax) {
  holds_for(15, [&] {
    const float range = one_in(4) ? 1e30f : one_in(2) ? 100 : 4;
    Operation op{&kSoftmax, {values(any_shape(), range)}, result(0.5f)};
    op.parameters.beta = from(0, 4) / 4.0f;
    return op;
  });
}

TEST_P(VectorKernel, Conversions) {
  holds_for(30, [&] {
    const DataType types[] = {DataType::Float32, DataType::UInt8, DataType::Int8};
    return Operation{&kElementwise,
                     {values(any_shape(), one_in(4) ? 1e30f : 3)},
                     result(2, types[random_.below(3)]),
                     applying("CONVERT")};
  });
}

TEST_P(VectorKernel, JoiningAndPadding) {
  holds_for(40, [&] {
    Shape shape = any_shape();
    std::vector<Tensor> inputs = {values(shape)};
    if (one_in(2)) {
      std::vector<int> paddings(2 * shape.size());
      for (int& padding : paddings) padding = one_in(3) ? from(1, 5) : 0;
      ++paddings[random_.below(paddings.size())];
      inputs.push_back(values({}));
      inputs[1].quantization = inputs[0].quantization;
      return built(inputs,
                   [&](auto& graph, auto& given) { padded(graph, given[0], paddings, &given[1]); });
    }
    const int axis = random_.below(shape.size());
    do {
      shape[axis] = from(1, 3);
      inputs.push_back(values(shape));
    } while (one_in(2));
    return joining(inputs, axis, one_in(3) ? result() : inputs[0]);
  });
}

TEST_P(VectorKernel, SlicingAndTransposing) {
  holds_for(40, [&] {
    const Tensor input = values(any_shape());
    Region region(input.shape);
    std::vector<int> order;
    for (int axis = 0; axis < int(input.shape.size()); ++axis) {
      const int extent = input.shape[axis], step = from(1, 2),
                count = from(1, divide_up(extent, step));
      if (one_in(3))
        one_in(2) ? region.narrow(axis, 0, count, step)
                  : region.narrow(axis, extent - 1, count, -step);
      order.insert(order.end() - (one_in(3) ? from(0, axis) : 0), axis);
    }
    region = region.permuted(order);
    Operation op{&kMove, {input}, input};
    op.parameters.own = Move{region.extents, {{0, region, Region(region.extents)}}};
    return op;
  });
}

TEST_P(VectorKernel, ArgMax) {
  may_decline_ = !is_quantized(GetParam());
  holds_for(20, [&] {
    Operation op{&kArgMax,
                 {values(any_shape())},
                 Tensor({one_in(2) ? DataType::Int32 : DataType::Int64, {}}, nullptr)};
    op.parameters.axes = {-1};
    return op;
  });
}

/// For what works in floats alone.
class FloatKernel : public VectorKernel {};

TEST_P(FloatKernel, FullyConnectedWithByteWeights) {
  holds_for(8, [&] {
    const int depth = from(1, 150), units = from(70, 300);
    return Operation{&kFullyConnected,
                     {values({from(1, 2), depth}), byte_weights(units, depth), values({units})},
                     {},
                     {Activation(random_.below(2))}};
  });
  check({&kFullyConnected, {values({1, 400}), byte_weights(700, 400)}, {}}, true);
}

TEST_P(FloatKernel, Lstm) {
  holds_for(12, [&] {
    const int units = channels(), batch = from(1, 2), times = from(1, 4);
    const Recurrence::Grid any{0, -HUGE_VALF, HUGE_VALF}, clipped{0, -1, 1};
    const Recurrence r{one_in(2), one_in(2) ? any : clipped, one_in(2) ? any : clipped, any};
    Operation op{&kLstm,
                 {values({r.time_major ? times : batch, r.time_major ? batch : times, 4 * units}),
                  one_in(2) ? byte_weights(4 * units, units) : values({4 * units, units}, 0.2f),
                  values({batch, units}), values({batch, units})},
                 {}};
    op.parameters.own = r;
    return op;
  });
}

INSTANTIATE_TEST_SUITE_P(Only, FloatKernel, testing::Values(DataType::Float32));

TEST_P(VectorKernel, LargeOperationsAreSplitIntoBandsAndAmongThreads) {
  const Parameters same{Activation::None, Padding::Same, {3}, {3}},
      halving{Activation::None, Padding::Same, {3, 2}, {3, 2}},
      strided{Activation::None, Padding::Same, {5, 2}, {2, 1, 2}};
  const Shape image = {3, 25, 30, 33};
  check(convolution(&kConv, {2, 37, 40, 3}, 9, same), true);
  check(convolution(&kConv, {3, 31, 33, 9}, 5, {}), true);
  check(convolution(&kDepthwiseConv, image, 33, same), true);
  check(convolution(&kDepthwiseConv, {1, 71, 25, 70}, 70, halving), true);
  check(convolution(&kDepthwiseConv, {1, 61, 40, 17}, 34, strided), true);
  check(with_weights(&kFullyConnected, {1, 900}, {490, 900}), true);
  check(pool(&kAveragePool, image, strided), true);
  check(resize({2, 9, 9, 21}, {30, 33}), true);
  check({&kElementwise, {values(image), values({33})}, result(), applying("MUL")}, true);
  check(joining({values(image), values({1, 25, 30, 33})}, 0, result()), true);
  check({&kElementwise, {values({7, 30'011}, 8)}, result(0.5f), applying("LOGISTIC")}, true);
  check({&kSoftmax, {values({500, 33})}, result(0.5f)}, true);
  Operation mean{&kMean, {values({5, 30, 30, 33})}, result(1)};
  mean.parameters.axes = {1};
  check(mean, true);
}

TEST(VectorKernels, KeepNanAndInfinityInTheirOwnPixels) {
  Values input(24, 1);
  input[3] = NAN;
  input[17] = INFINITY;
  for (const Kind* type : {&kConv, &kDepthwiseConv}) {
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
