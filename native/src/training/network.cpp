#include "nncore/network.h"

#include <strings.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/buffer.h"
#include "base/file.h"
#include "base/text.h"
#include "formats/network_file.h"
#include "nncore/files.h"
#include "training/trainer.h"

namespace nncore {
namespace {

void restore_weights(const LayerStack::Entry& entry, const std::vector<Tensor>& saved) {
  const std::vector<Tensor>& weights = entry.context.weights;
  NNCORE_REQUIRE(saved.size() == weights.size(), entry.name, " has ", weights.size(),
                 " weights but the file has ", saved.size());
  for (size_t i = 0; i < saved.size(); ++i) {
    NNCORE_REQUIRE(saved[i].shape == weights[i].shape, entry.name, " has ", weights[i],
                   " where the file has ", saved[i]);
    std::memcpy(weights[i].data(), saved[i].data(), saved[i].bytes());
  }
}

void check_name(const std::string& path) {
  const size_t dot = path.rfind('.');
  NNCORE_REQUIRE(dot == path.npos || strcasecmp(&path[dot], ".tflite") != 0, path,
                 ": a trained network is not a .tflite model; name it ", path.substr(0, dot),
                 ".nncore");
}

}  // namespace

Network::Network(const TensorInfo& sample, std::vector<LayerSpec> layers, const Options& options,
                 uint32_t seed)
    : layers_(std::make_unique<LayerStack>(sample, std::move(layers), options)) {
  layers_->draw_weights(seed);
}

Network::Network(Network&&) noexcept = default;
Network& Network::operator=(Network&&) noexcept = default;
Network::~Network() = default;

Network Network::load(const std::string& path, const Options& options) {
  const MappedFile mapped = map_file(path);
  return in_context(path, [&] { return parse(mapped.bytes, options); });
}

Network Network::parse(std::string_view bytes, const Options& options) {
  const AlignedBytes aligned(bytes);
  NetworkFile file = parse_network(aligned.bytes);
  Network network(file.sample, std::move(file.layers), options);
  for (size_t i = 0; i < file.weights.size(); ++i) {
    restore_weights(network.layers_->entries()[i], file.weights[i]);
  }
  return network;
}

bool Network::is_saved_at(const std::string& path) { return is_network_file(map_file(path).bytes); }

void Network::check_can_save(const std::string& path) {
  check_name(path);
  const std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
  NNCORE_REQUIRE(access((path + "/.").c_str(), F_OK) != 0, path, ": is a folder");
  NNCORE_REQUIRE(access(folder.c_str(), W_OK) == 0, path, ": ", std::strerror(errno));
}

void Network::save(const std::string& path) const {
  check_name(path);
  NetworkFile file{layers_->sample(0), {}, {}};
  for (const LayerStack::Entry& entry : layers_->entries()) {
    file.layers.push_back(entry.spec);
    file.weights.push_back(entry.context.weights);
  }
  write_file(path, format_network(file));
}

Metrics Network::train(const Dataset& data, const Training& training) {
  return nncore::train(*layers_, data, training);
}

Metrics Network::evaluate(const Dataset& data, Loss loss) {
  return nncore::evaluate(*layers_, data, loss);
}

TensorInfo Network::input() const { return batch_of(1, layers_->sample(0)); }
TensorInfo Network::output() const {
  return batch_of(1, layers_->sample(layers_->entries().size()));
}
Summary Network::summary() { return layers_->summary(); }
const Tensor& Network::run(const Tensor& batch) {
  return layers_->forward(batch, layers_->inference());
}
std::string Network::profile(const Tensor& batch) { return layers_->profile(batch); }

}  // namespace nncore
