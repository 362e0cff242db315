#include "ops/geometry.h"

#include "base/text.h"

namespace nncore {

Geometry geometry_of(const Operation& operation) {
  Geometry geometry;
  const Shape& weights = operation.weights().shape;
  NNCORE_REQUIRE(operation.input().elements() % weights[1] == 0, "input ", operation.input(),
                 " does not divide into rows of ", weights[1]);
  geometry.rows.input = geometry.rows.output = operation.input().elements() / weights[1];
  geometry.input_channels = weights[1];
  geometry.output_channels = weights[0];
  return geometry;
}

}  // namespace nncore
