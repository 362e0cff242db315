#include "nncore/build_info.h"

#include "config.h"

namespace nncore {

BuildInfo build_info() { return {kVersion, kDebug, kLogging, kTolerance}; }

}  // namespace nncore
