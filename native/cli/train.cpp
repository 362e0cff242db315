#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>

#include "commands.h"
#include "nncore/nncore.h"

namespace cli {
namespace {

using nncore::DataType;
using nncore::LayerSpec;
using nncore::Tensor;

template <typename T>
int64_t largest(const Tensor& tensor) {
  return *std::max_element(tensor.data<T>(), tensor.data<T>() + tensor.elements());
}

/// One for each class, or for each value of a float label.
int64_t outputs_for(const Tensor& labels) {
  const int64_t last = labels.type == DataType::Int64   ? largest<int64_t>(labels)
                       : labels.type == DataType::Int32 ? largest<int32_t>(labels)
                       : labels.type == DataType::UInt8 ? largest<uint8_t>(labels)
                       : labels.type == DataType::Int8  ? largest<int8_t>(labels)
                                                        : labels.elements() / labels.shape[0] - 1;
  return std::clamp<int64_t>(last, 0, INT32_MAX) + 1;
}

std::vector<LayerSpec> layers_of(const Arguments& arguments, const Tensor& labels,
                                 nncore::Loss loss) {
  std::vector<LayerSpec> layers;
  std::vector<std::string> head = arguments.all("layer");
  if (arguments.has("backbone")) {
    layers.push_back(LayerSpec::backbone(arguments.text("backbone"), arguments.text("cut", "")));
  } else if (arguments.has("cut")) {
    throw UsageError("--cut needs --backbone");
  }
  if (head.empty()) {
    if (!layers.empty()) head.push_back("l2_normalize");
    head.push_back("fully_connected:init=zeros,units=" + std::to_string(outputs_for(labels)));
    if (loss == nncore::Loss::CrossEntropy) head.push_back("softmax");
  }
  for (const std::string& text : head) layers.push_back(LayerSpec::parse(text));
  return layers;
}

nncore::Training training_of(const Arguments& arguments) {
  nncore::Training t;
  t.loss = nncore::Loss(arguments.choice("loss", {"cross-entropy", "squared-error"}, int(t.loss)));
  t.optimizer = nncore::Optimizer(arguments.choice("optimizer", {"sgd", "adam"}, int(t.optimizer)));
  t.learning_rate = arguments.positive("rate", t.learning_rate);
  t.epochs = arguments.integer("epochs", t.epochs);
  t.batch_size = arguments.integer("batch", t.batch_size);
  t.seed = arguments.integer("seed", t.seed, 0);
  t.loaders = arguments.options().threads;
  return t;
}

void print_metrics(const std::string& title, const nncore::Metrics& metrics) {
  std::printf("%-16s loss %.4f", title.c_str(), metrics.loss);
  if (metrics.accuracy) std::printf("  accuracy %.2f%%", *metrics.accuracy * 100);
  std::puts("");
  std::fflush(stdout);
}

/// Prints the first epoch, each tenth of them, and any that ends a second after the last line.
auto progress_printer(int epochs) {
  using Clock = std::chrono::steady_clock;
  return
      [epochs, printed = Clock::time_point()](int epoch, const nncore::Metrics& metrics) mutable {
        const bool is_due = epoch == 1 || epoch == epochs || epoch % std::max(epochs / 10, 1) == 0;
        if (!is_due && Clock::now() - printed < std::chrono::seconds(1)) return;
        printed = Clock::now();
        print_metrics("epoch " + std::to_string(epoch) + "/" + std::to_string(epochs), metrics);
      };
}

/// A mistyped path should not cost a whole training run.
void check_writable(const std::string& path) {
  const std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
  if (access((path + "/.").c_str(), F_OK) == 0) throw nncore::Error(path + ": is a folder");
  if (access(folder.c_str(), W_OK) != 0) throw nncore::Error(path + ": " + std::strerror(errno));
}

}  // namespace

void train(const Arguments& arguments) {
  nncore::Training training = training_of(arguments);
  training.on_epoch = progress_printer(training.epochs);
  const std::string output = arguments.text("output");
  const auto load = [&](const char* option) { return nncore::load_npy(arguments.text(option)); };
  const Tensor inputs = load("input"), labels = load("labels");
  const nncore::Dataset data = nncore::Dataset::of(inputs, labels);
  std::optional<nncore::Dataset> test;
  if (arguments.has("test-input") || arguments.has("test-labels")) {
    test = nncore::Dataset::of(load("test-input"), load("test-labels"));
    if (test->input.describe() != data.input.describe()) {
      throw nncore::Error("a test sample is " + test->input.describe() +
                          " but a training sample is " + data.input.describe());
    }
  }
  check_writable(output);

  nncore::Network network(data.input, layers_of(arguments, labels, training.loss),
                          arguments.options(), training.seed);
  network.train(data, training);
  network.save(output);
  std::printf("saved %s\n", output.c_str());
  if (test) print_metrics("test", network.evaluate(*test, training.loss));
}

}  // namespace cli
