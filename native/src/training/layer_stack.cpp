#include "training/layer_stack.h"

#include <algorithm>
#include <cstring>

#include "base/random.h"
#include "base/text.h"
#include "config.h"
#include "runtime/profile.h"
#include "training/layers/layers.h"

namespace nncore {
namespace {

constexpr size_t kMaxLayers = 256;
constexpr uint64_t kMaxWeightBytes = uint64_t{1} << 30;

Tensor unbound(Shape shape, std::string name) {
  return Tensor({DataType::Float32, std::move(shape), {}, std::move(name)}, nullptr);
}

void check_tensor(const Tensor& lent, const Tensor& returned) {
  NNCORE_REQUIRE(returned.name == lent.name && returned.data() == lent.data() &&
                     returned.type == lent.type && returned.shape == lent.shape,
                 "tensor '", lent.name, "' was replaced");
}

void check_tensors(const std::vector<Tensor>& lent, const std::vector<Tensor>& returned,
                   const char* list) {
  NNCORE_REQUIRE(returned.size() == lent.size(), "the list of ", list, " was resized");
  for (size_t i = 0; i < lent.size(); ++i) check_tensor(lent[i], returned[i]);
}

}  // namespace

void check_context(const LayerContext& lent, const LayerContext& returned) {
  for (const auto tensor : {&LayerContext::input, &LayerContext::output,
                            &LayerContext::input_derivative, &LayerContext::output_derivative}) {
    check_tensor(lent.*tensor, returned.*tensor);
  }
  check_tensors(lent.weights, returned.weights, "weights");
  check_tensors(lent.gradients, returned.gradients, "gradients");
  check_tensors(lent.scratch, returned.scratch, "scratch tensors");
}

TensorInfo batch_of(int count, TensorInfo sample) {
  sample.shape.insert(sample.shape.begin(), count);
  sample.elements();  // Throws past the limits.
  return sample;
}

TensorInfo sample_of(TensorInfo batch) {
  NNCORE_REQUIRE(!batch.shape.empty(), batch, " has no batch axis");
  batch.shape.erase(batch.shape.begin());
  return batch;
}

LayerStack::LayerStack(const TensorInfo& sample, std::vector<LayerSpec> specs,
                       const Options& options)
    : executor_(options), samples_{{sample.type, sample.shape}} {
  NNCORE_REQUIRE(!specs.empty() && specs.size() <= kMaxLayers, "a network has 1 to ", kMaxLayers,
                 " layers");
  uint64_t weight_bytes = 0;
  for (LayerSpec& spec : specs) {
    Entry entry{std::move(spec), {}, {}, {}};
    entry.name = join({"layer ", entries_.size(), " (", entry.spec.type, ")"});
    in_context(entry.name, [&] {
      const bool backbone = entry.spec.type == "backbone";
      NNCORE_REQUIRE(!backbone || entries_.empty(), "a backbone must be the first layer");
      const TensorInfo input = batch_of(1, samples_.back());
      NNCORE_REQUIRE(backbone || input.type == DataType::Float32, "it takes float32, not ",
                     input.type);
      entry.layer = make_layer(entry.spec, executor_);
      if (backbone) samples_[0].quantization = backbone_input_quantization(*entry.layer);
      const LayerPlan plan = entry.layer->setup(input, false);
      samples_.push_back(sample_of({DataType::Float32, plan.output}));
      for (const LayerPlan::Weight& weight : plan.weights) {
        const TensorInfo info = unbound(weight.shape, weight.name);
        weight_bytes += info.bytes();
        NNCORE_REQUIRE(weight_bytes <= kMaxWeightBytes, "the weights are over the limit of ",
                       kMaxWeightBytes >> 20, " MiB");
        entry.context.weights.emplace_back(info);
        weight_ranges_.push_back(weight.range);
      }
    });
    entries_.push_back(std::move(entry));
  }
}

void LayerStack::draw_weights(uint32_t seed) {
  Random random(seed);
  auto range = weight_ranges_.begin();
  for (const Entry& entry : entries_) {
    for (const Tensor& weight : entry.context.weights) {
      float* values = weight.data<float>();
      for (size_t i = 0, count = weight.elements(); i < count; ++i)
        values[i] = random.around_zero(*range);
      ++range;
    }
  }
}

// Layer i runs forward in step i and backward in step 2 * end - i; the loss comes between them.
void LayerStack::bind(int batch, Pass pass) {
  const auto [first, end, training] = pass;
  if (batch == batch_ && first == pass_.first && end == pass_.end && training == pass_.training)
    return;
  batch_ = 0;  // Unbound, should a layer throw.
  arena_ = {};
  const auto after_last_use = [pass](int i) { return (pass.training ? 2 * pass.end - i : i) + 1; };
  std::vector<Tensor> values(end + 1), derivatives(end + 1);
  for (int i = first; i <= end; ++i) {
    // Value i is the output of layer i - 1 and the input of layer i.
    values[i] = Tensor(batch_of(batch, samples_[i]), nullptr);
    arena_.request(values[i], i - 1, std::max(after_last_use(i - 1), after_last_use(i)));
    if (!training) continue;
    derivatives[i] = unbound(values[i].shape, {});
    arena_.request(derivatives[i], 2 * end - i, after_last_use(i - 1));
  }
  for (int i = first; i < end; ++i) {
    LayerContext& context = entries_[i].context;
    const LayerPlan plan = in_context(entries_[i].name, [&, training = training] {
      const LayerPlan result = entries_[i].layer->setup(values[i], training);
      NNCORE_REQUIRE(result.output == values[i + 1].shape, "its output is ", result.output,
                     " but should be ", values[i + 1].shape);
      return result;
    });
    context.training = training;
    context.scratch.clear();
    context.gradients.clear();
    for (const Shape& shape : plan.scratch) {
      context.scratch.push_back(unbound(shape, join({"scratch ", context.scratch.size()})));
    }
    for (const Tensor& weight : context.weights) {
      if (training) context.gradients.push_back(unbound(weight.shape, weight.name + " gradient"));
    }
    for (Tensor& scratch : context.scratch) arena_.request(scratch, i, after_last_use(i));
    // The optimiser reads the gradients once all steps are done.
    for (Tensor& gradient : context.gradients) arena_.request(gradient, 2 * end - i, 2 * end + 2);
  }
  arena_.place(executor_.options().planner);

  const auto named = [](Tensor tensor, const char* name) {
    tensor.name = name;
    return tensor;
  };
  lent_.resize(entries_.size());
  for (int i = first; i < end; ++i) {
    LayerContext& context = entries_[i].context;
    context.input = named(values[i], "input");
    context.output = named(values[i + 1], "output");
    context.input_derivative = named(derivatives[i], "input derivative");
    context.output_derivative = named(derivatives[i + 1], "output derivative");
    if constexpr (kDebug) lent_[i] = context;
  }
  batch_ = batch;
  pass_ = pass;
}

void LayerStack::copy_in(const Tensor& batch, Pass pass) {
  const TensorInfo& sample = samples_[pass.first];
  NNCORE_REQUIRE(batch.data() && batch.type == sample.type && !batch.shape.empty() &&
                     std::equal(batch.shape.begin() + 1, batch.shape.end(), sample.shape.begin(),
                                sample.shape.end()),
                 "the input is ", batch, " but the network takes a batch of ", sample);
  bind(batch.shape[0], pass);
  std::memmove(entries_[pass.first].context.input.data(), batch.data(), batch.bytes());
}

void LayerStack::step(int index, const char* name, void (Layer::*method)(LayerContext&)) {
  Entry& entry = entries_[index];
  try {
    (*entry.layer.*method)(entry.context);
    if constexpr (kDebug) check_context(lent_[index], entry.context);
  } catch (const Error& error) {
    fail({entry.name, ", ", name, " step: ", error.what()});
  }
}

const Tensor& LayerStack::forward(const Tensor& batch, Pass pass) {
  copy_in(batch, pass);
  for (int i = pass.first; i < pass.end; ++i) step(i, "forward", &Layer::forward);
  return entries_[pass.end - 1].context.output;
}

void LayerStack::backward() {
  int first = pass_.first;
  while (first < pass_.end && entries_[first].context.weights.empty()) ++first;
  for (int i = pass_.end - 1; i >= first; --i) {
    step(i, "gradient", &Layer::gradient);
    if (i > first) step(i, "derivative", &Layer::derivative);
  }
}

Summary LayerStack::summary() {
  forward(Tensor(batch_of(1, samples_[0])),
          inference());  // Layers choose their kernels as they run.
  Summary summary{{batch_of(1, samples_.front())}, {batch_of(1, samples_.back())}, {}};
  for (size_t i = 0; i < entries_.size(); ++i) {
    summary.steps.push_back(
        {entries_[i].spec.type, entries_[i].layer->kernel(), batch_of(1, samples_[i + 1])});
  }
  arena_.describe(summary);
  return summary;
}

std::string LayerStack::profile(const Tensor& batch) {
  copy_in(batch, inference());
  std::vector<WorkloadRecord> records(entries_.size());
  for (size_t i = 0; i < entries_.size(); ++i) {
    records[i].time([&] { step(i, "forward", &Layer::forward); });
  }
  for (size_t i = 0; i < entries_.size(); ++i) {
    const auto& [spec, name, layer, context] = entries_[i];
    WorkloadRecord& record = records[i];
    record.name = spec.type;
    record.inputs.push_back(context.input);
    record.outputs.push_back(context.output);
    for (const Tensor& weight : context.weights) {
      (weight.name == "bias" ? record.biases : record.weights).push_back(weight);
    }
    record.kernel = layer->kernel();
    record.parameters = spec.properties;
  }
  return format_profile(records);
}

}  // namespace nncore
