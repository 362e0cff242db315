// The vector kernels' set-up: each plan packs and tabulates what it can, and binds an operation to
// the inner loops. A plan that returns nothing leaves the operation to the reference kernel.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "base/buffer.h"
#include "graph/operation.h"
#include "kernels/loops/loops.h"
#include "kernels/workload.h"

namespace nncore {

/// What a plan has to work with.
struct Machine {
  const Loops& loops;
  int threads;
  Slab& slab;  ///< For packed weights.

  const TypedLoops& loops_for(const Tensor& tensor) const {
    return tensor.type == DataType::Float32 ? loops.floats : loops.bytes;
  }

  /// How many threads are worth waking for a job that works on `values` lanes in all.
  int parts_for(double values) const;
  /// Shares `items` evenly among up to `parts` threads, each of which calls
  /// `share(first, end, scratch)`.
  template <typename Share>
  Workload split(std::string_view kernel, int items, int parts, Share share) const {
    parts = std::min(parts, items);
    return {
        kernel_name(kernel),
        [items = int64_t{items}, parts, share = std::move(share)](int part, std::byte* scratch) {
          if (parts == 1) return share(0, items, scratch);
          share(items * part / parts, items * (part + 1) / parts, scratch);
        },
        parts};
  }
  std::string kernel_name(std::string_view kernel) const;
};

Decoder decoder_of(const Tensor& tensor);
Encoder encoder_of(const Operation& operation);

using Plan = std::optional<Workload>;

Plan plan_convolution(const Operation& operation, const Machine& machine);
Plan plan_strips(const Operation& operation, const Machine& machine);
Plan plan_float_strips(const Operation& operation, const Machine& machine);
/// For float inputs and int8 weights.
Plan plan_hybrid(const Operation& operation, const Machine& machine);
/// `feedback` is the product of an LSTM's hidden state and its recurrent weights.
Plan plan_recurrence(const Operation& operation, const Machine& machine, const Operation& feedback);

enum class Combine { Average, Sum, Maximum };
Plan plan_pool(const Operation& operation, const Machine& machine, Combine combine);
Plan plan_reduction(const Operation& operation, const Machine& machine, Combine combine);
Plan plan_resize(const Operation& operation, const Machine& machine);

Plan plan_mapping(const Operation& operation, const Machine& machine, std::string_view kernel,
                  TypedLoops::Map loop);
/// For a function from bytes to bytes.
Plan plan_table(const Operation& operation, const Machine& machine);
Plan plan_move(const Operation& operation, const Machine& machine);
Plan plan_softmax(const Operation& operation, const Machine& machine);
Plan plan_arg_max(const Operation& operation, const Machine& machine);

}  // namespace nncore
