#include <algorithm>
#include <chrono>
#include <cstdio>

#include "commands.h"
#include "nncore/nncore.h"

namespace cli {
namespace {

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

nncore::Head head_of(const Arguments& arguments) {
  nncore::Head head{{}, {}, arguments.options(), training_of(arguments)};
  if (arguments.has("backbone")) {
    head.backbone =
        nncore::LayerSpec::backbone(arguments.text("backbone"), arguments.text("cut", ""));
  } else if (arguments.has("cut")) {
    throw UsageError("--cut needs --backbone");
  }
  for (const std::string& text : arguments.all("layer"))
    head.layers.push_back(nncore::LayerSpec::parse(text));
  head.training.on_epoch = progress_printer(head.training.epochs);
  return head;
}

}  // namespace

void train(const Arguments& arguments) {
  const nncore::Head head = head_of(arguments);
  const std::string output = arguments.text("output");
  const auto load = [&](const char* option) { return nncore::load_npy(arguments.text(option)); };
  const nncore::Examples data{load("input"), load("labels")};
  std::optional<nncore::Examples> test;
  if (arguments.has("test-input") || arguments.has("test-labels")) {
    test = {load("test-input"), load("test-labels")};
  }
  nncore::Network::check_can_save(output);

  const nncore::TrainedHead trained = nncore::train_head(head, data, test);
  trained.network.save(output);
  std::printf("saved %s\n", output.c_str());
  if (trained.test) print_metrics("test", *trained.test);
}

}  // namespace cli
