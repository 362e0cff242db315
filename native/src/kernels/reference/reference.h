// Plain kernels, short enough to check by eye: the oracle for the vector kernels.
#pragma once

#include "ops/operation.h"

namespace nncore::reference {

void convolution(const Operation& operation);

}  // namespace nncore::reference
