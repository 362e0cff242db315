#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace nncore {

/// An operation bound to a kernel and ready to run.
struct Workload {
  std::string kernel;
  /// Parts can run at once, each with scratch memory of its own. They do not allocate or throw.
  std::function<void(int part, std::byte* scratch)> run;
  int parts = 1;
  uint64_t scratch_bytes = 0;
  /// Whether the kernel works on a copy of the weights and bias.
  bool packs_weights = false;
  /// Makes that copy anew. Float kernels have this, for training.
  std::function<void()> repack = nullptr;
};

}  // namespace nncore
