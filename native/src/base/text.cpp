#include "base/text.h"

#include <cstdio>

namespace nncore {
namespace {

template <typename List>
std::string with_commas(const List& list) {
  std::string text;
  for (const auto& item : list) text += (text.empty() ? "" : ", ") + Text(item).str();
  return text;
}

}  // namespace

Text::Text(const char* text) : text_(text) {}
Text::Text(const std::string& text) : text_(text) {}
Text::Text(bool value) : text_(value ? "true" : "false") {}
Text::Text(DataType type) : text_(name_of(type)) {}
Text::Text(const Shape& shape) : text_('[' + with_commas(shape) + ']') {}
Text::Text(const TensorInfo& tensor) : text_(tensor.describe()) {}
Text::Text(std::initializer_list<Text> list) : text_('{' + with_commas(list) + '}') {}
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

std::string list_of(const std::vector<std::string>& items) { return with_commas(items); }

void fail(std::initializer_list<Text> message) {
  std::string text = join(message);
  for (char& c : text) {
    if (static_cast<unsigned char>(c) < ' ') c = '?';
  }
  throw Error(text);
}

}  // namespace nncore
