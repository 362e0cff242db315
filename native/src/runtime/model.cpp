#include "nncore/model.h"

#include <cstring>
#include <utility>

#include "base/arena.h"
#include "base/file.h"
#include "base/text.h"
#include "formats/tflite_reader.h"
#include "kernels/executor.h"
#include "runtime/fusion.h"
#include "runtime/profile.h"

namespace nncore {

class Model::Impl {
 public:
  Impl(Graph graph, const Options& options) : executor_(options) {
    fuse_operations(graph);
    if (options.planner == Planner::Shared) work_in_place(graph);
    place_blocks(graph);
    for (size_t i = 0; i < graph.inputs.size(); ++i) {
      inputs_.push_back(bound(graph, graph.inputs[i], graph.inputs[i].place));
      input_ports.push_back({inputs_[i], graph.input_names[i]});
    }
    for (size_t i = 0; i < graph.outputs.size(); ++i) {
      outputs_.push_back(bound(graph, graph.outputs[i], graph.outputs[i].place));
      output_ports.push_back({outputs_[i], graph.output_names[i]});
    }
    executor_.reserve(weight_bytes(graph));
    steps_.reserve(graph.nodes.size());
    for (Graph::Node& node : graph.nodes) add_step(graph, node);
  }

  Summary summary() const {
    Summary summary{{inputs_.begin(), inputs_.end()}, {outputs_.begin(), outputs_.end()}, {}};
    for (const auto& [name, operation, workload] : steps_) {
      summary.steps.push_back({std::string(name), workload.kernel, operation.output});
    }
    arena_.describe(summary);
    return summary;
  }

  const std::vector<Tensor>& run(const std::vector<Tensor>& inputs) {
    copy_in(inputs);
    for (const Step& step : steps_) executor_.run(step.workload);
    return outputs_;
  }

  bool has_state() const { return !states_.empty(); }

  void reset() {
    for (const auto& [now, initial] : states_) std::memcpy(now.data(), initial.data(), now.bytes());
  }

  std::string profile(const std::vector<Tensor>& inputs) {
    std::vector<WorkloadRecord> records;
    for (const Step& step : steps_) {
      WorkloadRecord& record = records.emplace_back(record_of(step.operation));
      record.name = step.name;
      record.kernel = step.workload.kernel;
    }
    copy_in(inputs);
    for (size_t i = 0; i < steps_.size(); ++i) {
      records[i].time([&] { executor_.run(steps_[i].workload); });
    }
    return format_profile(records);
  }

  std::vector<Port> input_ports, output_ports;

 private:
  struct Step {
    std::string_view name;
    Operation operation;  ///< It keeps the constants alive, but for weights that are packed.
    Workload workload;
  };
  struct State {
    Tensor now, initial;
  };

  static size_t weight_bytes(const Graph& graph) {
    size_t bytes = 0;
    for (const Graph::Node& node : graph.nodes) {
      if (node.operation.has_weights()) bytes += node.operation.weights().bytes();
    }
    return bytes;
  }

  /// Step 0 copies the inputs in, and step i + 1 runs node i.
  void place_blocks(Graph& graph) {
    std::vector<int> first(graph.blocks.size(), -1), last(graph.blocks.size());
    int step = 0;
    const auto use = [&](Place place) {
      if (place.block == Place::kNowhere) return;
      if (first[place.block] < 0) first[place.block] = step;
      last[place.block] = step;
    };
    for (const Value& input : graph.inputs) use(input.place);
    for (const Graph::Node& node : graph.nodes) {
      ++step;
      use(node.output);
      for (const Place input : node.inputs) use(input);
    }
    for (const Value& output : graph.outputs) use(output.place);
    for (size_t i = 0; i < graph.blocks.size(); ++i) {
      Tensor& block = graph.blocks[i];
      if (block.data()) {
        states_.push_back({block, block.clone()});
      } else if (first[i] >= 0) {
        arena_.request(block, first[i], last[i] + 1);
      }
    }
    arena_.place(executor_.options().planner);
  }

  static Tensor bound(const Graph& graph, Tensor tensor, Place place) {
    if (place.block == Place::kNowhere) return tensor;
    const Tensor& block = graph.blocks[place.block];
    return block.view(std::move(tensor), place.offset);
  }

