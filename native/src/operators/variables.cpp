// Variables, with which a streaming model remembers earlier inputs. A handle is a constant: the
// variable's position among the model's.
#include <algorithm>

#include "operators/checks.h"
#include "operators/kinds.h"

namespace nncore {
namespace {

Results read_var_handle(const Call& call) {
  enum { kContainer, kSharedName };
  const OptionTable options = call.options(111);
  const std::string name =
      std::string(options.text(kContainer)).append(1, '\0').append(options.text(kSharedName));
  call.graph.charge(name.size());
  std::vector<std::string>& names = call.variables.names;
  const size_t position = std::find(names.begin(), names.end(), name) - names.begin();
  if (position == names.size()) names.push_back(name);
  return {scalar(call.graph, {DataType::Int32, {}}, position)};
}

Results read_read_variable(const Call& call) {
  const auto found = call.variables.states.find(call.integer(0));
  NNCORE_REQUIRE(found != call.variables.states.end(), "the variable has no value yet");
  Value state = found->second;
  state.quantization = call.output().quantization;
  return {call.graph.add(kMove, {state}, call.output(), copy_of(state.shape))};
}

Results read_assign_variable(const Call& call) {
  std::map<int, Value>& states = call.variables.states;
  const int handle = call.integer(0);
  Value value = call.input(1);
  value.quantization = {};
  if (call.variables.initializing) {
    NNCORE_REQUIRE(value.is_constant(), "a variable must start as a constant");
    states.insert_or_assign(handle, call.graph.state(value));
    return {};
  }
  if (!states.count(handle)) states.emplace(handle, call.graph.state(call.graph.constant(value)));
  call.graph.add_into(states.at(handle), kMove, {value}, copy_of(value.shape));
  return {};
}

Results read_call_once(const Call& call) {
  NNCORE_REQUIRE(!call.variables.initializing && call.variables.states.empty(),
                 "it must come once, before any variable is used");
  call.variables.initializing = true;
  call.read_subgraph(call.options(103).get<int>(0));
  call.variables.initializing = false;
  return {};
}

}  // namespace

Operators variable_operators() {
  return {{"VAR_HANDLE", read_var_handle},
          {"READ_VARIABLE", read_read_variable},
          {"ASSIGN_VARIABLE", read_assign_variable},
          {"CALL_ONCE", read_call_once}};
}

}  // namespace nncore
