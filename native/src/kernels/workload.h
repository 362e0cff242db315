#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace nncore {

/// An operation bound to a kernel and ready to run.
struct Workload {
  /// Works on `count` output values from `first` on, which are whole pixels.
  using OnPixels = std::function<void(int first, int count)>;

  std::string kernel;
  /// Parts can run at once, each with scratch memory of its own. They do not allocate, and only
  /// a lone part may throw.
  std::function<void(int part, std::byte* scratch)> run;
  int parts = 1;
  uint64_t scratch_bytes = 0;
  /// Whether the kernel works on a copy of the weights and bias.
  bool packs_weights = false;
  /// Makes that copy anew. Float kernels have this, for training.
  std::function<void()> repack = nullptr;
  /// Does the work for some pixels only. A kernel that treats each pixel alone may have this.
  OnPixels run_pixels = nullptr;
  /// Has the kernel pass on each band of its output while that is still in the cache.
  std::function<void(OnPixels)> follow_with = nullptr;
};

}  // namespace nncore
