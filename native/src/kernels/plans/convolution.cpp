// Convolutions of both kinds, and fully connected. They work through the output in bands of rows.
// A band's input is first staged in scratch memory, padded and converted, where it stays in cache.
// The products then find each window by offsets, so no window is ever copied.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "base/encoding.h"
#include "kernels/plans/filter.h"

namespace nncore {
namespace {

/// What a band's staged input and output should fit in: most of a level 1 cache.
constexpr int kBandBytes = 24 << 10;
/// Each band reads all of a dense filter, so it should have enough pixels to pay for that.
constexpr int kDenseBandPixels = 64;

/// A depthwise convolution of one channel is a dense one.
bool runs_depthwise(const Geometry& g) {
  return g.is_depthwise && (g.input_channels > 1 || g.output_channels == 1);
}

bool is_pointwise(const Geometry& g) {
  return !runs_depthwise(g) && g.taps() == 1 && g.rows.stride == 1 && g.columns.stride == 1;
}

/// With no window, all pixels can stand in one column and be cut into bands anywhere.
Geometry simplified(Geometry g) {
  if (!is_pointwise(g)) return g;
  g.rows.input = g.rows.output *= std::exchange(g.batch, 1) * g.columns.output;
  g.columns = {};
  return g;
}

/// How many pixels of a depthwise row to treat as one, so that few channels still fill vectors.
int depthwise_fold_for(const Geometry& g, int lanes) {
  if (g.columns.stride > 1) return 1;
  const auto vectors = [&](int fold) {
    return g.columns.output / fold * divide_up(g.output_channels * fold, lanes);
  };
  int best = 1;
  for (int fold = 2; fold <= lanes && fold * g.output_channels <= 8 * lanes; ++fold) {
    if (g.columns.output % fold == 0 && vectors(fold) < vectors(best)) best = fold;
  }
  return best;
}

/// The same for a dense row of bytes, at the price of a wider window that is partly zeros.
int dense_fold_for(const Geometry& g, const Loops& loops) {
  if (g.columns.dilation > 1 || g.output_channels > 2 * loops.lanes) return 1;
  const auto cost = [&](int fold) {
    const int64_t run = int64_t{g.columns.size + (fold - 1) * g.columns.stride} * g.input_channels;
    const double steps = g.rows.size * divide_up<int64_t>(run, loops.bytes.group);
    // A step on one vector waits for its loads, and finishing a sum costs some steps.
    const double vectors = divide_up(g.output_channels * fold, loops.lanes);
    return (steps * std::max(vectors, 1.3) + 4 * vectors) / fold;
  };
  int best = 1;
  for (int fold = 2; fold <= 4; ++fold) {
    if (g.columns.output % fold == 0 && cost(fold) < 0.9 * cost(best)) best = fold;
  }
  return best;
}

/// Writes each value `times` times. It may write a vector past the end.
template <typename T>
void repeat_values(const std::byte* from, int count, int times, std::byte* to) {
  typedef T Copies __attribute__((vector_size(16)));
  const int bytes = times * sizeof(T);
  for (int i = 0; i < count; ++i, to += bytes) {
    T value;
    std::memcpy(&value, from + i * sizeof value, sizeof value);
    const Copies copies = Copies{} + value;
    for (int at = 0; at < bytes; at += sizeof copies) std::memcpy(to + at, &copies, sizeof copies);
  }
}

class Convolution {
 public:
  Convolution(const Operation& op, const Machine& machine)
      : machine_(machine),
        loops_(machine.loops_for(op.input())),
        g_(simplified(geometry_of(op))),
        depthwise_(runs_depthwise(g_)),
        fold_(depthwise_                      ? depthwise_fold_for(g_, machine.loops.lanes)
              : is_quantized(op.input().type) ? dense_fold_for(g_, machine.loops)
                                              : 1),
        filter_(op, g_, machine, depthwise_, fold_),
        input_(op.input().data<std::byte>()),
        output_(op.output.data<std::byte>()),
        size_(size_of(op.input().type)),
        depth_(depthwise_ ? g_.output_channels : g_.input_channels),
        interleaved_(depthwise_ ? loops_.group : 1),
        encoder_(encoder_of(op)) {}

  /// Fails if padding would make the staged rows or the filter absurdly large.
  bool prepare(const Operation& op) {
    if (!lay_out_bands(op.input()) || filter_.bytes() > kMaxTensorBytes) return false;
    tabulate_offsets();
    filter_.place(machine_.slab);
    pack(op);
    return true;
  }

  void pack(const Operation& op) { filter_.pack(op); }

