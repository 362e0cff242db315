// What the operators' checks and options have in common.
#pragma once

#include <utility>

#include "base/encoding.h"
#include "base/log.h"
#include "operators/operator.h"

namespace nncore {

void check_zero_point(const Tensor& tensor);
/// float32, or bytes with one positive scale.
void check_activations(const Tensor& tensor);
/// There are `count` inputs, and they and the output are activations of one type.
void check_operands(const Operation& op, size_t count);
void check_rank(const TensorInfo& tensor, size_t rank);
/// A negative axis counts from the end. The result does not.
int checked_axis(size_t rank, int axis);
/// Refuses what no tensor could have as an extent.
int checked_extent(int64_t extent);

Activation read_activation(const OptionTable& options, int field);
/// The padding and strides, with which the options of every operator with a window start.
Parameters read_window(const OptionTable& options);
Details describe_window(const Parameters& p);

/// Stores a result of a reference kernel, after the activation.
void set_result(const Operation& op, size_t offset, double real);

}  // namespace nncore
