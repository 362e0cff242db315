// Messages put together from values, without a stream or a template at each place of use.
#pragma once

#include <initializer_list>
#include <string>
#include <type_traits>

#include "nncore/tensor.h"

namespace nncore {

/// Any value that can appear in a message.
class Text {
 public:
  Text(const char* text);
  Text(const std::string& text);
  Text(bool value);
  Text(double value);
  Text(DataType type);
  Text(const Shape& shape);
  Text(const TensorInfo& tensor);
  Text(std::initializer_list<Text> list);
  template <typename Integer, typename = std::enable_if_t<std::is_integral_v<Integer>>>
  Text(Integer value) : Text(from_integer(static_cast<long long>(value))) {}
  ~Text();

  const std::string& str() const { return text_; }

 private:
  static std::string from_integer(long long value);
  std::string text_;
};

std::string join(std::initializer_list<Text> parts);
/// Separated by commas.
std::string list_of(const std::vector<std::string>& items);

/// Throws an Error. Control characters, which a hostile file could supply, are masked.
[[noreturn]] __attribute__((cold)) void fail(std::initializer_list<Text> message);

/// Runs `body`, and puts `context` before the message of any Error.
template <typename Body>
auto in_context(const std::string& context, Body body) {
  try {
    return body();
  } catch (const Error& error) {
    fail({context, ": ", error.what()});
  }
}

}  // namespace nncore

/// The message is evaluated only on failure.
#define NNCORE_REQUIRE(condition, ...) ((condition) ? void() : ::nncore::fail({__VA_ARGS__}))