  /// Threads share out rows, which keeps a region's data on one core from layer to layer. Only
  /// where the weights far outweigh the pixels do they share out channels.
  static Workload workload(const std::shared_ptr<Convolution>& self) {
    const Geometry& g = self->g_;
    const Machine& machine = self->machine_;
    const int lanes = machine.loops.lanes, channels = self->filter_.channels();
    const int rows = g.batch * g.rows.output, pixels = rows * self->row_pixels();
    // Finishing a sum costs some steps, and a few pixels take as long as the weights do to load.
    const int parts = machine.parts_for((self->step_offsets_.size() + 6.0) * std::max(pixels, 4) *
                                        round_up(channels, lanes));
    const char* kernel = self->depthwise_ ? "depthwise" : is_pointwise(g) ? "gemm" : "convolution";
    Workload workload;
    if (!self->depthwise_ && pixels < 2 * machine.loops.tile_pixels * parts) {
      workload = machine.split(
          kernel, divide_up(channels, lanes), parts, [=](int first, int end, std::byte* scratch) {
            self->run(0, rows, first * lanes, std::min(end * lanes, channels), scratch);
          });
    } else {
      const int unit = self->row_unit();
      workload = machine.split(
          kernel, divide_up(rows, unit), parts, [=](int first, int end, std::byte* scratch) {
            self->run(first * unit, std::min(end * unit, rows), 0, channels, scratch);
          });
      workload.followers = &self->followers_;
    }
    workload.scratch_bytes = self->scratch_bytes_;
    return workload;
  }

 private:
  int row_pixels() const { return g_.columns.output / fold_; }
  /// Rows of one pixel go in whole tiles.
  int row_unit() const { return row_pixels() == 1 ? machine_.loops.tile_pixels : 1; }
  int pixel_bytes() const { return depth_ * interleaved_ * loops_.staged_size; }
  /// The input rows from the first to the last that a band of outputs reads.
  int64_t rows_under(int band) const { return int64_t{band - 1} * g_.rows.stride + g_.rows.span(); }
  /// A staged row holds `interleaved_` rows of the input.
  int64_t staged_rows(int band) const {
    const int reach = (g_.rows.size - 1) / interleaved_ * interleaved_ * g_.rows.dilation;
    return (int64_t{band - 1} * g_.rows.stride + reach) / staging_.row_step + 1;
  }

  bool reads_in_place(int width) const {
    const bool padded = width > g_.columns.input || rows_under(g_.rows.output) > g_.rows.input ||
                        g_.rows.padding > 0 || g_.columns.padding > 0;
    const bool converted = filter_.input_shift() != 0 || interleaved_ * loops_.staged_size != size_;
    const bool overreads =
        depthwise_ ? filter_.channels() % machine_.loops.lanes != 0 : filter_.overreads();
    return !padded && !converted && !overreads && depth_ == g_.input_channels;
  }

  bool lay_out_bands(const Tensor& input) {
    const Sweep &rows = g_.rows, &columns = g_.columns;
    int width = columns.source(columns.output - 1, columns.size - 1) + columns.padding + 1;
    in_place_ = reads_in_place(width);
    if (in_place_) width = columns.input;
    // Rows that no window starts a group in are not staged.
    staging_.row_step = in_place_ ? 1
                        : rows.size <= interleaved_
                            ? rows.stride
                            : std::gcd(rows.stride, interleaved_ * rows.dilation);
    const double pitch = 1.0 * width * pixel_bytes(), halo = staged_rows(1) - 1;
    const double advance = rows.stride / staging_.row_step;
    const double fitting = (kBandBytes - halo * pitch) /
                           (advance * pitch + 1.0 * columns.output * g_.output_channels * size_);
    // The rows that two bands share are staged twice.
    const double least =
        std::max(2 * halo / advance, depthwise_ ? 1.0 : divide_up(kDenseBandPixels, row_pixels()));
    band_ = std::min<double>(std::max(fitting, least), rows.output);
    band_ = round_up(divide_up(rows.output, divide_up(rows.output, band_)), row_unit());
    band_ = std::min(band_, rows.output);

    const double staged = pitch * staged_rows(band_);
    const double image_pitch = 1.0 * columns.input * depth_ * size_;
    const double repeated = depth_ == g_.input_channels
                                ? 0
                                : image_pitch * std::min<int64_t>(rows_under(band_), rows.input);
    if (std::max(staged + repeated, image_pitch * rows.input) >
        std::min<double>(kMaxTensorBytes, (16 << 20) + 16.0 * g_.multiplier() * input.bytes() +
                                              16.0 * input.bytes())) {
      return false;
    }
    pitch_ = pitch;
    staging_.image_pitch = image_pitch;
    staging_.dilation = rows.dilation;
    staging_.before = columns.padding * depth_;
    staging_.count = std::min(columns.input, width - columns.padding) * depth_;
    staging_.after = width * depth_ - staging_.before - staging_.count;
    staging_.flip = filter_.input_shift();
    blank_.assign(staging_.image_pitch, std::byte(input.quantization.zero_point));
    staging_.blank = blank_.data();

    const auto with_slack = [](double bytes) {
      return round_up<size_t>(bytes + kStagingSlack, kAlignment);
    };
    repeated_at_ = with_slack(in_place_ ? 0 : staged);
    excess_at_ = repeated_at_ + with_slack(repeated);
    scratch_bytes_ = excess_at_ + with_slack(1.0 * band_ * row_pixels() * sizeof(uint32_t));
    return true;
  }

