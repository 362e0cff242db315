// The inner loops of the vector kernels, as a table with one instance per instruction set.
//
// A file that is compiled for an instruction set includes only this header of the library, which
// holds plain data alone: the linker could give that file's copy of an inline function to everyone.
#pragma once

#include <cstddef>
#include <cstdint>

namespace nncore {

/// Adding this rounds a float to an integer, and leaves that integer in its low bits.
constexpr float kRounder = 0x1.8p23f;

/// real = ((stored ^ flip) - zero) * scale, with bytes read as unsigned. Floats are taken as is.
struct Decoder {
  float scale;
  int zero;
  uint8_t flip;
};

/// Bytes are the low bits of clamp(real * scale + zero), so `zero` and the bounds include kRounder.
/// Floats are only clamped.
struct Encoder {
  float scale, zero, low, high;
};

/// Rows of an image, to be laid out with their padding in the form that products read. Loops may
/// write and read up to kStagingSlack bytes past the end.
struct Staging {
  const std::byte* image;
  const std::byte* blank;  ///< A row of zero points, for those outside the image.
  int image_rows, image_pitch;
  int first_row, row_step, rows;
  int dilation;              ///< Between rows that are interleaved.
  int before, count, after;  ///< Values of padding, of the image and of padding in each row.
  uint8_t flip;              ///< Gives a byte the signedness that the products take.
  std::byte* staged;
};
constexpr int kStagingSlack = 512;

/// For each pixel and channel, a sum over steps. A step multiplies one group of input values, at
/// input + pixel offset + step offset, with a group of weights.
struct Product {
  const std::byte* input;
  const int32_t* pixel_offsets;
  int pixels;
  const int32_t* step_offsets;
  int steps;
  const std::byte* weights;  ///< [vector of channels][step][lane][group]
  const uint32_t* bias;      ///< Floats or integers.
  const float* scales;       ///< Take the place of the encoder's.
  const uint32_t* excess;    ///< To take from each pixel's sums, unless null.
  int first_channel, end_channel;
  std::byte* output;
  int output_pitch;
  Encoder encoder;
};

/// Rows of a 3x3 depthwise convolution of bytes, cut into strips of kWidth output bytes.
struct Strips {
  static constexpr int kWidth = 64;
  /// Byte 16a + 4b + c of a strip has lane 4a + c of vector b.
  struct alignas(kWidth) Filter {
    int8_t weights[3][4][16][4];  ///< [row][vector][lane][column]
    uint32_t bias[4][16];
    float scales[4][16];
  };
  struct Strip {
    int input, output;   ///< Offsets in a row. The input's may be negative.
    uint64_t inside[3];  ///< For each column of the window, the bytes that are not padding.
    uint64_t written;
    const Filter* filter;
  };
  const Strip* strips;
  int count;
  const std::byte* image;
  int image_rows, image_pitch, tap_pitch;
  int first_row, stride;  ///< The stride is 1 or 2.
  uint8_t zero, flip;     ///< The stored zero point, and what makes a stored byte unsigned.
  uint8_t weight_offset;  ///< A signed byte that every weight lacks, for want of room.
  std::byte* output;
  int rows, output_pitch;
  Encoder encoder;
};

/// A few rows of a 3x3 or 5x5 depthwise convolution of floats, cut into strips of one vector.
struct FloatStrips {
  static constexpr int kLanes = 16, kRows = 4, kMaxSize = 5;
  struct Strip {
    int input, output;          ///< Byte offsets in a row. The input's may be negative.
    uint16_t inside[kMaxSize];  ///< For each column of the window, the lanes that are not padding.
    uint16_t written;
    const float* filter;  ///< [column][row][lane], and then the bias.
  };
  const Strip* strips;
  int count;
  int size, stride;                              ///< The stride is 1 or 2.
  const std::byte* image[kMaxSize + 2 * kRows];  ///< The input rows. Padding is a row of zeros.
  int tap_pitch;
  std::byte* output;
  int rows, output_pitch;
  Encoder encoder;
};

/// A function of one or two inputs on rows of values. Pitches are in bytes.
struct Mapping {
  struct Input {
    const std::byte* data;
    int pitch;
    bool repeats;  ///< A row holds one value, which stands for all.
    Decoder decoder;
  } a, b;
  std::byte* output;
  int output_pitch;
  int rows, count;
  Encoder encoder;
};

/// Windows of the same rows and `channels` values a pixel, each reduced to one output pixel.
struct Reduction {
  struct Columns {
    int offset, count;
  };
  const std::byte* input;
  int rows, row_pitch, column_pitch, channels;
  const Columns* windows;
  int outputs;
  std::byte* output;
  Decoder decoder;
  Encoder encoder;
};

/// One output row of a bilinear resize.
struct Interpolation {
  struct Column {
    int left, right;  ///< Byte offsets.
    float fraction;
  };
  const std::byte *top, *bottom;
  float fraction;
  const Column* columns;
  int outputs, channels;
  std::byte* output;
  Decoder decoder;
  Encoder encoder;
};

/// A row of floats times a filter of bytes. The row is written with three digits of 8 bits, which
/// keeps a float's precision, and those are the pixels of a product of bytes.
struct HybridProduct {
  static constexpr int kDigits = 3;
  const std::byte* row;
  int depth;
  int pitch;  ///< Between the rows of digits: `depth`, rounded up to a multiple of 64.
  const float* bias;
  std::byte *digits, *staged;  ///< Scratch memory.
};

/// What an LSTM does to its values.
struct Recurrence {
  /// Values are clamped, and rounded to multiples of a step that is not zero.
  struct Grid {
    float step, low, high;
  };
  bool time_major;
  Grid gate, cell, hidden;
};

/// One sample at one time. Each of the four gates is the sum of what is given and fed back.
struct LstmStep {
  const std::byte *given, *fed_back;
  std::byte *cell, *hidden, *output;
  int units;
};

/// The loops for float32, or for bytes of either sign.
struct TypedLoops {
  int group;        ///< How many products a lane sums in one step.
  int staged_size;  ///< Of a staged value, and of a depthwise weight.

