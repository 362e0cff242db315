#include "operators/operator.h"

#include "base/strided_copy.h"
#include "base/text.h"

namespace nncore {

const Value& Call::input(size_t index) const {
  NNCORE_REQUIRE(has_input(index), "input ", index, " is missing");
  return *inputs[index];
}

std::vector<Value> Call::all_inputs() const {
  std::vector<Value> all = {input()};
  while (all.size() < inputs.size()) all.push_back(input(all.size()));
  return all;
}

Value Call::input_as_stored(size_t index) const {
  Value value = input(index);
  NNCORE_REQUIRE(value.type == output().type, "an input is ", value.type, " but the output is ",
                 output().type);
  value.quantization = output().quantization;
  return value;
}

std::vector<int> Call::integers(size_t index) const {
  constexpr size_t kMaxCount = 256;
  const Value& list = input(index);
  if (list.shape == Shape{0}) return {};
  NNCORE_REQUIRE(list.is_constant() && is_index(list.type) && list.elements() <= kMaxCount,
                 "input ", index, " should be a short constant list of integers");
  std::vector<int> values(list.elements());
  strided_copy(StridedView(list.data(), list.type, list.shape),
               StridedView(values.data(), DataType::Int32, list.shape));
  return values;
}

int Call::integer(size_t index) const {
  const std::vector<int> values = integers(index);
  NNCORE_REQUIRE(values.size() == 1, "input ", index, " should be one integer");
  return values[0];
}

const TensorInfo& Call::output() const {
  NNCORE_REQUIRE(!outputs.empty(), "it has no output");
  return outputs[0];
}

const Operators& all_operators() {
  static const Operators all = [] {
    Operators result;
    for (const auto family : {convolution_operators, elementwise_operators, window_operators,
                              movement_operators, reduction_operators, gather_operators,
                              variable_operators, lstm_operators, detection_operators}) {
      for (Operator& member : family()) result.push_back(std::move(member));
    }
    return result;
  }();
  return all;
}

const Operator* find_operator(std::string_view name) {
  for (const Operator& candidate : all_operators()) {
    if (candidate.name == name) return &candidate;
  }
  return nullptr;
}

}  // namespace nncore
