// Operators that rearrange values. Each only says which regions go where, and one kernel moves
// them.
#include <algorithm>
#include <numeric>

#include "kernels/plans/plans.h"
#include "operators/checks.h"
#include "operators/kinds.h"

namespace nncore {
namespace {

Shape configure_move(const Operation& op) {
  const Move& move = op.own<Move>();
  NNCORE_LOG(op.input(), op.inputs.size(), move.shape, move.pieces.size());
  const TensorInfo output{op.output.type, move.shape};
  for (const auto& [index, from, to] : move.pieces) {
    const Tensor& input = op.inputs[index];
    NNCORE_REQUIRE(input.type == output.type, "an input is ", input.type, " but the output is ",
                   output.type);
    if (!encoded_alike(input, op.output)) {
      check_activations(input);
      check_activations(op.output);
    }
    NNCORE_REQUIRE(from.lies_within(input) && to.lies_within(output), "cannot take ", from.extents,
                   " from ", input);
  }
  return move.shape;
}

void move_pieces(const Operation& op) {
  for (const auto& [input, from, to] : op.own<Move>().pieces) {
    strided_copy(from.in(op.inputs[input]), to.in(op.output));
  }
}

Parameters parameters_of(Move move) {
  Parameters p;
  p.own = std::move(move);
  return p;
}

Value selected(const Call& call, const Value& input, const Region& region) {
  return selected(call.graph, input, region, region.extents);
}

/// The values of `input`, seen in the shape `split` and with those axes reordered.
Value shuffled(GraphBuilder& graph, const Value& input, const Shape& split,
               const std::vector<int>& order, const Shape& shape) {
  return selected(graph, input, Region(split).permuted(order), shape);
}

Shape with_axis(Shape shape, int axis) {
  shape.insert(shape.begin() + checked_axis(shape.size() + 1, axis), 1);
  return shape;
}

Results read_reshape(const Call& call) {
  const Value input = call.input_as_stored();
  const bool has_list =
      call.has_input(1) && call.input(1).shape.size() == 1 && call.input(1).type == DataType::Int32;
  TensorInfo output{input.type, has_list ? call.integers(1) : call.options(17).integers(0)};
  if (!has_list && output.shape == Shape{0}) output.shape = {};  // How old files wrote a scalar.
  const auto free = std::find(output.shape.begin(), output.shape.end(), -1);
  if (free != output.shape.end()) {
    *free = 1;
    *free = std::max<size_t>(input.elements() / output.elements(), 1);
  }
  return {reshaped(call.graph, input, output.shape)};
}

Results read_squeeze(const Call& call) {
  Shape shape = call.input().shape;
  const std::vector<int> axes = call.options(30).integers(0);
  for (const int axis : axes) {
    int& extent = shape[checked_axis(shape.size(), axis)];
    NNCORE_REQUIRE(extent <= 1, "cannot squeeze axis ", axis, " of ", call.input());
    extent = 0;
  }
  shape.erase(std::remove(shape.begin(), shape.end(), axes.empty() ? 1 : 0), shape.end());
  return {reshaped(call.graph, call.input_as_stored(), shape)};
}

Results read_expand_dims(const Call& call) {
  const Shape shape = with_axis(call.input().shape, call.integer(1));
  return {reshaped(call.graph, call.input_as_stored(), shape)};
}

Results read_shape(const Call& call) {
  const Shape& shape = call.input().shape;
  NNCORE_REQUIRE(is_index(call.output().type), "a shape cannot be ", call.output().type);
  const Value result = call.graph.constant({call.output().type, {static_cast<int>(shape.size())}});
  for (size_t axis = 0; axis < shape.size(); ++axis) set_real(result, axis, shape[axis]);
  return {result};
}

Results read_transpose(const Call& call) {
  const Shape& shape = call.input().shape;
  std::vector<int> order = call.integers(1), axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  for (int& axis : order) axis = checked_axis(shape.size(), axis);
  NNCORE_REQUIRE(std::is_permutation(order.begin(), order.end(), axes.begin(), axes.end()), order,
                 " is not an order of the axes of ", call.input());
  return {selected(call, call.input_as_stored(), Region(shape).permuted(order))};
}

Results read_slice(const Call& call) {
  const std::vector<int> firsts = call.integers(1), counts = call.integers(2);
  Region region(call.input().shape);
  check_rank(call.input(), firsts.size());
  check_rank(call.input(), counts.size());
  for (size_t axis = 0; axis < firsts.size(); ++axis) {
    const int64_t left = int64_t{region.extents[axis]} - firsts[axis];
    NNCORE_REQUIRE(firsts[axis] >= 0 && left > 0 && counts[axis] <= left, "cannot take ", counts,
                   " at ", firsts, " from ", call.input());
    region.narrow(axis, firsts[axis], checked_extent(counts[axis] == -1 ? left : counts[axis]));
  }
  return {selected(call, call.input_as_stored(), region)};
}

/// As Python's [begin:end:step], where an absent bound is an end of the axis.
void slice_axis(Region& region, int axis, std::optional<int> begin, std::optional<int> end,
                int64_t step) {
  NNCORE_REQUIRE(step != 0, "a stride cannot be 0");
  const int extent = region.extents[axis];
  const int start = step > 0 ? 0 : extent - 1, stop = step > 0 ? extent : -1;
  const auto position = [&](int index) {
    return std::clamp(index < 0 ? index + extent : index, std::min(start, stop),
                      std::max(start, stop));
  };
  const int64_t first = begin ? position(*begin) : start, last = end ? position(*end) : stop;
  const int64_t count = divide_up(step > 0 ? last - first : first - last, std::abs(step));
  region.narrow(axis, first, checked_extent(count), step);
}

Results read_strided_slice(const Call& call) {
  enum { kBeginMask, kEndMask, kEllipsisMask, kNewAxisMask, kShrinkMask, kEndIsOffset };
  const OptionTable options = call.options(32);
  const std::vector<int> begins = call.integers(1), ends = call.integers(2),
                         steps = call.integers(3);
  const int count = begins.size(), rank = call.input().shape.size();
  NNCORE_REQUIRE(
      count <= 2 * kMaxRank && ends.size() == begins.size() && steps.size() == begins.size(),
      "the begins, ends and strides should be short lists of one length");
  NNCORE_REQUIRE(!options.flag(kEndIsOffset), "ends that are offsets are not supported");
  const auto is_set = [&](int mask, int i) { return options.get<uint32_t>(mask) >> i & 1; };
  Region region(call.input().shape);
  Shape shape;
  int axis = 0;
  const auto keep_up_to = [&](int end) {
    while (axis < end) shape.push_back(region.extents[axis++]);
  };
  for (int i = 0; i < count; ++i) {
    if (is_set(kEllipsisMask, i)) {
      int later = 0;
      for (int next = i + 1; next < count; ++next) later += !is_set(kNewAxisMask, next);
      keep_up_to(rank - later);
    } else if (is_set(kNewAxisMask, i)) {
      shape.push_back(1);
    } else {
      const auto bound = [&](int mask, int index) {
        return is_set(mask, i) ? std::nullopt : std::optional(index);
      };
      const bool shrinks = is_set(kShrinkMask, i);
      slice_axis(region, checked_axis(rank, axis), bound(kBeginMask, begins[i]),
                 shrinks ? std::nullopt : bound(kEndMask, ends[i]), steps[i]);
      shrinks ? void(region.narrow(axis++, 0, 1)) : keep_up_to(axis + 1);
    }
  }
  keep_up_to(rank);
  return {selected(call.graph, call.input_as_stored(), region, shape)};
}

/// One extent may be -1, for what the others leave.
Results split(const Call& call, const Value& input, int axis, std::vector<int> extents) {
  const auto rest = [&] {
    return input.shape[axis] - std::accumulate(extents.begin(), extents.end(), int64_t{0});
  };
  const auto free = std::find(extents.begin(), extents.end(), -1);
  if (free != extents.end()) *free = checked_extent(rest() - 1);
  NNCORE_REQUIRE(rest() == 0, "cannot split axis ", axis, " of ", input, " into ", extents);
  for (const int extent : extents) checked_extent(extent);
  Results parts;
  int first = 0;
  for (const int extent : extents) {
    parts.push_back(sliced(call.graph, input, axis, std::exchange(first, first + extent), extent));
  }
  return parts;
}

Results read_split(const Call& call) {
  const Value input = call.input_as_stored(1);
  const int axis = checked_axis(input.shape.size(), call.integer(0)), parts = call.outputs.size();
  return split(call, input, axis, std::vector(parts, input.shape[axis] / parts));
}

Results read_split_v(const Call& call) {
  const Value input = call.input_as_stored();
  return split(call, input, checked_axis(input.shape.size(), call.integer(2)), call.integers(1));
}

Results read_unpack(const Call& call) {
  Shape shape = call.input().shape;
  const int axis = checked_axis(shape.size(), call.options(64).get<int>(1));
  Results parts = split(call, call.input_as_stored(), axis, std::vector(call.outputs.size(), 1));
  shape.erase(shape.begin() + axis);
  for (Value& part : parts) part = reshaped(call.graph, part, shape);
  return parts;
}

Results read_concatenation(const Call& call) {
  const OptionTable options = call.options(10);
  NNCORE_REQUIRE(!options.flag(1), "a fused activation is not supported");
  return {concatenated(call.graph, call.all_inputs(), options.get<int>(0), call.output())};
}

Results read_pack(const Call& call) {
  const int axis = call.options(59).get<int>(1);
  std::vector<Value> inputs = call.all_inputs();
  for (Value& input : inputs) input = reshaped(call.graph, input, with_axis(input.shape, axis));
  return {concatenated(call.graph, inputs, axis, call.output())};
}

Results read_pad(const Call& call) {
  if (!call.has_input(2)) return {padded(call.graph, call.input_as_stored(), call.integers(1))};
  const Value filler = call.input_as_stored(2);
  return {padded(call.graph, call.input_as_stored(), call.integers(1), &filler)};
}

Results read_tile(const Call& call) {
  Value value = call.input_as_stored();
  const std::vector<int> times = call.integers(1);
  check_rank(value, times.size());
  for (size_t axis = 0; axis < times.size(); ++axis) {
    Shape shape = value.shape;
    const int inner = Region(shape).strides[axis] * shape[axis];
    Region repeated({static_cast<int>(value.elements() / inner), 1, inner});
    shape[axis] = checked_extent(int64_t{shape[axis]} * times[axis]);
    value = selected(call.graph, value, repeated.narrow(1, 0, times[axis], 0), shape);
  }
  return {value};
}

Results read_depth_to_space(const Call& call) {
  const int block = call.options(94).get<int>(0);
  return {depth_to_space(call.graph, call.input_as_stored(), block, block)};
}

/// How many blocks an axis holds.
int blocks_in(int extent, int64_t block) {
  NNCORE_REQUIRE(block > 0 && extent % block == 0, extent, " is not a multiple of ", block);
  return extent / block;
}

Results read_space_to_depth(const Call& call) {
  check_rank(call.input(), 4);
  const Shape& s = call.input().shape;
  const int block = call.options(19).get<int>(0);
  const int rows = blocks_in(s[1], block), columns = blocks_in(s[2], block);
  return {shuffled(call.graph, call.input_as_stored(), {s[0] * rows, block, columns, block * s[3]},
                   {0, 2, 1, 3}, {s[0], rows, columns, block * block * s[3]})};
}

/// Inputs 1 and 2 of the two operators below, as if there were always two spatial axes.
std::pair<Shape, std::vector<int>> read_blocks_and_margins(const Call& call) {
  Shape blocks = call.integers(1);
  std::vector<int> margins = call.integers(2);
  NNCORE_REQUIRE(blocks.size() <= 2 && margins.size() == 2 * blocks.size(),
                 "it takes one or two block sizes, and two margins for each");
  check_rank(call.input(), blocks.size() + 2);
  for (const int block : blocks) checked_extent(block);
  blocks.resize(2, 1);
  margins.resize(4);
  return {blocks, margins};
}

/// Sequences become images of one column, and back again.
Value with_rank(const Call& call, const Value& value, size_t rank) {
  const Shape& s = value.shape;
  if (s.size() == rank) return value;
  return reshaped(call.graph, value, rank == 4 ? with_axis(s, 2) : Shape{s[0], s[1], s[3]});
}

Results read_space_to_batch(const Call& call) {
  const auto [block, m] = read_blocks_and_margins(call);
  const Value image = padded(call.graph, with_rank(call, call.input_as_stored(), 4),
                             {0, 0, m[0], m[1], m[2], m[3], 0, 0});
  const Shape& s = image.shape;
  const int rows = blocks_in(s[1], block[0]), columns = blocks_in(s[2], block[1]);
  const Value batch = shuffled(call.graph, image, {s[0] * rows, block[0], columns, block[1], s[3]},
                               {1, 3, 0, 2, 4}, {s[0] * block[0] * block[1], rows, columns, s[3]});
  return {with_rank(call, batch, call.input().shape.size())};
}

Results read_batch_to_space(const Call& call) {
  const auto [block, crops] = read_blocks_and_margins(call);
  const Value batch = with_rank(call, call.input_as_stored(), 4);
  const Shape& s = batch.shape;
  const int images = blocks_in(s[0], int64_t{block[0]} * block[1]);
  const Value image = shuffled(call.graph, batch, {block[0], block[1], images * s[1], s[2], s[3]},
                               {2, 0, 3, 1, 4}, {images, s[1] * block[0], s[2] * block[1], s[3]});
  Region kept(image.shape);
  for (const int axis : {1, 2}) {
    const int64_t before = crops[2 * axis - 2], after = crops[2 * axis - 1];
    NNCORE_REQUIRE(before >= 0 && after >= 0, "a crop cannot be negative");
    kept.narrow(axis, before, checked_extent(image.shape[axis] - before - after));
  }
  return {with_rank(call, selected(call, image, kept), call.input().shape.size())};
}

/// The reader has expanded the sparse constant already.
Results read_densify(const Call& call) { return {call.input()}; }

}  // namespace

Parameters copy_of(const Shape& shape) {
  return parameters_of({shape, {{0, Region(shape), Region(shape)}}});
}

Value selected(GraphBuilder& graph, const Value& input, const Region& region, const Shape& shape) {
  TensorInfo info{input.type, shape, input.quantization, input.name};
  NNCORE_REQUIRE(info.elements() == (TensorInfo{info.type, region.extents}.elements()),
                 "cannot reshape ", input, " to ", shape);
  // A view of a state would change with it.
  if (input.is_constant()
          ? region.extents == input.shape && region.strides == Region(input.shape).strides
          : region.is_dense() && region.lies_within(input) && !graph.is_state(input)) {
    Value view = input;
    view.shape = shape;
    view.place.offset += region.offset * size_of(input.type);
    return view;
  }
  return graph.add(kMove, {input}, std::move(info),
                   parameters_of({shape, {{0, region, Region(region.extents)}}}));
}

Value reshaped(GraphBuilder& graph, const Value& input, const Shape& shape) {
  return selected(graph, input, Region(input.shape), shape);
}

Value sliced(GraphBuilder& graph, const Value& input, int axis, int first, int count) {
  const Region region = Region(input.shape).narrow(axis, first, count);
  return selected(graph, input, region, region.extents);
}

Value concatenated(GraphBuilder& graph, const std::vector<Value>& inputs, int axis,
                   const TensorInfo& output) {
  const Value& first = inputs[0];
  axis = checked_axis(first.shape.size(), axis);
  if (inputs.size() == 1 && encoded_alike(first, output))
    return reshaped(graph, first, first.shape);
  Move move{first.shape, {}};
  int total = 0;
  for (const Value& input : inputs) {
    check_rank(input, first.shape.size());
    move.shape[axis] = input.shape[axis];
    NNCORE_REQUIRE(input.shape == move.shape, "cannot join ", first, " and ", input, " on axis ",
                   axis);
    total = checked_extent(int64_t{total} + input.shape[axis]);
  }
  move.shape[axis] = total;
  int start = 0;
  for (const Value& input : inputs) {
    move.pieces.push_back({static_cast<int>(move.pieces.size()), Region(input.shape),
                           Region(move.shape).narrow(axis, start, input.shape[axis])});
    start += input.shape[axis];
  }
  return graph.add(kMove, inputs, output, parameters_of(std::move(move)));
}

Value padded(GraphBuilder& graph, const Value& input, const std::vector<int>& paddings,
             const Value* filler) {
  const size_t rank = input.shape.size();
  NNCORE_REQUIRE(paddings.size() == 2 * rank, input, " needs two paddings per axis");
  TensorInfo output = input;
  for (size_t i = 0; i < paddings.size(); ++i) {
    NNCORE_REQUIRE(paddings[i] >= 0, "paddings ", paddings, " must not be negative");
    output.shape[i / 2] = checked_extent(int64_t{output.shape[i / 2]} + paddings[i]);
  }
  if (output.elements() == input.elements()) return reshaped(graph, input, input.shape);
  Move move{output.shape, {}, filler ? std::vector<int>() : paddings};
  // Each axis in turn has two borders peeled off what is left.
  Region inside(output.shape);
  for (size_t axis = 0; axis < rank; ++axis) {
    const int before = paddings[2 * axis], extent = input.shape[axis];
    for (const auto& [first, count] :
         {std::pair(0, before), std::pair(before + extent, paddings[2 * axis + 1])}) {
      if (count == 0) continue;
      const Region border = Region(inside).narrow(axis, first, count);
      Region everywhere(border.extents);
      everywhere.strides.assign(rank, 0);
      move.pieces.push_back({1, everywhere, border});
    }
    inside.narrow(axis, before, extent);
  }
  move.pieces.push_back({0, Region(input.shape), inside});
  return graph.add(kMove, {input, filler ? *filler : scalar(graph, input, 0)}, output,
                   parameters_of(std::move(move)));
}

Value depth_to_space(GraphBuilder& graph, const Value& input, int height, int width) {
  check_rank(input, 4);
  const Shape& s = input.shape;
  const int depth = blocks_in(blocks_in(s[3], height), width);
  return shuffled(graph, input, {s[0] * s[1], s[2], height, width * depth}, {0, 2, 1, 3},
                  {s[0], s[1] * height, s[2] * width, depth});
}

const Kind kMove = {configure_move, move_pieces, plan_move};

Operators movement_operators() {
  return {{"RESHAPE", read_reshape},
          {"SQUEEZE", read_squeeze},
          {"EXPAND_DIMS", read_expand_dims},
          {"SHAPE", read_shape},
          {"TRANSPOSE", read_transpose},
          {"SLICE", read_slice},
          {"STRIDED_SLICE", read_strided_slice},
          {"SPLIT", read_split},
          {"SPLIT_V", read_split_v},
          {"UNPACK", read_unpack},
          {"CONCATENATION", read_concatenation},
          {"PACK", read_pack},
          {"PAD", read_pad},
          {"PADV2", read_pad},
          {"TILE", read_tile},
          {"DEPTH_TO_SPACE", read_depth_to_space},
          {"SPACE_TO_DEPTH", read_space_to_depth},
          {"SPACE_TO_BATCH_ND", read_space_to_batch},
          {"BATCH_TO_SPACE_ND", read_batch_to_space},
          {"DENSIFY", read_densify}};
}

}  // namespace nncore
