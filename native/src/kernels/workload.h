#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace nncore {

/// An operation bound to a kernel and ready to run. Neither function allocates or throws.
struct Workload {
  std::string kernel;
  /// Parts can run at once, each with scratch memory of its own.
  std::function<void(int part, std::byte* scratch)> run;
  int parts = 1;
  size_t scratch_bytes = 0;
  /// Set if the kernel works on a packed copy of the weights and bias. It packs them anew.
  std::function<void()> repack = nullptr;
};

}  // namespace nncore
