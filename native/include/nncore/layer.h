// The layers of a network, and how to add a type of your own.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nncore/tensor.h"

namespace nncore {

/// Names a layer of a network. It is all that a saved network keeps, besides the weights.
struct NNCORE_API LayerSpec {
  /// From text such as "fully_connected:units=5,init=zeros".
  static LayerSpec parse(const std::string& text);
  /// A .tflite model as a frozen first layer, optionally cut at a tensor's name or index.
  static LayerSpec backbone(const std::string& path, const std::string& cut = {});

  std::string type;
  std::map<std::string, std::string> properties = {};
  std::string model = {};  ///< A backbone's file content.
};

/// What a layer's factory reads its settings from. A setting that it does not read is an error, and
/// so is one that is absent and has no fallback.
class NNCORE_API Properties {
 public:
  explicit Properties(std::map<std::string, std::string> values);

  std::string text(const std::string& key, std::optional<std::string> fallback = {});
  /// The position of the value among `choices`; the first is the fallback.
  int choice(const std::string& key, const std::vector<std::string>& choices);
  /// A finite number.
  double real(const std::string& key, std::optional<double> fallback = {});
  /// A positive integer.
  int count(const std::string& key, std::optional<int> fallback = {});

  const std::map<std::string, std::string>& unread() const { return unread_; }

 private:
  std::map<std::string, std::string> values_, unread_;
};

/// The float32 tensors that a layer needs.
struct LayerPlan {
  struct Weight {
    std::string name;
    Shape shape;
    float range = 0;  ///< It starts uniform in [-range, range].
  };
  Shape output;
  std::vector<Weight> weights = {};
  std::vector<Shape> scratch = {};  ///< Keeps its content from a forward step to the backward ones.
};

/// The tensors lent to a layer, with the batch on the first axis. Write their data, but never
/// replace one: debug mode checks that after every step.
struct LayerContext {
  Tensor input, output;
  Tensor input_derivative, output_derivative;  ///< Of the loss; only in training.
  std::vector<Tensor> weights, gradients, scratch;
  bool training = false;
};

class NNCORE_API Layer {
 public:
  virtual ~Layer();

  /// Called again whenever the batch size or the mode changes, and the lent tensors move. The
  /// weights must be the same each time.
  virtual LayerPlan setup(const TensorInfo& input, bool training) = 0;
  /// Fills `output`.
  virtual void forward(LayerContext& context) = 0;
  /// Fills `input_derivative`.
  virtual void derivative(LayerContext& context) = 0;
  /// Fills `gradients`, summed over the batch.
  virtual void gradient(LayerContext&) {}
  /// What summaries and profiles name as the kernel.
  virtual std::string kernel() const { return {}; }
};

using LayerFactory = std::function<std::unique_ptr<Layer>(Properties&)>;

/// Makes `type` usable in every network of this process, also in loaded ones.
NNCORE_API void register_layer(const std::string& type, LayerFactory factory);

}  // namespace nncore
