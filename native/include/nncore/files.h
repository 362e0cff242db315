#pragma once

#include <string>
#include <string_view>

#include "nncore/tensor.h"

namespace nncore {

/// Reads a NumPy array of any DataType, in C or Fortran order.
NNCORE_API Tensor load_npy(const std::string& path);
NNCORE_API void save_npy(const std::string& path, const Tensor& tensor);

/// Replaces a regular file in one step, so that a failure keeps the old content. Everything that
/// nncore saves is written this way.
NNCORE_API void write_file(const std::string& path, std::string_view content);

}  // namespace nncore
