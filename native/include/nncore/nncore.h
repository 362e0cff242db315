// The whole C++ API.
#pragma once

#include "nncore/build_info.h"
#include "nncore/files.h"
#include "nncore/head.h"
#include "nncore/layer.h"
#include "nncore/model.h"
#include "nncore/network.h"
#include "nncore/runner.h"
#include "nncore/tensor.h"
