#include "arguments.h"

#include <getopt.h>

#include <cmath>
#include <cstdlib>

namespace cli {
namespace {

/// NaN unless all of the text is a number.
double number(const std::string& text) {
  char* end;
  const double value = std::strtod(text.c_str(), &end);
  return text.empty() || *end ? NAN : value;
}

[[noreturn]] void refuse(const std::string& name, const std::string& value,
                         const std::string& wanted) {
  throw UsageError("--" + name + " is '" + value + "' but should be " + wanted);
}

}  // namespace

Arguments::Arguments(int argc, char** argv, std::vector<std::string> names, size_t max_operands) {
  names.insert(names.end(), {"threads=", "kernels=", "planner=", "plugin=", "cut=", "help"});
  constexpr int kFirstCode = 256;
  std::vector<option> table;
  for (std::string& name : names) {
    const bool takes_value = name.back() == '=';
    if (takes_value) name.pop_back();
    table.push_back(
        {name.c_str(), takes_value, nullptr, kFirstCode + static_cast<int>(table.size())});
  }
  table.push_back({});
  for (int code; (code = getopt_long(argc, argv, ":", table.data(), nullptr)) != -1;) {
    const bool is_short = optopt > 0 && optopt < kFirstCode;
    const std::string word = is_short ? std::string{'-', char(optopt)} : argv[optind - 1];
    if (code == ':') throw UsageError(word + " needs a value");
    if (code == '?') throw UsageError("unknown option " + word);
    values_.emplace(names[code - kFirstCode], optarg ? optarg : "");
  }
  operands_.assign(argv + optind, argv + argc);
  if (operands_.size() > max_operands)
    throw UsageError("unexpected argument '" + operands_.back() + "'");
}

const std::string& Arguments::model() const {
  if (operands_.empty()) throw UsageError("MODEL is missing");
  return operands_[0];
}

std::vector<std::string> Arguments::all(const std::string& name) const {
  std::vector<std::string> values;
  for (auto [at, end] = values_.equal_range(name); at != end; ++at) values.push_back(at->second);
  return values;
}

std::string Arguments::text(const std::string& name) const {
  if (!has(name)) throw UsageError("--" + name + " is missing");
  if (values_.count(name) > 1) throw UsageError("--" + name + " is given twice");
  return values_.find(name)->second;
}

std::string Arguments::text(const std::string& name, const std::string& fallback) const {
  return has(name) ? text(name) : fallback;
}

int Arguments::choice(const std::string& name, const std::vector<std::string>& choices,
                      int fallback) const {
  if (!has(name)) return fallback;
  std::string wanted = "one of:";
  for (size_t i = 0; i < choices.size(); ++i) {
    if (choices[i] == text(name)) return i;
    wanted += " " + choices[i];
  }
  refuse(name, text(name), wanted);
}

int Arguments::integer(const std::string& name, int fallback, int low, int high) const {
  const double value = has(name) ? number(text(name)) : fallback;
  if (value >= low && value <= high && value == std::floor(value)) return value;
  refuse(name, text(name),
         "an integer from " + std::to_string(low) + " to " + std::to_string(high));
}

double Arguments::positive(const std::string& name, double fallback) const {
  const double value = has(name) ? number(text(name)) : fallback;
  if (value > 0 && std::isfinite(value)) return value;
  refuse(name, text(name), "a positive number");
}

nncore::Options Arguments::options() const {
  const std::vector<std::string> kernels = nncore::available_kernels();
  return {integer("threads", 1, 1, nncore::kMaxThreads),
          nncore::Planner(choice("planner", {"shared", "basic"}, 0)),
          kernels[choice("kernels", kernels, 0)]};
}

}  // namespace cli
