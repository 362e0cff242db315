// The whole public API.
#pragma once

#include "nncore/build_info.h"
#include "nncore/files.h"
#include "nncore/layer.h"
#include "nncore/model.h"
#include "nncore/network.h"
#include "nncore/tensor.h"
