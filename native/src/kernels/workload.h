#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace nncore {

/// Works on `count` output values from `first` on, which are whole pixels.
using OnPixels = std::function<void(int first, int count)>;

/// The later steps that a kernel passes each band of its output to, while that is in the cache.
struct Followers {
  void run(int first, int count) const {
    for (const OnPixels& step : steps) step(first, count);
  }

  std::vector<OnPixels> steps;
};

/// An operation bound to a kernel and ready to run.
struct Workload {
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
  /// Null if the kernel takes none. It lives as long as `run`.
  Followers* followers = nullptr;
};

}  // namespace nncore
