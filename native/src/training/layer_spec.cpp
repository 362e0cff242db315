#include <algorithm>
#include <cmath>
#include <sstream>

#include "base/file.h"
#include "base/text.h"
#include "nncore/layer.h"

namespace nncore {

LayerSpec LayerSpec::parse(const std::string& text) {
  std::istringstream stream(text);
  LayerSpec spec;
  std::getline(stream, spec.type, ':');
  for (std::string setting; std::getline(stream, setting, ',');) {
    const size_t equals = setting.find('=');
    NNCORE_REQUIRE(equals != setting.npos, "layer '", text, "' should read TYPE:KEY=VALUE,...");
    const std::string key = setting.substr(0, equals);
    NNCORE_REQUIRE(spec.properties.emplace(key, setting.substr(equals + 1)).second, "layer '", text,
                   "' sets ", key, " twice");
  }
  return spec;
}

LayerSpec LayerSpec::backbone(const std::string& path, const std::string& cut) {
  LayerSpec spec{"backbone", {}, std::string(map_file(path).bytes)};
  if (!cut.empty()) spec.properties["cut"] = cut;
  return spec;
}

Properties::Properties(std::map<std::string, std::string> values)
    : values_(std::move(values)), unread_(values_) {}

std::string Properties::text(const std::string& key, std::optional<std::string> fallback) {
  unread_.erase(key);
  const auto found = values_.find(key);
  NNCORE_REQUIRE(found != values_.end() || fallback, "property '", key, "' is missing");
  return found != values_.end() ? found->second : *fallback;
}

int Properties::choice(const std::string& key, const std::vector<std::string>& choices) {
  const std::string value = text(key, choices.at(0));
  const auto found = std::find(choices.begin(), choices.end(), value);
  NNCORE_REQUIRE(found != choices.end(), key, " is '", value,
                 "' but should be one of: ", list_of(choices));
  return found - choices.begin();
}

double Properties::real(const std::string& key, std::optional<double> fallback) {
  if (fallback && !values_.count(key)) return *fallback;
  std::istringstream stream(text(key));
  stream.imbue(std::locale::classic());  // A saved network reads the same in every locale.
  double value;
  NNCORE_REQUIRE(stream >> value && stream.eof(), key, " is '", text(key),
                 "' but should be a number");
  return value;
}

int Properties::count(const std::string& key, std::optional<int> fallback) {
  const double value = real(key, fallback);
  NNCORE_REQUIRE(value >= 1 && value <= INT32_MAX && value == std::floor(value), key, " is ", value,
                 " but should be a positive integer");
  return static_cast<int>(value);
}

}  // namespace nncore
