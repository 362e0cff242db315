// Parameter logging: the function's name, then a `name: value` line per argument.
#pragma once

#include "base/text.h"
#include "config.h"

namespace nncore {

/// `names` is the source text of the arguments.
void log_parameters(const char* function, const char* names, std::initializer_list<Text> values);

}  // namespace nncore

/// kLogging is looked up where the macro is used, so a scope can shadow the build's setting.
#define NNCORE_LOG(...)                                                                      \
  do {                                                                                       \
    if constexpr (kLogging) ::nncore::log_parameters(__func__, #__VA_ARGS__, {__VA_ARGS__}); \
  } while (false)
