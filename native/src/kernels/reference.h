#pragma once

#include "ops/operation.h"

namespace nncore {

/// Runs any configured operation with plain loops in double precision: the oracle for the vector
/// kernels, and the fallback for what they decline.
void run_reference(const Operation& operation);

}  // namespace nncore