  void tabulate_offsets() {
    const auto offset = [&](int row, int column) {
      return row / staging_.row_step * pitch_ + column * pixel_bytes();
    };
    pixel_offsets_.resize(band_ * row_pixels());
    for (int y = 0, i = 0; y < band_; ++y) {
      for (int x = 0; x < g_.columns.output; x += fold_) {
        pixel_offsets_[i++] = offset(y * g_.rows.stride, x * g_.columns.stride);
      }
    }
    step_offsets_.reserve(filter_.steps().size());
    for (const auto [row, column, skip] : filter_.steps()) {
      step_offsets_.push_back(offset(row * g_.rows.dilation, column * g_.columns.dilation) +
                              skip * loops_.staged_size);
    }
  }

  /// The rows count through the whole batch.
  void run(int row, int end_row, int first_channel, int end_channel, std::byte* scratch) const {
    Product p = filter_.product();
    p.pixel_offsets = pixel_offsets_.data();
    p.step_offsets = step_offsets_.data();
    p.first_channel = first_channel;
    p.end_channel = end_channel;
    p.output_pitch = filter_.channels() * size_;
    p.encoder = encoder_;
    for (int rows; row < end_row; row += rows) {
      const int image = row / g_.rows.output, y = row % g_.rows.output;
      rows = std::min({band_, end_row - row, g_.rows.output - y});
      p.input = stage(image, y, rows, scratch);
      p.pixels = rows * row_pixels();
      p.output = output_ + row * row_pixels() * p.output_pitch;
      if (filter_.excess_weights()) {
        Product sums = p;
        sums.weights = filter_.excess_weights();
        uint32_t* excess = reinterpret_cast<uint32_t*>(scratch + excess_at_);
        machine_.loops.sum_pixels(sums, excess);
        p.excess = excess;
      }
      (depthwise_ ? loops_.depthwise : loops_.dense)(p);
      const int row_values = row_pixels() * filter_.channels();
      followers_.run(row * row_values, rows * row_values);
    }
  }

  /// Returns where the products find the input of `rows` output rows from `y` on.
  const std::byte* stage(int image, int y, int rows, std::byte* scratch) const {
    const int top = g_.rows.source(y, 0), first = std::max(top, 0);
    const int row_values = g_.columns.input * g_.input_channels;
    Staging s = staging_;
    s.image = input_ + (image * g_.rows.input + first) * row_values * size_;
    if (in_place_) return s.image;
    s.image_rows = std::min<int64_t>(top + rows_under(rows), g_.rows.input) - first;
    s.first_row = top - first;
    s.rows = staged_rows(rows);
    s.staged = scratch;
    if (is_pointwise(g_)) s.count *= std::exchange(s.rows, 1);
    if (depth_ != g_.input_channels) {
      const auto repeat = size_ == 1 ? repeat_values<uint8_t> : repeat_values<uint32_t>;
      repeat(s.image, s.image_rows * row_values, g_.multiplier(), scratch + repeated_at_);
      s.image = scratch + repeated_at_;
    }
    (depthwise_ ? loops_.stage_interleaved : loops_.stage)(s);
    return scratch;
  }

  Machine machine_;
  const TypedLoops& loops_;
  Geometry g_;
  bool depthwise_;
  int fold_;
  Filter filter_;
  const std::byte* input_;
  std::byte* output_;
  int size_;         ///< Of a stored value.
  int depth_;        ///< Values in a staged pixel: a depthwise one has each output channel's own.
  int interleaved_;  ///< Input rows in a staged row.
  Encoder encoder_;

  bool in_place_ = false;  ///< The input needs no staging.
  int band_ = 0;           ///< Output rows.
  int pitch_ = 0;          ///< Of a staged row.
  Staging staging_{};
  std::vector<std::byte> blank_;
  std::vector<int32_t> pixel_offsets_, step_offsets_;
  Followers followers_;
  size_t repeated_at_ = 0, excess_at_ = 0, scratch_bytes_ = 0;
};

}  // namespace

Plan plan_convolution(const Operation& op, const Machine& machine) {
  if (op.parameters.layout != Layout::NHWC) return std::nullopt;
  const auto convolution = std::make_shared<Convolution>(op, machine);
  if (!convolution->prepare(op)) return std::nullopt;
  Workload workload = Convolution::workload(convolution);
  workload.packs_weights = true;
  if (!is_quantized(op.input().type))
    workload.repack = [convolution, op] { convolution->pack(op); };
  return workload;
}

}  // namespace nncore
