// Running a .tflite model or a saved network on arrays as people have them.
#pragma once

#include "nncore/network.h"

namespace nncore {

/// What a model with state does between the samples of a batch.
enum class BatchState {
  Refuse,  ///< Only the caller can know, so such a batch is an error.
  Keep,    ///< They are the frames of one stream.
  Reset,   ///< They are independent: each starts from the initial state.
};

/// Use each from one thread at a time.
class NNCORE_API Runner {
 public:
  /// A `cut` applies only to a .tflite model.
  static Runner load(const std::string& path, const Options& options = {},
                     const std::string& cut = {});
  /// The bytes are not needed afterwards.
  static Runner parse(std::string_view bytes, const Options& options = {},
                      const std::string& cut = {});
  explicit Runner(Model model);
  explicit Runner(Network network);

  /// Those of a network are for a batch of one.
  const std::vector<Port>& inputs() const { return inputs_; }
  const std::vector<Port>& outputs() const { return outputs_; }
  Summary summary();

  /// An array may lack the batch axis, or hold many samples along its first. The outputs then have
  /// as many. Floats of any size are real values, also for a quantised input. Integers are
  /// converted only for an integer input without a scale. The next run overwrites the outputs.
  const std::vector<Tensor>& run(const std::vector<Tensor>& arrays,
                                 BatchState state = BatchState::Refuse);
  /// Of a model's first sample, or a network's whole batch.
  std::string profile(const std::vector<Tensor>& arrays);

  bool has_state() const { return model_ && model_->has_state(); }
  void reset();

  /// Null for a .tflite model.
  Network* network() { return network_ ? &*network_ : nullptr; }

 private:
  std::optional<Model> model_;
  std::optional<Network> network_;
  std::vector<Port> inputs_, outputs_;
  std::vector<Tensor> results_;
};

}  // namespace nncore
