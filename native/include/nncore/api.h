// What every public header needs: the export mark and the one exception type.
#pragma once

#include <stdexcept>

#define NNCORE_API __attribute__((visibility("default")))

namespace nncore {

/// Bad input, a refused request or a failed debug check. The message is meant for the user.
class NNCORE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace nncore
