#include "base/text.h"

#include <cstdio>

namespace nncore {
namespace {

template <typename List>
std::string enclose(char open, const List& list, char close) {
  std::string text;
  for (const auto& item : list) text += (text.empty() ? "" : ", ") + Text(item).str();
  return open + text + close;
}

}  // namespace

Text::Text(const char* text) : text_(text) {}
Text::Text(const std::string& text) : text_(text) {}
Text::Text(bool value) : text_(value ? "true" : "false") {}
Text::Text(DataType type) : text_(name_of(type)) {}
Text::Text(const Shape& shape) : text_(enclose('[', shape, ']')) {}
Text::Text(const TensorInfo& tensor) : text_(tensor.describe()) {}
Text::Text(std::initializer_list<Text> list) : text_(enclose('{', list, '}')) {}
Text::~Text() = default;

Text::Text(double value) {
  char digits[32];
  std::snprintf(digits, sizeof digits, "%g", value);
  text_ = digits;
}

std::string Text::from_integer(long long value) { return std::to_string(value); }

std::string join(std::initializer_list<Text> parts) {
  std::string text;
  for (const Text& part : parts) text += part.str();
  return text;
}

void fail(std::initializer_list<Text> message) {
  std::string text = join(message);
  for (char& c : text) {
    if (static_cast<unsigned char>(c) < ' ') c = '?';
  }
  throw Error(text);
}

}  // namespace nncore
