#include "api/arrays.h"

#include <algorithm>

#include "base/strided_copy.h"
#include "base/text.h"

namespace nncore {
namespace {

/// What decides whether values can be converted.
struct Survey {
  double low = HUGE_VAL, high = -HUGE_VAL;  ///< Of the finite values.
  bool is_finite = true, is_whole = true;
};

Survey survey_of(const Tensor& array) {
  constexpr int kChunk = 1024;
  Survey survey;
  double chunk[kChunk];
  for (int first = 0, total = array.elements(); first < total; first += kChunk) {
    strided_copy(StridedView(array.data(), array.type, {total}).skip(kMaxRank - 1, first),
                 StridedView(chunk, DataType::Float64, {kChunk}));
    std::for_each(chunk, chunk + std::min(kChunk, total - first), [&](double value) {
      if (!std::isfinite(value)) return void(survey.is_finite = survey.is_whole = false);
      survey.low = std::min(survey.low, value);
      survey.high = std::max(survey.high, value);
      survey.is_whole = survey.is_whole && value == std::floor(value);
    });
  }
  return survey;
}

Tensor copy_as(const TensorInfo& like, const Tensor& array) {
  const Tensor copy({like.type, array.shape, like.quantization});
  strided_copy(StridedView(array.data(), array.type, array.shape), StridedView(copy));
  return copy;
}

/// The least and the greatest real value that a port can hold.
std::pair<double, double> range_of(const TensorInfo& port) {
  std::pair<double, double> range;
  with_type_or_index(port.type, [&](auto stored) {
    using Limits = std::numeric_limits<decltype(stored)>;
    range = {encoding_of(port).decode(Limits::lowest()), encoding_of(port).decode(Limits::max())};
  });
  return range;
}

bool is_one_hot(const Tensor& targets, size_t depth) {
  for (const float *row = targets.data<float>(), *end = row + targets.elements(); row != end;
       row += depth) {
    const size_t ones = std::count(row, row + depth, 1.0f),
                 zeros = std::count(row, row + depth, 0.0f);
    if (ones != 1 || zeros != depth - 1) return false;
  }
  return true;
}

}  // namespace

Tensor in_type_of(const TensorInfo& port, const Tensor& array) {
  NNCORE_REQUIRE(array.data(), "it has no data");
  if (array.type == port.type) return array;
  const bool is_scaled =
      is_quantized(port.type) && port.quantization.scale() > 0 && !port.quantization.scales.empty();
  NNCORE_REQUIRE(port.type == DataType::Float32 || is_quantized(port.type) || is_index(port.type),
                 "it is ", array.type, ": convert it to ", port.type);
  NNCORE_REQUIRE(is_float(array.type) || port.type != DataType::Float32, "it is ", array.type,
                 " but the model takes float32: convert it, scaled as in the model's training");
  NNCORE_REQUIRE(is_float(array.type) || !is_scaled, "it is ", array.type, " but the model takes ",
                 port.type, ": give real values as floats, or stored ones as ", port.type);
  const Survey values = survey_of(array);
  const auto [low, high] = range_of(port);
  if (is_scaled) {
    // Calibration clips outliers, so some are normal. Much more means data of another scale.
    const double margin = (high - low) / 2;
    NNCORE_REQUIRE(values.is_finite, "it has NaN or infinity, which ", port.type, " cannot hold");
    NNCORE_REQUIRE(values.low >= low - margin && values.high <= high + margin, "its values span ",
                   values.low, " to ", values.high, " but the model takes real values from ", low,
                   " to ", high, ": scale them to that, or give stored ones as ", port.type);
    return copy_as(port, array);
  }
  NNCORE_REQUIRE(values.is_whole || port.type == DataType::Float32,
                 "the model takes whole numbers, as ", port.type);
  NNCORE_REQUIRE(values.low >= low && values.high <= high, "its values span ", values.low, " to ",
                 values.high, ", which ", port.type, " cannot hold");
  return copy_as({port.type, {}}, array);
}

Samples samples_in(const Tensor& array, const TensorInfo& port) {
  const Shape &given = array.shape, &wanted = port.shape;
  const auto rest_of = [](const Shape& shape) { return Shape(shape.begin() + 1, shape.end()); };
  const bool has_batch_axis = !wanted.empty() && wanted[0] == 1;
  if (given == wanted || (has_batch_axis && given == rest_of(wanted))) return {1, false};
  if (!given.empty()) {
    const bool are_scalars = given.size() == 1 && port.elements() == 1;
    if (has_batch_axis && (rest_of(given) == rest_of(wanted) || are_scalars))
      return {given[0], false};
    if (rest_of(given) == wanted) return {given[0], true};
  }
  const bool is_reordered =
      std::is_permutation(given.begin(), given.end(), wanted.begin(), wanted.end());
  fail({"it is ", array, " but the model takes ", port, ", or a batch of those: ",
        is_reordered                          ? "transpose it"
        : array.elements() == port.elements() ? "reshape it"
                                              : "resize it"});
}

Tensor labels_for(Loss loss, const Tensor& labels) {
  NNCORE_REQUIRE(!labels.shape.empty() && labels.data(), "the labels need one row for each sample");
  const size_t depth = labels.elements() / labels.shape[0];
  const Survey values = survey_of(labels);
  const bool classifies = loss == Loss::CrossEntropy;
  NNCORE_REQUIRE(values.is_finite, "the labels have NaN or infinity");
  if (depth == 1 && (classifies || !is_float(labels.type))) {
    NNCORE_REQUIRE(values.is_whole,
                   "class indices are whole numbers: to fit other values, use the "
                   "squared-error loss");
    NNCORE_REQUIRE(values.low >= 0 && values.high < INT32_MAX, "the labels span ", values.low,
                   " to ", values.high, ": number the classes from 0");
    return copy_as({DataType::Int32, {}}, labels);
  }
  const Tensor targets = copy_as({}, labels);
  NNCORE_REQUIRE(
      !classifies || (is_float(labels.type) ? values.low >= 0 : is_one_hot(targets, depth)),
      "the labels ", labels,
      " are neither class indices, one-hot rows nor probabilities: "
      "to fit other values, use the squared-error loss");
  return targets;
}

}  // namespace nncore
