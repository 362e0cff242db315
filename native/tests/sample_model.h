#pragma once

#include <string>

namespace nncore {

/// What a test can change in the sample model, mostly to break it.
struct SampleModel {
  std::string first_operator = "QUANTIZE", last_operator = "SOFTMAX";
  int width = 6;  ///< Of the input.
  int conv_input = 1;
  int inputs = 1, outputs = 1;

  /// A .tflite file that takes float32[1, 6, 6, 2]. The int8 tensor "features" is [1, 3, 3, 2], and
  /// the output is [1, 18].
  std::string build() const;
};

}  // namespace nncore
