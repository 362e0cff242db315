// The vector kernels' set-up: each plan packs and tabulates what it can, and binds an operation to
// the inner loops. A plan that returns nothing leaves the operation to the reference kernel.
#pragma once

#include <optional>

#include "base/buffer.h"
#include "kernels/loops/loops.h"
#include "kernels/workload.h"
#include "ops/operation.h"

namespace nncore {

/// What a plan has to work with.
struct Machine {
  /// Works on the items [first, end).
  using Share = std::function<void(int first, int end, std::byte* scratch)>;

  const Loops& loops;
  int threads;
  Slab& slab;  ///< For packed weights.

  const TypedLoops& loops_for(const Tensor& tensor) const {
    return tensor.type == DataType::Float32 ? loops.floats : loops.bytes;
  }

  /// How many threads are worth waking for a job that works on `values` lanes in all.
  int parts_for(double values) const;
  /// Shares `items` evenly among up to `parts` threads.
  Workload split(const char* kernel, int items, int parts, Share share) const;
};

Decoder decoder_of(const Tensor& tensor);
Encoder encoder_of(const Operation& operation);
bool encoded_alike(const Tensor& a, const Tensor& b);

std::optional<Workload> plan_vector_kernel(const Operation& operation, const Machine& machine);

std::optional<Workload> plan_convolution(const Operation& operation, const Machine& machine);
std::optional<Workload> plan_strips(const Operation& operation, const Machine& machine);

std::optional<Workload> plan_pool(const Operation& operation, const Machine& machine);
std::optional<Workload> plan_mean(const Operation& operation, const Machine& machine);
Workload plan_resize(const Operation& operation, const Machine& machine);

Workload plan_elementwise(const Operation& operation, const Machine& machine);
Workload plan_concatenation(const Operation& operation, const Machine& machine);
Workload plan_pad(const Operation& operation, const Machine& machine);
Workload plan_softmax(const Operation& operation, const Machine& machine);

}  // namespace nncore
