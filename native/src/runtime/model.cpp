#include "nncore/model.h"

#include <cstring>

#include "base/arena.h"
#include "base/file.h"
#include "base/text.h"
#include "formats/tflite_reader.h"
#include "kernels/executor.h"
#include "runtime/profile.h"

namespace nncore {

class Model::Impl {
 public:
  Impl(Graph graph, const Options& options) : executor_(options) {
    std::vector<bool> is_constant;
    for (const Tensor& tensor : graph.tensors) is_constant.push_back(tensor.data());
    place_activations(graph);
    for (const int input : graph.inputs) inputs_.push_back(graph.tensors[input]);
    for (const int output : graph.outputs) outputs_.push_back(graph.tensors[output]);
    executor_.reserve(weight_bytes(graph));
    steps_.reserve(graph.nodes.size());
    for (const Graph::Node& node : graph.nodes) add_step(graph, node, is_constant);
  }

  Summary summary() const {
    Summary summary{{inputs_.begin(), inputs_.end()}, {outputs_.begin(), outputs_.end()}, {}};
    for (const auto& [operation, workload] : steps_) {
      summary.steps.push_back({name_of(operation.type), workload.kernel, operation.output});
    }
    arena_.describe(summary);
    return summary;
  }

  const std::vector<Tensor>& run(const std::vector<Tensor>& inputs) {
    copy_in(inputs);
    for (const Step& step : steps_) executor_.run(step.workload);
    return outputs_;
  }

  std::string profile(const std::vector<Tensor>& inputs) {
    std::vector<WorkloadRecord> records;
    for (const Step& step : steps_)
      records.push_back(record_of(step.operation, step.workload.kernel));
    copy_in(inputs);
    for (size_t i = 0; i < steps_.size(); ++i) {
      records[i].time([&] { executor_.run(steps_[i].workload); });
    }
    return format_profile(records);
  }

 private:
  struct Step {
    Operation operation;  ///< For its description only: packed weights are gone.
    Workload workload;
  };

  static size_t weight_bytes(const Graph& graph) {
    size_t bytes = 0;
    for (const Graph::Node& node : graph.nodes) {
      if (has_weights(node.type)) bytes += graph.tensors[node.inputs[1]].bytes();
    }
    return bytes;
  }

  /// Step 0 copies the inputs in, and step i + 1 runs node i.
  void place_activations(Graph& graph) {
    std::vector<int> first(graph.tensors.size()), last(graph.tensors.size());
    int step = 0;
    for (const Graph::Node& node : graph.nodes) {
      first[node.output] = last[node.output] = ++step;
      for (const int input : node.inputs) last[input] = step;
    }
    for (const int output : graph.outputs) last[output] = step;
    const auto request = [&](int i) { arena_.request(graph.tensors[i], first[i], last[i] + 1); };
    for (const int input : graph.inputs) request(input);
    for (const Graph::Node& node : graph.nodes) request(node.output);
    arena_.place(executor_.options().planner);
  }

  /// The file goes away after loading, so each constant is either packed or copied.
  void add_step(const Graph& graph, const Graph::Node& node, const std::vector<bool>& is_constant) {
    Operation operation = graph.operation_of(node);
    const auto copy_constants = [&](size_t first, size_t end) {
      for (size_t i = first; i < end; ++i) {
        if (is_constant[node.inputs[i]]) operation.inputs[i] = operation.inputs[i].clone();
      }
    };
    const size_t count = node.inputs.size(), first_weight = has_weights(node.type) ? 1 : count;
    copy_constants(0, first_weight);
    Workload workload = executor_.prepare(operation);
    if (workload.packs_weights) {
      workload.repack = nullptr;
      for (size_t i = first_weight; i < count; ++i) {
        operation.inputs[i] =
            Tensor({operation.inputs[i].type, std::move(operation.inputs[i].shape)}, nullptr);
      }
    } else if (first_weight < count) {
      copy_constants(first_weight, count);
      workload = executor_.prepare(operation);
    }
    steps_.push_back({std::move(operation), std::move(workload)});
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
  std::vector<Step> steps_;
};

Model Model::load(const std::string& path, const Options& options, const std::string& cut) {
  const MappedFile file = map_file(path);
  Graph graph = in_context(path, [&] { return read_tflite(file.bytes, cut); });
  return Model(std::make_unique<Impl>(std::move(graph), options));
}

Model Model::parse(std::string_view bytes, const Options& options, const std::string& cut) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % alignof(uint64_t) != 0) {
    const Buffer aligned = allocate(bytes.size());
    char* copy = reinterpret_cast<char*>(aligned.get());
    return parse({copy, bytes.copy(copy, bytes.size())}, options, cut);
  }
  return Model(std::make_unique<Impl>(read_tflite(bytes, cut), options));
}

Model::Model(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

Summary Model::summary() const { return impl_->summary(); }
const std::vector<Tensor>& Model::run(const std::vector<Tensor>& inputs) {
  return impl_->run(inputs);
}
std::string Model::profile(const std::vector<Tensor>& inputs) { return impl_->profile(inputs); }

}  // namespace nncore
