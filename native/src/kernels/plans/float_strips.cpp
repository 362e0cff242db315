// The 3x3 and 5x5 depthwise convolutions of floats, read in place.
#include "kernels/plans/plans.h"
#include "kernels/plans/strips.h"

namespace nncore {
namespace {

class FloatStripper {
 public:
  static constexpr int kLanes = FloatStrips::kLanes, kRows = FloatStrips::kRows;

  static bool fits(const Operation& op, const Geometry& g) {
    constexpr int kMaxRowValues = 1 << 18;  // Keeps the tables small.
    return g.is_depthwise && g.multiplier() == 1 && op.input().type == DataType::Float32 &&
           g.layout == Layout::NHWC && g.weight_layout == WeightLayout::HWO &&
           (g.rows.size == 3 || g.rows.size == 5) && g.columns.size == g.rows.size &&
           g.rows.stride <= (g.rows.dilation == 1 ? 2 : 1) && g.rows.dilation <= g.rows.output &&
           (g.columns.input + 2 * g.columns.span()) * g.input_channels <= kMaxRowValues;
  }

  FloatStripper(const Operation& op, const Geometry& g, const Machine& machine)
      : g_(g),
        loop_(machine.loops.float_strips),
        input_(op.input().data<float>()),
        zeros_(g.columns.input * g.input_channels),
        filter_of_(g.input_channels, -1) {
    tabulate(machine.slab);
    pack(op);
    all_.strips = strips_.data();
    all_.count = strips_.size();
    all_.size = g.rows.size;
    all_.stride = g.rows.stride;
    all_.tap_pitch = g.columns.dilation * g.input_channels * sizeof(float);
    all_.output = op.output.data<std::byte>();
    all_.output_pitch = g.rows.dilation * row_values() * sizeof(float);
    all_.encoder = encoder_of(op);
  }

  /// A strip that starts at some channel goes on into the next pixels.
  void pack(const Operation& op) {
    const int channels = g_.input_channels, size = g_.rows.size;
    const float *weights = op.weights().data<float>(),
                *bias = op.bias() ? op.bias()->data<float>() : nullptr;
    for (int first = 0; first < channels; ++first) {
      if (filter_of_[first] < 0) continue;
      float* filter = filter_at(first);
      for (int lane = 0; lane < kLanes; ++lane) {
        const int channel = (first + lane) % channels;
        for (int column = 0; column < size; ++column)
          for (int row = 0; row < size; ++row)
            filter[(column * size + row) * kLanes + lane] =
                weights[(row * size + column) * channels + channel];
        filter[g_.taps() * kLanes + lane] = bias ? bias[channel] : 0;
      }
    }
  }

  /// The rows of a band are as far apart as the taps, so that they share their inputs.
  int bands_per_image() const {
    return divide_up(g_.rows.output, kRows * g_.rows.dilation) * g_.rows.dilation;
  }

  /// The bands count through the whole batch.
  void run(int band) const {
    const int image = band / bands_per_image(), gap = g_.rows.dilation;
    const int y = band % bands_per_image() / gap * gap * kRows + band % gap;
    if (y >= g_.rows.output) return;
    const int row = image * g_.rows.output + y;
    FloatStrips s = all_;
    for (int i = 0; i < (kRows - 1) * s.stride + s.size; ++i) {
      const int source = g_.rows.source(y, i);
      const bool is_inside = source >= 0 && source < g_.rows.input;
      s.image[i] = reinterpret_cast<const std::byte*>(
          is_inside ? input_ + g_.input_offset(image, source, 0, 0) : zeros_.data());
    }
    s.output += sizeof(float) * row * row_values();
    s.rows = std::min(kRows, divide_up(g_.rows.output - y, gap));
    loop_(s);
    for (int i = 0; i < s.rows; ++i) followers.run((row + i * gap) * row_values(), row_values());
  }

  Followers followers;

 private:
  int row_values() const { return g_.columns.output * g_.input_channels; }
  int filter_values() const { return (g_.taps() + 1) * kLanes; }
  float* filter_at(int channel) const {
    return reinterpret_cast<float*>(filters_.get()) + filter_of_[channel] * filter_values();
  }

  void tabulate(Slab& slab) {
    const int channels = g_.input_channels;
    int filters = 0;
    for_each_strip(g_, kLanes, [&](int input, int output, auto inside) {
      FloatStrips::Strip& strip = strips_.emplace_back();
      strip.input = input * int{sizeof(float)};
      strip.output = output * sizeof(float);
      strip.written = inside(std::nullopt);
      for (int tap = 0; tap < g_.columns.size; ++tap) strip.inside[tap] = inside(tap);
      if (filter_of_[output % channels] < 0) filter_of_[output % channels] = filters++;
    });
    const size_t bytes = sizeof(float) * filters * filter_values();
    filters_ = slab.take(bytes);
    for (FloatStrips::Strip& strip : strips_)
      strip.filter = filter_at(strip.output / sizeof(float) % channels);
    // Filters that would not stay in the cache take turns.
    if (bytes > 16 << 10) {
      std::stable_sort(strips_.begin(), strips_.end(),
                       [](auto& a, auto& b) { return a.filter < b.filter; });
    }
  }

  Geometry g_;
  void (*loop_)(const FloatStrips&);
  const float* input_;
  std::vector<float> zeros_;
  std::vector<int> filter_of_;  ///< By the channel that it starts at.
  Buffer filters_;
  std::vector<FloatStrips::Strip> strips_;
  FloatStrips all_{};
};

}  // namespace

Plan plan_float_strips(const Operation& op, const Machine& machine) {
  const Geometry g = geometry_of(op);
  if (!machine.loops.float_strips || !FloatStripper::fits(op, g)) return std::nullopt;
  const auto self = std::make_shared<FloatStripper>(op, g, machine);
  Workload workload = machine.split("depthwise strips", g.batch * self->bands_per_image(),
                                    machine.parts_for(1.0 * g.taps() * op.output.elements()),
                                    [self](int band, int end, std::byte*) {
                                      while (band < end) self->run(band++);
                                    });
  workload.packs_weights = true;
  workload.repack = [self, op] { self->pack(op); };
  workload.followers = &self->followers;
  return workload;
}

}  // namespace nncore
