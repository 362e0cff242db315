// An LSTM: at each time, a product of the hidden state and then the gates.
#include "kernels/plans/plans.h"

namespace nncore {

Plan plan_recurrence(const Operation& op, const Machine& machine, const Operation& feedback) {
  Plan product = feedback.kind->plan(feedback, {machine.loops, 1, machine.slab});
  if (!product) return std::nullopt;
  const Recurrence r = op.own<Recurrence>();
  const int units = op.output.shape[2], batch = op.inputs[2].shape[0];
  const int times = op.output.shape[r.time_major ? 0 : 1];
  const auto row_of = [](const Tensor& tensor, int row) {
    return tensor.data<std::byte>() + sizeof(float) * row * tensor.shape.back();
  };
  const auto run = [=, multiply = std::move(product->run), fed_back = feedback.output,
                    step = machine.loops.lstm_step](int, std::byte* scratch) {
    for (int time = 0; time < times; ++time) {
      multiply(0, scratch);
      for (int n = 0; n < batch; ++n) {
        const int row = r.time_major ? time * batch + n : n * times + time;
        step(r, {row_of(op.input(), row), row_of(fed_back, n), row_of(op.inputs[3], n),
                 row_of(op.inputs[2], n), row_of(op.output, row), units});
      }
    }
  };
  return Workload{machine.kernel_name("lstm"), run, 1, product->scratch_bytes};
}

}  // namespace nncore
