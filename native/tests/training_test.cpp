#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "formats/network_file.h"
#include "nncore/nncore.h"
#include "sample_model.h"
#include "support.h"
#include "training/iteration_queue.h"
#include "training/layer_stack.h"
#include "training/layers/layers.h"
#include "training/objective.h"

namespace nncore {
namespace {

std::vector<LayerSpec> specs(const std::vector<std::string>& texts) {
  std::vector<LayerSpec> result;
  for (const std::string& text : texts) result.push_back(LayerSpec::parse(text));
  return result;
}

Network network_of(const Shape& sample, const std::vector<std::string>& layers) {
  return Network({DataType::Float32, sample}, specs(layers));
}

/// Holds every weight's gradient to a central difference. The layers after the first are thereby
/// checked for their derivative too.
void check_gradients(const Shape& sample, const std::vector<std::string>& texts,
                     Loss loss = Loss::SquaredError) {
  SCOPED_TRACE(texts.back());
  Random random(4);
  LayerStack layers({DataType::Float32, sample}, specs(texts), {});
  layers.draw_weights(5);
  const LayerStack::Pass pass{0, int(texts.size()), true};
  const Tensor inputs = random_floats(batch_of(3, layers.sample(0)).shape, random);
  const Tensor targets = random_floats(batch_of(3, layers.sample(pass.end)).shape, random);
  const auto measure = [&] {
    Score score(loss);
    const Tensor& outputs = layers.forward(inputs, pass);
    score.add(outputs, targets, layers.output_derivative().data<float>());
    return score.mean().loss;
  };
  for (const LayerStack::Entry& entry : layers.entries()) {
    for (size_t w = 0; w < entry.context.weights.size(); ++w) {
      measure();
      layers.backward();
      const Values gradient = values_of(entry.context.gradients[w]);
      const float largest =
          std::abs(*std::max_element(gradient.begin(), gradient.end(),
                                     [](float a, float b) { return std::abs(a) < std::abs(b); }));
      ASSERT_GT(largest, 1e-3) << entry.name << ": too flat to tell right from wrong";
      for (size_t i = 0; i < gradient.size(); ++i) {
        constexpr float kStep = 1.0f / 256;
        float& weight = entry.context.weights[w].data<float>()[i];
        weight += kStep;
        const double above = measure();
        weight -= 2 * kStep;
        const double below = measure();
        weight += kStep;
        ASSERT_NEAR(gradient[i], (above - below) / (2 * kStep), largest * 0.01) << entry.name;
      }
    }
  }
}

TEST(Gradient, OfEachLayer) {
  for (const char* layer :
       {"fully_connected:units=2", "relu", "sigmoid", "tanh", "softmax", "l2_normalize"}) {
    check_gradients({3}, {"fully_connected:units=4", layer});
  }
  check_gradients({3}, {"fully_connected:units=4", "sigmoid", "pow:exponent=2.5"});
}

TEST(Gradient, OfDepthwiseConvInEachLayout) {
  for (const std::string layouts : {"layout=nhwc,weights=1hwo", "layout=nhwc,weights=mihw",
                                    "layout=nchw,weights=1hwo", "layout=nchw,weights=mihw"}) {
    check_gradients({3, 3, 3}, {"depthwise_conv:size=2,dilation=2," + layouts,
                                "depthwise_conv:size=2,multiplier=2,stride=2," + layouts});
  }
}

TEST(Gradient, OfCrossEntropy) {
  check_gradients({3}, {"fully_connected:units=4"}, Loss::CrossEntropy);
}

TEST(Pow, TakesARealExponentAndKeepsTheLastFactor) {
  Executor executor({});
  const auto layer = make_layer(LayerSpec::parse("pow:exponent=1.5"), executor);
  LayerContext context{
      floats({1}, {4}), floats({1}, {0}), floats({1}, {0}), floats({1}, {10}), {}, {}, {}};
  layer->forward(context);
  layer->derivative(context);
  EXPECT_TRUE(is_close(values_of(context.output), {8}));
  EXPECT_TRUE(is_close(values_of(context.input_derivative), {10 * 1.5 * 2}));
}

TEST(Updater, TakesTheTextbookSteps) {
  const Tensor weight = floats({2}, {1, 1});
  Updater(Optimizer::Sgd, 0.1f).update(weight, floats({2}, {5, -20}));
  EXPECT_TRUE(is_close(values_of(weight), {0.5f, 3}));
  Updater adam(Optimizer::Adam, 0.1f);
  adam.update(weight, floats({2}, {5, -20}));
  EXPECT_TRUE(is_close(values_of(weight), {0.4f, 3.1f}));
  adam.update(weight, floats({2}, {5, 0}));
  EXPECT_TRUE(is_close(values_of(weight), {0.3f, 3.167006f}));
}

const Tensor kCorners = floats({4, 2}, {0, 0, 0, 1, 1, 0, 1, 1});
const Dataset kXor = Dataset::of(kCorners, tensor_of({DataType::Int32, {4}}, {0, 1, 1, 0}));
const std::vector<std::string> kClassifier = {"fully_connected:units=8", "tanh",
                                              "fully_connected:units=2", "softmax"};

TEST(Network, LearnsXorWhateverTheNumberOfLoaders) {
  std::vector<Values> outputs;
  for (const int loaders : {1, 3}) {
    Network network = network_of({2}, kClassifier);
    network.train(kXor, {Loss::CrossEntropy, Optimizer::Adam, 0.05f, 60, 3, loaders});
    EXPECT_EQ(network.evaluate(kXor).accuracy, 1.0);
    outputs.push_back(values_of(network.run(kCorners)));
  }
  EXPECT_EQ(outputs[0], outputs[1]);
}

TEST(Network, FitsALineWithSgd) {
  Network network = network_of({1}, {"fully_connected:units=1"});
  const Dataset line = Dataset::of(floats({2, 1}, {-1, 1}), floats({2}, {-1, 5}));
  EXPECT_FALSE(network.train(line, {Loss::SquaredError, Optimizer::Sgd, 0.25f, 30}).accuracy);
  EXPECT_TRUE(is_close(values_of(network.run(floats({1, 1}, {10}))), {32}));
  EXPECT_REFUSED(network.train(line, {Loss::SquaredError, Optimizer::Sgd, 1e10f}), "diverged");
}

TEST(Network, RefusesWhatDoesNotFit) {
  EXPECT_REFUSED(network_of({2}, {"dense"}), "layer 0 (dense): this type is not registered");
  EXPECT_REFUSED(network_of({2}, {"relu:units=2"}), "unknown property 'units'");
  EXPECT_REFUSED(network_of({2}, {"fully_connected:units=1.5"}), "positive integer");
  EXPECT_REFUSED(network_of({2}, {"fully_connected:units=2000000000"}), "over the limit");
  EXPECT_REFUSED(network_of({2}, {"relu"}).train(kXor), "no layer has weights");
  EXPECT_REFUSED(network_of({3}, kClassifier).train(kXor), "takes a batch of float32[3]");
  EXPECT_REFUSED(network_of({2}, kClassifier)
                     .train(Dataset::of(kCorners, tensor_of({DataType::Int8, {4}}, {0, 1, 2, 0}))),
                 "label 2 is not one of");
}

TEST(Network, RefusesNanThatAReluWouldHide) {
  Dataset data = kXor;
  data.fetch = [](int index, const Tensor& input, const Tensor& label) {
    kXor.fetch(index, input, label);
    if (index == 2) *input.data<float>() = -INFINITY;
  };
  EXPECT_REFUSED(network_of({2}, {"relu", "fully_connected:units=2"}).train(data),
                 "sample 2 has NaN or infinity");
}

TEST(Network, PassesOnWhatALoaderThrows) {
  Dataset data = kXor;
  data.size = 1000;
  data.fetch = [](int index, const Tensor&, const Tensor&) {
    if (index == 500) throw std::domain_error("unreadable sample");
  };
  EXPECT_THROW(
      network_of({2}, kClassifier).train(data, {Loss::CrossEntropy, Optimizer::Sgd, 1, 1, 8, 3}),
      std::domain_error);
}

Network on_backbone(const SampleModel& sample,
                    const TensorInfo& input = {DataType::Float32, {6, 6, 2}}) {
  return Network(input, {{"backbone", {{"cut", "features"}}, sample.build()},
                         LayerSpec::parse("fully_connected:units=2"),
                         {"softmax"}});
}

TEST(Backbone, TrainsTheSameWithOrWithoutKeptFeaturesAndSurvivesSaving) {
  Random random(6);
  const Tensor images = random_floats({5, 6, 6, 2}, random);
  Dataset data = Dataset::of(images, tensor_of({DataType::UInt8, {5}}, {0, 1, 1, 0, 1}));
  const std::string path = testing::TempDir() + "nncore-" + std::to_string(getpid());
  Network kept = on_backbone({}), recomputed = on_backbone({});
  const Training training{Loss::CrossEntropy, Optimizer::Adam, 0.1f, 30, 2};
  EXPECT_EQ(kept.train(data, training).accuracy, 1.0);
  data.repeats = false;
  recomputed.train(data, training);
  kept.save(path);
  Network loaded = Network::load(path);
  unlink(path.c_str());
  EXPECT_EQ(values_of(loaded.run(images)), values_of(recomputed.run(images)));
  EXPECT_EQ(allocations_in([&] { loaded.run(images); }), 0);
}

TEST(Backbone, InputCountTypeAndShapeMustMatch) {
  SampleModel two_inputs;
  two_inputs.inputs = 2;
  EXPECT_REFUSED(on_backbone(two_inputs), "one input, not 2");
  EXPECT_REFUSED(on_backbone({}, {DataType::Int8, {6, 6, 2}}), "a sample is int8");
  EXPECT_REFUSED(on_backbone({}, {DataType::Float32, {6, 2, 6}}), "takes float32[1, 6, 6, 2]");
}

TEST(Backbone, CheckFindsAChangedOutput) {
  const Tensor output = floats({1, 2}, {0, 0});
  EXPECT_NO_THROW(check_backbone_outputs({output}, output));
  EXPECT_REFUSED(check_backbone_outputs({output, output}, output), "2 outputs");
  EXPECT_REFUSED(check_backbone_outputs({floats({2, 1}, {0, 0})}, output), "gave float32[2, 1]");
}

TEST(Context, CheckFindsAReplacementThatKeepsTheName) {
  const LayerContext lent{{}, Tensor({DataType::Float32, {1, 2}, {}, "output"}), {}, {}, {}, {},
                          {}};
  LayerContext moved = lent, reshaped = lent, grown = lent;
  moved.output = lent.output.clone();
  reshaped.output.shape = {2, 1};
  grown.scratch.emplace_back();
  EXPECT_NO_THROW(check_context(lent, lent));
  EXPECT_REFUSED(check_context(lent, moved), "'output' was replaced");
  EXPECT_REFUSED(check_context(lent, reshaped), "'output' was replaced");
  EXPECT_REFUSED(check_context(lent, grown), "resized");
}

/// Replaces a tensor in the step that its property names.
class Vandal : public Layer {
 public:
  explicit Vandal(Properties& properties) : step_(properties.text("step")) {}

