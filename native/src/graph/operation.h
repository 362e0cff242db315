// One step of a model with its tensors: what validation checks and kernels run.
#pragma once

#include <any>
#include <map>
#include <optional>
#include <vector>

#include "kernels/workload.h"
#include "nncore/tensor.h"

namespace nncore {

enum class Activation { None, Relu, ReluN1To1, Relu6, Relu0To1 };
enum class Padding { Same, Valid };
enum class Layout { NHWC, NCHW };
/// Depthwise weights for I input channels and multiplier M: [1,H,W,I*M] or [M,I,H,W].
enum class WeightLayout { HWO, MIHW };
/// What input 1 holds. Input 2 is then the bias, if there is one.
enum class Weights { None, Filters, Depthwise, Rows };

/// A sliding window along one image axis.
struct Window {
  int size = 1;  ///< Convolutions take it from their weights.
  int stride = 1;
  int dilation = 1;
  int before = 0, after = 0;  ///< Zeros around the input of a valid window: fewer than its span.

  int64_t span() const { return int64_t{size - 1} * dilation + 1; }
};

/// Each kind of operation reads the fields that apply to it.
struct Parameters {
  Activation activation = Activation::None;
  Padding padding = Padding::Valid;
  Window rows = {}, columns = {};
  Layout layout = Layout::NHWC;
  WeightLayout weight_layout = WeightLayout::HWO;
  float beta = 1;
  bool keep_dims = false;
  bool align_corners = false;
  bool half_pixel_centers = false;
  std::vector<int> axes = {};
  Shape size = {};    ///< Of a resize: the height and width.
  std::any own = {};  ///< What no other kind has a use for.
};

struct Machine;
struct Operation;

/// The parameters of an operation, as a profile shows them.
using Details = std::map<std::string, std::string>;

/// A kind of operation. There are few, as most of TFLite's operators are written in terms of
/// others.
struct Kind {
  /// Checks the inputs, the parameters and the output's type, and returns the output's shape.
  /// Kernels rely on this having passed.
  Shape (*configure)(const Operation&);
  /// Plain loops: the oracle for the vector kernels, and the fallback for what they decline.
  void (*reference)(const Operation&);
  std::optional<Workload> (*plan)(const Operation&, const Machine&) = nullptr;
  Details (*describe)(const Parameters&) = nullptr;
  Weights weights = Weights::None;
};

struct Operation {
  const Kind* kind;
  std::vector<Tensor> inputs;
  Tensor output;
  Parameters parameters = {};

  const Tensor& input() const { return inputs[0]; }
  bool has_weights() const { return kind->weights != Weights::None; }
  const Tensor& weights() const { return inputs[1]; }
  const Tensor* bias() const { return inputs.size() > 2 ? &inputs[2] : nullptr; }
  template <typename T>
  const T& own() const {
    return std::any_cast<const T&>(parameters.own);
  }
};

/// As TFLite spells it.
const char* name_of(Activation activation);
const char* name_of(Padding padding);
const char* name_of(Layout layout);

struct Range {
  float low, high;
};
Range range_of(Activation activation);

/// Runs the kind's checks, and returns the output's shape if it is within the limits.
Shape configure(const Operation& operation);

}  // namespace nncore