  /// The file goes away after loading, so each constant is either packed or copied.
  void add_step(const Graph& graph, Graph::Node& node) {
    Operation& operation = node.operation;
    const size_t count = node.inputs.size(), first_weight = operation.has_weights() ? 1 : count;
    for (size_t i = 0; i < first_weight; ++i) {
      Tensor& input = operation.inputs[i];
      input = input.data() ? input.clone() : bound(graph, std::move(input), node.inputs[i]);
    }
    operation.output = bound(graph, std::move(operation.output), node.output);
    Workload workload = executor_.prepare(operation);
    for (size_t i = first_weight; i < count; ++i) {
      Tensor& weights = operation.inputs[i];
      weights = workload.packs_weights ? Tensor({weights.type, std::move(weights.shape)}, nullptr)
                                       : weights.clone();
    }
    if (first_weight < count && !workload.packs_weights) workload = executor_.prepare(operation);
    workload.repack = nullptr;
    Step step{node.name, std::move(operation), std::move(workload)};
    if (std::exchange(last_written_, node.output.block) == node.output.block &&
        join_last_step(step))
      return;
    steps_.push_back(std::move(step));
  }

  /// A step that overwrites the last one's output can work on each band of it as it is made.
  bool join_last_step(Step& step) {
    Step& last = steps_.back();
    if (!last.workload.followers || !step.workload.run_pixels) return false;
    last.workload.followers->steps.push_back(std::move(step.workload.run_pixels));
    last.workload.kernel.append(" + ").append(step.name);
    last.operation.output = step.operation.output;
    joined_.push_back(std::move(step.operation));
    return true;
  }

  void copy_in(const std::vector<Tensor>& inputs) {
    NNCORE_REQUIRE(inputs.size() == inputs_.size(), "the model takes ", inputs_.size(),
                   " input(s), not ", inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      NNCORE_REQUIRE(inputs[i].type == inputs_[i].type && inputs[i].shape == inputs_[i].shape,
                     "input ", i, " is ", inputs[i], " but the model takes ", inputs_[i]);
      NNCORE_REQUIRE(inputs[i].data(), "input ", i, " has no data");
      // An output that is fed back in may lie where an earlier input is about to be copied.
      for (size_t earlier = 0; earlier < i; ++earlier) {
        NNCORE_REQUIRE(!overlap(inputs[i], inputs_[earlier]), "input ", i,
                       " is an output of this model: clone it first");
      }
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      std::memmove(inputs_[i].data(), inputs[i].data(), inputs[i].bytes());
    }
  }

  static bool overlap(const Tensor& a, const Tensor& b) {
    const auto start = [](const Tensor& tensor) {
      return reinterpret_cast<uintptr_t>(tensor.data());
    };
    return start(a) < start(b) + b.bytes() && start(b) < start(a) + a.bytes();
  }

  Executor executor_;
  Arena arena_;
  std::vector<Tensor> inputs_, outputs_;
  std::vector<State> states_;
  std::vector<Step> steps_;
  std::vector<Operation> joined_;  ///< These keep their constants alive.
  int last_written_ = Place::kNowhere;
};

Model Model::load(const std::string& path, const Options& options, const std::string& cut) {
  const MappedFile file = map_file(path);
  Graph graph = in_context(path, [&] { return read_tflite(file.bytes, cut); });
  return Model(std::make_unique<Impl>(std::move(graph), options));
}

Model Model::parse(std::string_view bytes, const Options& options, const std::string& cut) {
  const AlignedBytes aligned(bytes);
  return Model(std::make_unique<Impl>(read_tflite(aligned.bytes, cut), options));
}

Model::Model(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

Summary Model::summary() const { return impl_->summary(); }
const std::vector<Port>& Model::inputs() const { return impl_->input_ports; }
const std::vector<Port>& Model::outputs() const { return impl_->output_ports; }
bool Model::has_state() const { return impl_->has_state(); }
void Model::reset() { impl_->reset(); }
const std::vector<Tensor>& Model::run(const std::vector<Tensor>& inputs) {
  return impl_->run(inputs);
}
std::string Model::profile(const std::vector<Tensor>& inputs) { return impl_->profile(inputs); }

}  // namespace nncore
