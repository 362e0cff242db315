#include <mutex>

#include "base/text.h"
#include "training/layers/layers.h"

namespace nncore {
namespace {

using Factory = std::function<std::unique_ptr<Layer>(const LayerParts&)>;

struct Registry {
  std::mutex mutex;
  std::map<std::string, Factory> factories = {{"backbone", make_backbone},
                                              {"depthwise_conv", make_depthwise_conv},
                                              {"fully_connected", make_fully_connected},
                                              {"l2_normalize", make_l2_normalize},
                                              {"relu", make_relu},
                                              {"sigmoid", make_sigmoid},
                                              {"softmax", make_softmax},
                                              {"tanh", make_tanh}};
};

Registry& registry() {
  static Registry instance;
  return instance;
}

Factory find_factory(const std::string& type) {
  const std::lock_guard lock(registry().mutex);
  std::vector<std::string> known;
  for (const auto& [name, factory] : registry().factories) {
    if (name == type) return factory;
    known.push_back(name);
  }
  fail({"this type is not registered; known types: ", list_of(known)});
}

}  // namespace

Layer::~Layer() = default;

void register_layer(const std::string& type, LayerFactory factory) {
  NNCORE_REQUIRE(factory, "layer type '", type, "' needs a factory");
  const std::lock_guard lock(registry().mutex);
  const auto adapter = [factory](const LayerParts& parts) { return factory(parts.properties); };
  NNCORE_REQUIRE(registry().factories.emplace(type, adapter).second, "layer type '", type,
                 "' is already registered");
}

std::unique_ptr<Layer> make_layer(const LayerSpec& spec, Executor& executor) {
  Properties properties(spec.properties);
  std::unique_ptr<Layer> layer = find_factory(spec.type)({spec, properties, executor});
  NNCORE_REQUIRE(layer, "its factory returned nothing");
  NNCORE_REQUIRE(properties.unread().empty(), "unknown property '",
                 properties.unread().begin()->first, "'");
  return layer;
}

}  // namespace nncore
