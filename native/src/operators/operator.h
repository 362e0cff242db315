// An operator of TFLite is a function that adds operations to a graph. To add one, write that
// function in the file of its family, and name it in the list at the end of that file.
#pragma once

#include "formats/stored_options.h"
#include "graph/builder.h"

namespace nncore {

/// The variables of a model, which outlive the operators that name them.
struct Variables {
  std::vector<std::string> names;
  std::map<int, Value> states;  ///< By position in `names`, from their first assignment on.
  bool initializing = false;    ///< Whether the operators are those that run only once.
};

/// One use of an operator, as the file has it.
struct Call {
  GraphBuilder& graph;
  Variables& variables;
  std::function<void(int subgraph)> read_subgraph;

  std::vector<std::optional<Value>> inputs = {};  ///< The last is never absent.
  std::vector<TensorInfo> outputs = {};           ///< As in TFLite, their shapes are only hints.
  std::vector<Quantization> intermediates = {};
  int options_type = 0;
  OptionTable stored_options = {};
  std::string_view custom_options = {};

  bool has_input(size_t index) const { return index < inputs.size() && inputs[index]; }
  const Value& input(size_t index = 0) const;
  std::vector<Value> all_inputs() const;
  /// An input with the output's quantisation, for operators that take no notice of its own.
  Value input_as_stored(size_t index = 0) const;
  /// An input that is a short constant list, or a single constant.
  std::vector<int> integers(size_t index) const;
  int integer(size_t index) const;

  const TensorInfo& output() const;
  /// `type` is the table's number in TFLite's union BuiltinOptions. Any other counts as absent.
  OptionTable options(int type) const {
    return type == options_type ? stored_options : OptionTable();
  }
};

/// One value for each output.
using Results = std::vector<Value>;

struct Operator {
  std::string_view name;  ///< As TFLite spells it.
  std::function<Results(const Call&)> read;
};
using Operators = std::vector<Operator>;

/// Null if it is not supported.
const Operator* find_operator(std::string_view name);
const Operators& all_operators();

Operators convolution_operators();
Operators detection_operators();
Operators elementwise_operators();
Operators gather_operators();
Operators lstm_operators();
Operators movement_operators();
Operators reduction_operators();
Operators variable_operators();
Operators window_operators();

}  // namespace nncore
