// The commands that take a model: info, run and bench.
#include <json/value.h>
#include <json/writer.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>

#include "commands.h"
#include "nncore/nncore.h"

namespace cli {
namespace {

using nncore::Tensor;
using nncore::TensorInfo;
using Tensors = std::vector<Tensor>;

/// A .tflite model or a saved network.
class AnyModel {
 public:
  explicit AnyModel(const Arguments& arguments)
      : path_(arguments.model()),
        cut_(arguments.text("cut", "")),
        options_(arguments.options()),
        is_network_(nncore::Network::is_saved_at(path_)) {
    if (is_network_ && !cut_.empty()) throw UsageError("--cut applies only to a .tflite model");
  }

  AnyModel& load() {
    if (is_network_) {
      network_ = nncore::Network::load(path_, options_);
    } else {
      model_ = nncore::Model::load(path_, options_, cut_);
    }
    return *this;
  }

  void unload() {
    model_.reset();
    network_.reset();
  }

  nncore::Summary summary() { return model_ ? model_->summary() : network_->summary(); }

  /// Points to the first output.
  const Tensor* run(const Tensors& inputs) {
    return model_ ? model_->run(inputs).data() : &network_->run(inputs[0]);
  }

  std::string profile(const Tensors& inputs) {
    return model_ ? model_->profile(inputs) : network_->profile(inputs[0]);
  }

 private:
  std::string path_, cut_;
  nncore::Options options_;
  bool is_network_;
  std::optional<nncore::Model> model_;
  std::optional<nncore::Network> network_;
};

void print_json(const Json::Value& value) {
  Json::StreamWriterBuilder style;
  style["commentStyle"] = "None";  // Keeps a shape on one line.
  style["indentation"] = "  ";
  style["enableYAMLCompatibility"] = true;  // No space before a colon.
  style["precision"] = 9;
  std::puts(Json::writeString(style, value).c_str());
}

Json::Value to_json(const TensorInfo& tensor) {
  Json::Value json;
  json["name"] = tensor.name;
  json["type"] = nncore::name_of(tensor.type);
  json["shape"] = Json::arrayValue;
  for (const int extent : tensor.shape) json["shape"].append(extent);
  if (!tensor.quantization.scales.empty()) {
    json["scale"] = tensor.quantization.scale();
    json["zero_point"] = tensor.quantization.zero_point;
  }
  return json;
}

void add_summary(const nncore::Summary& summary, Json::Value& json) {
  json["inputs"] = json["outputs"] = json["steps"] = Json::arrayValue;
  for (const TensorInfo& input : summary.inputs) json["inputs"].append(to_json(input));
  for (const TensorInfo& output : summary.outputs) json["outputs"].append(to_json(output));
  for (const auto& [name, kernel, output] : summary.steps) {
    Json::Value& step = json["steps"].append({});
    step["name"] = name;
    step["kernel"] = kernel;
    step["output"] = to_json(output);
  }
  json["arena_bytes"] = Json::UInt64(summary.arena_bytes);
  json["peak_live_bytes"] = Json::UInt64(summary.peak_live_bytes);
}

/// Names come from the file, so keep its control characters from the terminal.
std::string printable(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return c < ' '; }, '?');
  return name;
}

void print_tensors(const char* role, const std::vector<TensorInfo>& tensors) {
  for (const TensorInfo& tensor : tensors) {
    std::printf("%-7s %s", role, tensor.describe().c_str());
    if (!tensor.quantization.scales.empty()) {
      std::printf(", scale %g, zero point %d", tensor.quantization.scale(),
                  tensor.quantization.zero_point);
    }
    std::printf("  %s\n", printable(tensor.name).c_str());
  }
}

void print_summary(const nncore::Summary& summary) {
  print_tensors("input", summary.inputs);
  print_tensors("output", summary.outputs);
  std::printf("memory  %.1f KiB of tensors, %.1f KiB live at the peak\n\n",
              summary.arena_bytes / 1024.0, summary.peak_live_bytes / 1024.0);
  for (const auto& [name, kernel, output] : summary.steps) {
    std::printf("%-18s %-24s %-26s %s\n", name.c_str(), kernel.c_str(), output.describe().c_str(),
                printable(output.name).c_str());
  }
}

