#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "nncore/model.h"

namespace cli {

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The command line of one verb.
class Arguments {
 public:
  /// `names` are the verb's own options. One that takes a value ends in '='.
  Arguments(int argc, char** argv, std::vector<std::string> names, size_t max_operands);

  const std::vector<std::string>& operands() const { return operands_; }
  const std::string& model() const;

  bool has(const std::string& name) const { return values_.count(name); }
  std::vector<std::string> all(const std::string& name) const;
  /// The option is required.
  std::string text(const std::string& name) const;
  std::string text(const std::string& name, const std::string& fallback) const;
  /// The position of the value among `choices`.
  int choice(const std::string& name, const std::vector<std::string>& choices, int fallback) const;
  int integer(const std::string& name, int fallback, int low = 1, int high = INT32_MAX) const;
  double positive(const std::string& name, double fallback) const;

  /// From the options that every verb has.
  nncore::Options options() const;

 private:
  std::multimap<std::string, std::string> values_;
  std::vector<std::string> operands_;
};

}  // namespace cli
