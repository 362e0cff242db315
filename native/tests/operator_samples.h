#pragma once

#include <map>
#include <string>

#include "nncore/tensor.h"

namespace nncore {

/// A small .tflite file for each operator, by its name, with activations of one type.
std::map<std::string, std::string> operator_samples(DataType type);

}  // namespace nncore