std::vector<std::string> paths_for(const Arguments& arguments, const std::string& role,
                                   size_t count) {
  const std::vector<std::string> paths = arguments.all(role);
  if (paths.size() == count) return paths;
  throw UsageError("the model needs " + std::to_string(count) + " --" + role + ", not " +
                   std::to_string(paths.size()));
}

/// Any spread of values will do; floats stay in [0, 1].
Tensor sample_input(const TensorInfo& info) {
  const Tensor tensor(info);
  const bool is_float = info.type == nncore::DataType::Float32;
  for (size_t i = 0, count = is_float ? info.elements() : info.bytes(); i < count; ++i) {
    const uint8_t value = i * 2654435761u >> 24;
    if (is_float) {
      tensor.data<float>()[i] = value / 255.0f;
    } else {
      tensor.data<uint8_t>()[i] = value;
    }
  }
  return tensor;
}

template <typename Body>
double microseconds_of(Body body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace

void info(const Arguments& arguments) {
  const nncore::BuildInfo build = nncore::build_info();
  std::optional<nncore::Summary> summary;
  if (!arguments.operands().empty()) summary = AnyModel(arguments).load().summary();
  if (arguments.has("json")) {
    Json::Value json;
    json["version"] = build.version;
    json["debug"] = build.debug;
    json["logging"] = build.logging;
    json["tolerance"] = build.tolerance;
    for (const std::string& name : nncore::available_kernels()) json["kernels"].append(name);
    if (summary) add_summary(*summary, json);
    print_json(json);
  } else if (summary) {
    print_summary(*summary);
  } else {
    std::printf("version    %s\ndebug      %s\nlogging    %s\ntolerance  %g\nkernels   ",
                build.version, build.debug ? "on" : "off", build.logging ? "on" : "off",
                build.tolerance);
    for (const std::string& name : nncore::available_kernels()) std::printf(" %s", name.c_str());
    std::puts("");
  }
}

void run(const Arguments& arguments) {
  AnyModel model(arguments);
  const nncore::Summary summary = model.load().summary();
  const std::vector<std::string> output_paths =
      paths_for(arguments, "output", summary.outputs.size());
  Tensors inputs;
  for (const std::string& path : paths_for(arguments, "input", summary.inputs.size())) {
    inputs.push_back(nncore::load_npy(path));
  }
  const Tensor* output = model.run(inputs);
  for (const std::string& path : output_paths) nncore::save_npy(path, *output++);
  // A second run, so that the times are those of warm caches.
  if (arguments.has("profile"))
    nncore::write_file(arguments.text("profile"), model.profile(inputs));
}

void bench(const Arguments& arguments) {
  constexpr size_t kMinRuns = 3, kMaxRuns = 1'000'000;
  const double budget = arguments.positive("seconds", 1) * 1e6;
  AnyModel model(arguments);
  double startup = microseconds_of([&] { model.load(); });
  Tensors inputs;
  for (const TensorInfo& input : model.summary().inputs) inputs.push_back(sample_input(input));
  startup += microseconds_of([&] { model.run(inputs); });
  double restart = HUGE_VAL;
  for (size_t i = 0; i < kMinRuns; ++i) {
    model.unload();
    restart = std::min(restart, microseconds_of([&] { model.load().run(inputs); }));
  }
  std::vector<double> times;
  for (double spent = 0; times.size() < kMinRuns || (spent < budget && times.size() < kMaxRuns);) {
    spent += times.emplace_back(microseconds_of([&] { model.run(inputs); }));
  }
  std::sort(times.begin(), times.end());
  const double median = times[times.size() / 2];
  const nncore::Options options = arguments.options();
  if (!arguments.has("json")) {
    std::printf(
        "min %.1f us, median %.1f us in %zu runs (%s kernels, threads: %d)\n"
        "load and first run %.0f us, %.0f us when repeated\n",
        times[0], median, times.size(), options.kernels.c_str(), options.threads, startup, restart);
    return;
  }
  Json::Value json;
  json["min_us"] = times[0];
  json["median_us"] = median;
  json["startup_us"] = startup;
  json["restart_us"] = restart;
  json["runs"] = Json::UInt64(times.size());
  json["threads"] = options.threads;
  json["kernels"] = options.kernels;
  print_json(json);
}

}  // namespace cli
