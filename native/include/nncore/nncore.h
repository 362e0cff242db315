// The whole public API.
#pragma once

#include "nncore/build_info.h"
#include "nncore/tensor.h"