  LayerPlan setup(const TensorInfo& input, bool) override {
    return {input.shape, {{"gain", {1}}}, {{1}}};
  }
  void forward(LayerContext& context) override {
    std::fill_n(context.output.data<float>(), context.output.elements(), 0);
    replace_in("forward", context.weights[0]);
  }
  void derivative(LayerContext& context) override { replace_in("derivative", context.scratch[0]); }
  void gradient(LayerContext& context) override { replace_in("gradient", context.gradients[0]); }

 private:
  void replace_in(const char* step, Tensor& tensor) {
    if (step == step_) tensor = tensor.clone();
  }
  std::string step_;
};

__attribute__((constructor)) void register_vandal() {
  register_layer("vandal", [](Properties& p) { return std::make_unique<Vandal>(p); });
}

TEST(Context, DebugModeNamesTheLayerStepAndTensor) {
  NEEDS_DEBUG_MODE();
  for (const auto& [step, tensor] : std::map<std::string, std::string>{
           {"forward", "gain"}, {"derivative", "scratch 0"}, {"gradient", "gain gradient"}}) {
    Network network = network_of({2}, {"fully_connected:units=2", "vandal:step=" + step});
    EXPECT_REFUSED(network.train(kXor),
                   "layer 1 (vandal), " + step + " step: tensor '" + tensor + "' was replaced");
  }
}

TEST(NetworkFile, IsRefusedIfItsVersionIsFromTheFuture) {
  std::string bytes = format_network({kCorners, specs({"relu"}), {{}}});
  const auto word_at = [&](size_t at) { return *reinterpret_cast<int32_t*>(&bytes[at]); };
  const int table = word_at(0), first_field = table + bytes[table - word_at(table) + 4];
  bytes[first_field] = 2;
  EXPECT_REFUSED(parse_network(bytes), "format version 2");
}

class Queue : public testing::Test {
 protected:
  /// Leases and commits one sample, which holds its own number.
  bool produce() {
    const auto sample = queue_.lease_sample();
    if (!sample) return false;
    *sample->inputs.data<float>() = sample->number;
    queue_.commit(*sample);
    return true;
  }

