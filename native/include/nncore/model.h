// Inference on .tflite models.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "nncore/tensor.h"

namespace nncore {

enum class Planner {
  Shared,  ///< Tensors that are never live together share memory.
  Basic,   ///< Every tensor has its own.
};

constexpr int kMaxThreads = 64;

/// How to run a model or a network.
struct Options {
  int threads = 1;
  Planner planner = Planner::Shared;
  /// One of available_kernels(); empty means the fastest.
  std::string kernels = {};
};

/// The kernel sets that this CPU can run, fastest first. The last is "reference".
NNCORE_API std::vector<std::string> available_kernels();

/// What a model or a network is made of.
struct Summary {
  struct Step {
    std::string name;
    std::string kernel;
    TensorInfo output;
  };
  std::vector<TensorInfo> inputs, outputs;
  std::vector<Step> steps;
  size_t arena_bytes = 0;
  size_t peak_live_bytes = 0;  ///< The least that any planner could need.
};

/// An input or an output.
struct Port : TensorInfo {
  std::string signature_name;  ///< As its author named it. Empty if the file has no signature.
};

/// What a .tflite file holds, whether or not nncore can run it.
struct NNCORE_API Outline {
  static Outline of(const std::string& path);

  struct Entry {
    int index;  ///< This or the name can be a cut.
    std::string name, type;
    Shape shape;
  };
  struct Operator {
    std::string name;
    bool is_supported;
    std::vector<Entry> outputs;
  };
  std::vector<Entry> inputs, outputs;
  std::vector<Operator> operators;
};

/// A loaded model. Use each from one thread at a time.
class NNCORE_API Model {
 public:
  /// With a `cut`, the name or index of a tensor, that tensor is the only output.
  static Model load(const std::string& path, const Options& options = {},
                    const std::string& cut = {});
  /// The bytes are not needed afterwards.
  static Model parse(std::string_view bytes, const Options& options = {},
                     const std::string& cut = {});

  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  ~Model();

  Summary summary() const;
  const std::vector<Port>& inputs() const;
  const std::vector<Port>& outputs() const;

  /// The inputs' count, types and shapes must match. The next run overwrites the outputs.
  /// Allocates nothing, unless it throws on an index that is out of range.
  const std::vector<Tensor>& run(const std::vector<Tensor>& inputs);

  /// Whether a run depends on the earlier ones, through variables or an LSTM.
  bool has_state() const;
  /// Puts the state back to what it was after loading.
  void reset();

  /// Runs once and returns each operator's details and time, as JSON that Perfetto opens.
  std::string profile(const std::vector<Tensor>& inputs);

 private:
  class Impl;
  explicit Model(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace nncore
