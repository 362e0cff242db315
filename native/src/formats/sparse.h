#pragma once

#include "formats/tflite_file.h"

namespace nncore {

/// Puts the stored values of a sparse constant in their places in `dense`, and leaves the others.
void expand_sparse(const tflite::Sparsity& sparsity, std::string_view values, const Tensor& dense);

}  // namespace nncore
