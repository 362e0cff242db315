#include "nncore/head.h"

#include <algorithm>

#include "api/arrays.h"
#include "base/text.h"
#include "training/layer_stack.h"
#include "training/objective.h"

namespace nncore {
namespace {

/// What the first layer takes, as a batch of one.
TensorInfo input_of(const Head& head, const Tensor& inputs) {
  if (!head.backbone) return batch_of(1, sample_of({DataType::Float32, inputs.shape}));
  const auto cut = head.backbone->properties.find("cut");
  const Model model = in_context("the backbone", [&] {
    return Model::parse(head.backbone->model, {},
                        cut == head.backbone->properties.end() ? "" : cut->second);
  });
  NNCORE_REQUIRE(model.inputs().size() == 1, "the backbone must have one input, not ",
                 model.inputs().size());
  return model.inputs()[0];
}

Examples conformed(const Examples& given, const TensorInfo& input, Loss loss) {
  const Tensor inputs = in_context("the input", [&] {
    TensorInfo batch = batch_of(samples_in(given.inputs, input).count, sample_of(input));
    return in_type_of(input, given.inputs).view(std::move(batch));
  });
  return {inputs, labels_for(loss, given.labels)};
}

/// One output for each class, or for each value of a target.
std::vector<LayerSpec> default_layers(const Head& head, const Tensor& labels) {
  const int32_t* classes = labels.data<int32_t>();
  const int64_t units = labels.type == DataType::Int32
                            ? *std::max_element(classes, classes + labels.elements()) + 1
                            : labels.elements() / labels.shape[0];
  std::vector<LayerSpec> layers;
  if (head.backbone) layers.push_back({"l2_normalize"});
  layers.push_back({"fully_connected", {{"init", "zeros"}, {"units", join({units})}}});
  if (head.training.loss == Loss::CrossEntropy) layers.push_back({"softmax"});
  return layers;
}

}  // namespace

TrainedHead train_head(const Head& head, const Examples& data,
                       const std::optional<Examples>& test) {
  const Loss loss = head.training.loss;
  const TensorInfo input = input_of(head, data.inputs);
  const Examples examples = conformed(data, input, loss);
  std::vector<LayerSpec> layers =
      head.layers.empty() ? default_layers(head, examples.labels) : head.layers;
  if (head.backbone) layers.insert(layers.begin(), *head.backbone);
  Network network(sample_of(input), std::move(layers), head.options, head.training.seed);

  const auto checked = [&](const Examples& ready) {
    check_labels(ready.labels, network.output().elements());
    return Dataset::of(ready.inputs, ready.labels);
  };
  const Dataset training_set = checked(examples);
  std::optional<Dataset> test_set;
  if (test)
    test_set = in_context("test data", [&] { return checked(conformed(*test, input, loss)); });

  const Metrics last_epoch = network.train(training_set, head.training);
  std::optional<Metrics> score;
  if (test_set) score = network.evaluate(*test_set, loss);
  return {std::move(network), last_epoch, score};
}

}  // namespace nncore
