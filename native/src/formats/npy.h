#pragma once

#include <string>
#include <string_view>

#include "nncore/tensor.h"

namespace nncore {

Tensor parse_npy(std::string_view bytes);
std::string format_npy(const Tensor& tensor);

}  // namespace nncore
