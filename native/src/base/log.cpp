#include "base/log.h"

#include <cctype>
#include <iostream>
#include <string_view>
#include <vector>

namespace nncore {
namespace {

/// Splits at the commas that are outside brackets and literals.
std::vector<std::string> split(std::string_view text, std::string_view opening,
                               std::string_view closing) {
  std::vector<std::string> names(1);
  int depth = 0;
  char quote = 0;
  bool escaped = false, in_number = false;
  char previous = ' ';
  for (const char c : text) {
    if (quote) {
      if (c == quote && !escaped) quote = 0;
      escaped = c == '\\' && !escaped;
    } else if (c == '"' || (c == '\'' && !in_number)) {
      quote = c;
    } else if (opening.find(c) != opening.npos) {
      ++depth;
    } else if (closing.find(c) != closing.npos && !(c == '>' && previous == '-')) {
      --depth;
    }
    in_number =
        in_number ? std::isalnum(c) || c == '\'' : std::isdigit(c) && !std::isalnum(previous);
    previous = c;
    if (c == ',' && depth == 0 && !quote) {
      names.emplace_back();
    } else if (c != ' ' || !names.back().empty()) {
      names.back() += c;
    }
  }
  return names;
}

}  // namespace

void log_parameters(const char* function, const char* names, std::initializer_list<Text> values) {
  std::vector<std::string> parts = split(names, "([{", ")]}");
  // Only the count tells template brackets from comparisons.
  if (parts.size() != values.size()) parts = split(names, "([{<", ")]}>");
  parts.resize(values.size());
  std::string text = join({function, "\n"});
  auto name = parts.begin();
  for (const Text& value : values) text += join({"  ", *name++, ": ", value, "\n"});
  std::clog << text;
}

}  // namespace nncore
