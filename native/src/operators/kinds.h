// The operations that are used outside their own file: by other operators, by layers and by tests.
#pragma once

#include "graph/builder.h"
#include "graph/region.h"
#include "kernels/loops/loops.h"

namespace nncore {

extern const Kind kConv, kDepthwiseConv, kFullyConnected;
extern const Kind kAveragePool, kMaxPool, kResizeBilinear;
extern const Kind kMean, kSum, kReduceMax, kArgMax, kSoftmax;
/// Its own parameter is a Move.
extern const Kind kMove;
/// Its own parameter is a pointer to a Function.
extern const Kind kElementwise;
/// Its own parameter is a Recurrence.
extern const Kind kLstm;

/// A function of one or two real values.
struct Function {
  const char* name;
  size_t arity;
  double (*reference)(double a, double b);
  TypedLoops::Map TypedLoops::*loop = nullptr;
  bool takes_integers = false;
};

/// By the name of its operator, or "CONVERT" for the one that changes only the encoding.
const Function* function_named(std::string_view name);
const std::vector<Function>& all_functions();

// These add to a graph, and return the result.

Value apply(GraphBuilder& graph, std::string_view function, const std::vector<Value>& inputs,
            TensorInfo output = {}, Activation activation = Activation::None);
/// The same real values in another encoding, which is float32 by default.
Value converted(GraphBuilder& graph, const Value& input, const TensorInfo& output = {});
/// A constant of rank 0, in the type and quantisation of `like`.
Value scalar(GraphBuilder& graph, const TensorInfo& like, double real);

/// A move of all of an input to an output of its shape.
Parameters copy_of(const Shape& shape);
/// The values of a region in a given shape. It takes no step if they are in place already.
Value selected(GraphBuilder& graph, const Value& input, const Region& region, const Shape& shape);
Value reshaped(GraphBuilder& graph, const Value& input, const Shape& shape);
Value sliced(GraphBuilder& graph, const Value& input, int axis, int first, int count);
Value concatenated(GraphBuilder& graph, const std::vector<Value>& inputs, int axis,
                   const TensorInfo& output);
/// `paddings` has before and after for each axis. They hold `filler`, or else zero.
Value padded(GraphBuilder& graph, const Value& input, const std::vector<int>& paddings,
             const Value* filler = nullptr);
/// Each pixel's channels become a block of `height` by `width` pixels.
Value depth_to_space(GraphBuilder& graph, const Value& input, int height, int width);

/// The weights of a float operation: float32, or signed bytes with no zero point.
Value float_weights(GraphBuilder& graph, Value weights);

}  // namespace nncore
