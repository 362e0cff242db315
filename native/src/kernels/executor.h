#pragma once

#include "base/thread_pool.h"
#include "graph/operation.h"
#include "kernels/loops/loops.h"
#include "kernels/workload.h"
#include "nncore/model.h"

namespace nncore {

/// Chooses kernels, and runs them on its threads and scratch memory.
class Executor {
 public:
  explicit Executor(const Options& options);

  const Options& options() const { return options_; }

  /// Sets memory aside for the weights that prepare() is about to pack.
  void reserve(size_t bytes) {
    if (loops_) slab_ = Slab(bytes);
  }
  /// The operation must be configured, and its tensors must stay in place.
  Workload prepare(const Operation& operation);
  void run(const Workload& workload);

 private:
  Options options_;
  const Loops* loops_;
  ThreadPool pool_;
  Slab slab_;
  size_t scratch_bytes_ = 0;  ///< For each thread.
  Buffer scratch_;
};

}  // namespace nncore
