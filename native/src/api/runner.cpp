#include "nncore/runner.h"

#include <cstring>

#include "api/arrays.h"
#include "base/file.h"
#include "base/text.h"
#include "formats/network_file.h"

namespace nncore {
namespace {

/// Arrays in the types of their ports, each with the same number of samples.
struct Batch {
  Batch(const std::vector<Tensor>& given, const std::vector<Port>& ports) : ports(ports) {
    NNCORE_REQUIRE(given.size() == ports.size(), "the model takes ", ports.size(),
                   " input(s), not ", given.size());
    for (size_t i = 0; i < ports.size(); ++i) {
      in_context(join({"input ", i}), [&] {
        const Samples own = samples_in(given[i], ports[i]);
        NNCORE_REQUIRE(i == 0 || own.count == samples.count, "it has ", own.count,
                       " sample(s) but input 0 has ", samples.count);
        samples = {own.count, own.has_own_axis || samples.has_own_axis};
        arrays.push_back(in_type_of(ports[i], given[i]));
      });
    }
  }

  std::vector<Tensor> sample(int index) const {
    std::vector<Tensor> inputs;
    for (size_t i = 0; i < ports.size(); ++i)
      inputs.push_back(arrays[i].view(ports[i], index * ports[i].bytes()));
    return inputs;
  }

  /// The shape of all samples' tensors together.
  TensorInfo all_of(TensorInfo one) const {
    if (samples.has_own_axis || (samples.count > 1 && (one.shape.empty() || one.shape[0] != 1))) {
      one.shape.insert(one.shape.begin(), 1);
    }
    if (samples.count > 1) one.shape[0] = samples.count;
    return one;
  }

  /// A network takes them all at once.
  Tensor whole() const {
    TensorInfo info = ports[0];
    info.shape[0] = samples.count;
    return arrays[0].view(info);
  }

  const std::vector<Port>& ports;
  std::vector<Tensor> arrays;
  Samples samples{1, false};
};

bool match_exactly(const std::vector<Tensor>& arrays, const std::vector<Port>& ports) {
  return std::equal(arrays.begin(), arrays.end(), ports.begin(), ports.end(),
                    [](const Tensor& array, const Port& port) {
                      return array.type == port.type && array.shape == port.shape;
                    });
}

}  // namespace

Runner Runner::load(const std::string& path, const Options& options, const std::string& cut) {
  const MappedFile file = map_file(path);
  return in_context(path, [&] { return parse(file.bytes, options, cut); });
}

Runner Runner::parse(std::string_view bytes, const Options& options, const std::string& cut) {
  if (!is_network_file(bytes)) return Runner(Model::parse(bytes, options, cut));
  NNCORE_REQUIRE(cut.empty(), "a cut applies only to a .tflite model");
  return Runner(Network::parse(bytes, options));
}

Runner::Runner(Model model)
    : model_(std::move(model)), inputs_(model_->inputs()), outputs_(model_->outputs()) {}

Runner::Runner(Network network)
    : network_(std::move(network)),
      inputs_{{network_->input(), {}}},
      outputs_{{network_->output(), {}}} {}

Summary Runner::summary() { return model_ ? model_->summary() : network_->summary(); }

const std::vector<Tensor>& Runner::run(const std::vector<Tensor>& arrays, BatchState state) {
  if (state == BatchState::Reset) reset();
  if (model_ && match_exactly(arrays, inputs_)) return model_->run(arrays);
  const Batch batch(arrays, inputs_);
  if (network_) return results_ = {network_->run(batch.whole())};
  NNCORE_REQUIRE(batch.samples.count == 1 || !has_state() || state != BatchState::Refuse,
                 "the model has state, so for ", batch.samples.count,
                 " samples set the option state: "
                 "to keep if they are one stream, or to reset if they are independent");
  std::vector<Tensor> results;
  for (const Port& output : outputs_) results.emplace_back(batch.all_of(output));
  for (int n = 0; n < batch.samples.count; ++n) {
    if (n > 0 && state == BatchState::Reset) reset();
    const std::vector<Tensor>& outputs = model_->run(batch.sample(n));
    for (size_t i = 0; i < outputs.size(); ++i) {
      std::memcpy(results[i].data<char>() + n * outputs[i].bytes(), outputs[i].data(),
                  outputs[i].bytes());
    }
  }
  return results_ = std::move(results);
}

std::string Runner::profile(const std::vector<Tensor>& arrays) {
  const Batch batch(arrays, inputs_);
  return model_ ? model_->profile(batch.sample(0)) : network_->profile(batch.whole());
}

void Runner::reset() {
  if (model_) model_->reset();
}

}  // namespace nncore
