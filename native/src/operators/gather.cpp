// Operators that pick values by a list of indices, given or worked out at load.
#include <algorithm>

#include "operators/checks.h"
#include "operators/kinds.h"

namespace nncore {
namespace {

/// The parameters' axes are neighbours. Each index has a number for every one of them.
Shape configure_gather(const Operation& op) {
  const Tensor &input = op.input(), &indices = op.inputs[1];
  const std::vector<int>& axes = op.parameters.axes;
  NNCORE_LOG(input, indices, axes);
  NNCORE_REQUIRE(is_index(indices.type), "the indices cannot be ", indices.type);
  Shape shape(input.shape.begin(), input.shape.begin() + axes.front());
  shape.insert(shape.end(), op.parameters.size.begin(), op.parameters.size.end());
  shape.insert(shape.end(), input.shape.begin() + axes.back() + 1, input.shape.end());
  return shape;
}

/// `kBytes` is the size of what an index picks, unless it is 0.
template <typename Number, size_t kBytes>
void gather_as(const Operation& op, size_t bytes) {
  const int* extents = &op.input().shape[op.parameters.axes.front()];
  const size_t depth = op.parameters.axes.size();
  const Number *first = op.inputs[1].data<Number>(), *last = first + op.inputs[1].elements();
  size_t block = bytes;
  for (size_t i = 0; i < depth; ++i) block *= extents[i];
  char* to = op.output.data<char>();
  for (const char *from = op.input().data<char>(), *end = from + op.input().bytes(); from != end;
       from += block) {
    for (const Number* index = first; index != last; to += bytes) {
      size_t row = 0;
      for (size_t i = 0; i < depth; ++i, ++index) {
        NNCORE_REQUIRE(*index >= 0 && *index < extents[i], "index ", *index,
                       " is out of range: the model takes 0 to ", extents[i] - 1);
        row = row * extents[i] + *index;
      }
      std::memcpy(to, from + row * bytes, kBytes ? kBytes : bytes);
    }
  }
}

void gather(const Operation& op) {
  const Shape& shape = op.input().shape;
  size_t bytes = size_of(op.input().type);
  for (size_t axis = op.parameters.axes.back() + 1; axis < shape.size(); ++axis)
    bytes *= shape[axis];
  if (op.inputs[1].type == DataType::Int64) return gather_as<int64_t, 0>(op, bytes);
  if (bytes == 1) return gather_as<int32_t, 1>(op, bytes);
  bytes == 4 ? gather_as<int32_t, 4>(op, bytes) : gather_as<int32_t, 0>(op, bytes);
}

const Kind kGather = {configure_gather, gather};

/// `size` is the shape that the indices are laid out in.
Value gathered(const Call& call, const Value& input, const Value& indices, std::vector<int> axes,
               Shape size) {
  Parameters p;
  p.axes = std::move(axes);
  p.size = std::move(size);
  return call.graph.add(kGather, {input, indices}, call.output(), std::move(p));
}

/// Position i of the new axis has the values of position `source(i)`.
Value resampled(const Call& call, const Value& input, int axis, int64_t extent,
                const std::function<int(int)>& source) {
  const Value indices = call.graph.constant({DataType::Int32, {checked_extent(extent)}});
  for (int i = 0; i < extent; ++i) indices.data<int32_t>()[i] = source(i);
  return gathered(call, input, indices, {axis}, indices.shape);
}

Results read_gather(const Call& call) {
  enum { kAxis, kBatchAxes };
  const OptionTable options = call.options(23);
  NNCORE_REQUIRE(options.get<int>(kBatchAxes) == 0, "batch axes are not supported");
  const int axis = checked_axis(call.input().shape.size(), options.get<int>(kAxis));
  return {gathered(call, call.input_as_stored(), call.input(1), {axis}, call.input(1).shape)};
}

Results read_gather_nd(const Call& call) {
  const Shape& shape = call.input(1).shape;
  std::vector<int> axes;
  for (const int depth = shape[checked_axis(shape.size(), -1)]; int(axes.size()) < depth;) {
    axes.push_back(checked_axis(call.input().shape.size(), axes.size()));
  }
  return {gathered(call, call.input_as_stored(), call.input(1), axes,
                   {shape.begin(), shape.end() - 1})};
}

Results read_resize_nearest(const Call& call) {
  const bool corners = call.options(74).flag(0), centred = call.options(74).flag(1);
  const Shape size = call.integers(1);
  Value image = call.input_as_stored();
  check_rank(image, 4);
  NNCORE_REQUIRE(size.size() == 2, "size ", size, " should be a height and a width");
  TensorInfo{image.type, {image.shape[0], size[0], size[1], image.shape[3]}}.elements();
  // Columns first, so that the larger of the two steps copies whole rows.
  for (const int axis : {2, 1}) {
    const int from = image.shape[axis], to = size[axis - 1], corner = corners && to > 1;
    const float step = static_cast<float>(from - corner) / (to - corner);
    image = resampled(call, image, axis, to, [&](int i) {
      const float position = (i + (centred ? 0.5f : 0)) * step;
      return std::min<int>(corners ? std::round(position) : position, from - 1);
    });
  }
  return {image};
}

Results read_mirror_pad(const Call& call) {
  const int repeats_edge = call.options(77).flag(0);
  const std::vector<int> paddings = call.integers(1);
  Value value = call.input_as_stored();
  NNCORE_REQUIRE(paddings.size() == 2 * value.shape.size(), value, " needs two paddings per axis");
  for (int axis = value.shape.size(); axis-- > 0;) {
    const int extent = value.shape[axis], before = paddings[2 * axis],
              after = paddings[2 * axis + 1];
    NNCORE_REQUIRE(std::min(before, after) >= 0 && std::max(before, after) < extent + repeats_edge,
                   "cannot mirror ", call.input(), " by ", paddings);
    if (before == 0 && after == 0) continue;
    value = resampled(call, value, axis, int64_t{extent} + before + after, [&](int i) {
      const int at = i - before, last = extent - 1;
      return at < 0 ? -at - repeats_edge : at > last ? last - (at - last) + repeats_edge : at;
    });
  }
  return {value};
}

}  // namespace

Operators gather_operators() {
  return {{"GATHER", read_gather},
          {"GATHER_ND", read_gather_nd},
          {"RESIZE_NEAREST_NEIGHBOR", read_resize_nearest},
          {"MIRROR_PAD", read_mirror_pad}};
}

}  // namespace nncore
