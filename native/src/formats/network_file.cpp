#include "formats/network_file.h"

#include "formats/flatbuffer.h"
#include "network_generated.h"

namespace nncore {
namespace {

constexpr uint32_t kFormatVersion = 1;

DataType type_named(const std::string& name) {
  for (const DataType type :
       {DataType::Float32, DataType::UInt8, DataType::Int8, DataType::Int32, DataType::Int64}) {
    if (name == name_of(type)) return type;
  }
  fail({"input type '", name, "' is not supported"});
}

Tensor parse_weight(const saved::Weight& weight) {
  const TensorInfo info{DataType::Float32, to_vector(weight.shape(), kMaxRank, "axes")};
  NNCORE_REQUIRE(count_of(weight.values()) == info.elements(), "a weight is ", info, " but has ",
                 count_of(weight.values()), " values");
  return Tensor(info, const_cast<float*>(weight.values()->data()));
}

}  // namespace

bool is_network_file(std::string_view bytes) {
  return has_identifier(bytes, saved::NetworkIdentifier());
}

NetworkFile parse_network(std::string_view bytes) {
  const auto& root =
      verified_root<saved::Network>(bytes, saved::NetworkIdentifier(), "saved network");
  NNCORE_REQUIRE(root.version() >= 1 && root.version() <= kFormatVersion, "format version ",
                 root.version(), " is not known to this release, which reads up to ",
                 kFormatVersion);
  // Tables can share their strings, so a corrupt file could ask for any number of copies.
  size_t uncopied = bytes.size();
  const auto copy = [&](const auto* stored) {
    NNCORE_REQUIRE(count_of(stored) <= uncopied, "the saved network is corrupt");
    uncopied -= count_of(stored);
    return std::string(view_of(stored));
  };
  NetworkFile file;
  file.sample = {type_named(copy(root.input_type())),
                 to_vector(root.input_shape(), kMaxRank, "axes")};
  for (size_t i = 0; i < count_of(root.layers()); ++i) {
    const saved::Layer& layer = *root.layers()->Get(i);
    LayerSpec spec{copy(layer.type()), {}, copy(layer.model())};
    for (size_t p = 0; p < count_of(layer.properties()); ++p) {
      const saved::Property& property = *layer.properties()->Get(p);
      spec.properties[copy(property.key())] = copy(property.value());
    }
    file.layers.push_back(std::move(spec));
    std::vector<Tensor>& weights = file.weights.emplace_back();
    for (size_t w = 0; w < count_of(layer.weights()); ++w) {
      weights.push_back(parse_weight(*layer.weights()->Get(w)));
    }
  }
  return file;
}

std::string format_network(const NetworkFile& network) {
  flatbuffers::FlatBufferBuilder builder;
  std::vector<flatbuffers::Offset<saved::Layer>> layers;
  uint64_t bytes = 0;
  for (size_t i = 0; i < network.layers.size(); ++i) {
    const LayerSpec& spec = network.layers[i];
    bytes += spec.model.size();
    for (const Tensor& weight : network.weights[i]) bytes += weight.bytes();
    NNCORE_REQUIRE(bytes < FLATBUFFERS_MAX_BUFFER_SIZE - (1 << 24),
                   "over the limit of 2 GiB for a file");
    std::vector<flatbuffers::Offset<saved::Property>> properties;
    for (const auto& [key, value] : spec.properties) {
      properties.push_back(saved::CreatePropertyDirect(builder, key.c_str(), value.c_str()));
    }
    std::vector<flatbuffers::Offset<saved::Weight>> weights;
    for (const Tensor& weight : network.weights[i]) {
      const auto shape = builder.CreateVector(weight.shape);
      weights.push_back(saved::CreateWeight(
          builder, shape, builder.CreateVector(weight.data<float>(), weight.elements())));
    }
    const std::vector<uint8_t> model(spec.model.begin(), spec.model.end());
    layers.push_back(
        saved::CreateLayerDirect(builder, spec.type.c_str(), &properties, &weights, &model));
  }
  saved::FinishNetworkBuffer(
      builder, saved::CreateNetworkDirect(builder, kFormatVersion, name_of(network.sample.type),
                                          &network.sample.shape, &layers));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

}  // namespace nncore
