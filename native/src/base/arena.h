#pragma once

#include "base/memory_planner.h"

namespace nncore {

/// Gives tensors their data, all in one planned allocation.
class Arena {
 public:
  /// The tensor is live in the steps [first, end), and must not move until place() is done.
  void request(Tensor& tensor, int first, int end) {
    tensors_.push_back(&tensor);
    requests_.push_back({tensor.bytes(), first, end});
  }

  /// The tensors share ownership of the memory.
  void place(Planner planner) {
    const MemoryPlan plan = plan_memory(requests_, planner);
    const Buffer memory = allocate(bytes_ = plan.bytes);
    for (size_t i = 0; i < tensors_.size(); ++i) {
      *tensors_[i] = Tensor(std::move(*tensors_[i]), memory.get() + plan.offsets[i], memory);
    }
    tensors_.clear();
  }

  void describe(Summary& summary) const {
    summary.arena_bytes = bytes_;
    summary.peak_live_bytes = peak_live_bytes(requests_);
  }

 private:
  std::vector<Tensor*> tensors_;
  MemoryRequests requests_;
  size_t bytes_ = 0;
};

}  // namespace nncore
