#pragma once

#include "nncore/api.h"

namespace nncore {

/// How the loaded library was built. The headers are the same for every build, so ask at run time.
struct BuildInfo {
  const char* version;
  bool debug;        ///< Layer contexts, plans and queues are validated at run time.
  bool logging;      ///< Every operator's parameters are logged to std::clog.
  double tolerance;  ///< What the float tests compared at, scaled by the value's magnitude.
};

NNCORE_API BuildInfo build_info();

}  // namespace nncore
