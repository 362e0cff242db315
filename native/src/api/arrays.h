// Arrays as people save them, converted wherever that is not a guess.
#pragma once

#include "nncore/network.h"

namespace nncore {

/// The array in the type and quantisation of `port`. Its shape stays.
Tensor in_type_of(const TensorInfo& port, const Tensor& array);

/// How an array holds samples of a port's shape.
struct Samples {
  int count;
  bool has_own_axis;  ///< Whether they are along an axis that the port lacks.
};
Samples samples_in(const Tensor& array, const TensorInfo& port);

/// As int32 class indices or float32 targets.
Tensor labels_for(Loss loss, const Tensor& labels);

}  // namespace nncore