  Values consume() {
    const auto batch = queue_.lease_batch();
    return batch ? values_of(batch->inputs) : Values();
  }

  static void let_others_run() { std::this_thread::sleep_for(std::chrono::milliseconds(5)); }

  IterationQueue queue_{{DataType::Float32, {2}}, {DataType::Int32, {2}}, 2};
};

TEST_F(Queue, EndShrinksTheLastBatchAndDrains) {
  for (int i = 0; i < 3; ++i) produce();
  queue_.end();
  EXPECT_FALSE(produce());
  EXPECT_EQ(consume(), Values({0, 1}));
  EXPECT_EQ(consume(), Values({2}));
  EXPECT_EQ(consume(), Values());
  EXPECT_EQ(consume(), Values());
}

TEST_F(Queue, PublishesABatchOnlyOnceAllItsSamplesAreIn) {
  const auto slow = queue_.lease_sample();
  produce();
  queue_.end();
  std::thread producer([&] {
    let_others_run();
    *slow->inputs.data<float>() = 7;
    queue_.commit(*slow);
  });
  EXPECT_EQ(consume(), Values({7, 1}));
  producer.join();
}

TEST_F(Queue, ProducersWaitForAFreeBufferAndKeepTheOrder) {
  std::vector<std::thread> producers;
  for (int i = 0; i < 3; ++i) {
    producers.emplace_back([this] {
      while (produce()) continue;
    });
  }
  let_others_run();
  for (float first = 0; first < 400; first += 2) EXPECT_EQ(consume(), Values({first, first + 1}));
  queue_.end();
  for (std::thread& producer : producers) producer.join();
}

TEST_F(Queue, AProducersExceptionWakesTheConsumer) {
  std::thread producer([&] {
    let_others_run();
    queue_.fail(std::make_exception_ptr(Error("unreadable sample")));
  });
  EXPECT_REFUSED(consume(), "unreadable sample");
  producer.join();
}

TEST(OwnedMutex, CheckTellsTheHolderFromOtherThreads) {
  OwnedMutex mutex;
  EXPECT_REFUSED(mutex.check_held(), "without its lock");
  const std::lock_guard lock(mutex);
  EXPECT_NO_THROW(mutex.check_held());
  // A try_lock would fail here as well, and so pass for ownership.
  std::thread([&] { EXPECT_REFUSED(mutex.check_held(), "without its lock"); }).join();
}

}  // namespace
}  // namespace nncore