  void (*stage)(const Staging&);
  /// Each lane gets a group of values from successive rows.
  void (*stage_interleaved)(const Staging&);
  /// All channels of a pixel multiply the same input values.
  void (*dense)(const Product&);
  /// Each channel multiplies the input values in its own lane.
  void (*depthwise)(const Product&);

  /// Moves bits, so the one for floats serves any type of their size.
  void (*copy)(const Mapping&);
  /// An output may be where an input is.
  using Map = void (*)(const Mapping&);
  Map to_floats, to_bytes;
  Map add, subtract, multiply, divide, greater, lesser, squared_gap, prelu;
  /// Only floats have these. Bytes are looked up.
  Map logistic, tanh, hard_swish, sqrt, rsqrt;
  /// `scratch` takes a row of floats, rounded up to whole vectors.
  void (*softmax)(const Mapping&, float beta, float* scratch);

  void (*average)(const Reduction&);
  /// Averages over the channels as well.
  void (*average_all)(const Reduction&);
  /// The input and the output must be quantised alike.
  void (*maximum)(const Reduction&);
  void (*interpolate)(const Interpolation&);
};

struct Loops {
  const char* name;
  int lanes;
  int tile_pixels;
  bool unsigned_inputs;  ///< Of the products of bytes. Weights are always signed.
  TypedLoops floats, bytes;

  /// Fills `sums` with the plain sums of each pixel's first channel.
  void (*sum_pixels)(const Product&, uint32_t* sums);
  /// Fills `sums` with the sum of each channel's weights.
  void (*sum_weights)(const Product&, uint32_t* sums);
  /// Replaces each byte with its entry among 256.
  void (*look_up)(const uint8_t* table, const uint8_t* input, uint8_t* output, int count);
  /// For each row of bytes, where its first largest is. A row has fewer than 2^23.
  void (*arg_max)(const Mapping&);
  void (*hybrid)(const HybridProduct&, const Product&);
  void (*lstm_step)(const Recurrence&, const LstmStep&);
  /// Both are null unless the instruction set has masks.
  void (*strips)(const Strips&);
  void (*float_strips)(const FloatStrips&);
};

extern const Loops kAvx512, kAvxVnni, kAvx2, kSse2, kNeonDot, kNeon;

}  // namespace nncore
