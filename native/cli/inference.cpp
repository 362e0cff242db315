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

nncore::Runner load(const Arguments& arguments) {
  return nncore::Runner::load(arguments.model(), arguments.options(), arguments.text("cut", ""));
}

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

Json::Value to_json(const nncore::Port& port) {
  Json::Value json = to_json(static_cast<const TensorInfo&>(port));
  if (!port.signature_name.empty()) json["signature_name"] = port.signature_name;
  return json;
}

Json::Value to_json(const nncore::Outline::Entry& tensor) {
  Json::Value json = to_json(TensorInfo{{}, tensor.shape, {}, tensor.name});
  json["index"] = tensor.index;
  json["type"] = tensor.type;
  return json;
}

template <typename Item>
Json::Value to_json(const std::vector<Item>& items) {
  Json::Value json = Json::arrayValue;
  for (const Item& item : items) json.append(to_json(item));
  return json;
}

void add_outline(const nncore::Outline& outline, Json::Value& json) {
  json["inputs"] = to_json(outline.inputs);
  json["outputs"] = to_json(outline.outputs);
  for (const auto& [name, is_supported, outputs] : outline.operators) {
    Json::Value& entry = json["operators"].append({});
    entry["name"] = name;
    entry["supported"] = is_supported;
    entry["outputs"] = to_json(outputs);
  }
}

void add_summary(nncore::Runner& model, Json::Value& json) {
  const nncore::Summary summary = model.summary();
  json["inputs"] = to_json(model.inputs());
  json["outputs"] = to_json(model.outputs());
  json["has_state"] = model.has_state();
  json["steps"] = Json::arrayValue;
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

void print_ports(const char* role, const std::vector<nncore::Port>& ports) {
  for (const nncore::Port& port : ports) {
    std::printf("%-7s %s", role, port.describe().c_str());
    if (!port.quantization.scales.empty()) {
      std::printf(", scale %g, zero point %d", port.quantization.scale(),
                  port.quantization.zero_point);
    }
    const std::string alias = port.signature_name.empty() ? "" : " (" + port.signature_name + ")";
    std::printf("  %s\n", printable(port.name + alias).c_str());
  }
}

void print_summary(nncore::Runner& model) {
  const nncore::Summary summary = model.summary();
  print_ports("input", model.inputs());
  print_ports("output", model.outputs());
  if (model.has_state()) std::puts("state   lasts from run to run");
  std::printf("memory  %.1f KiB of tensors, %.1f KiB live at the peak\n\n",
              summary.arena_bytes / 1024.0, summary.peak_live_bytes / 1024.0);
  for (const auto& [name, kernel, output] : summary.steps) {
    std::printf("%-18s %-24s %-26s %s\n", name.c_str(), kernel.c_str(), output.describe().c_str(),
                printable(output.name).c_str());
  }
}

void print_entries(const std::string& role, const std::vector<nncore::Outline::Entry>& tensors) {
  for (const auto& [index, name, type, shape] : tensors) {
    std::string extents;
    for (const int extent : shape)
      extents += (extents.empty() ? "" : ", ") + std::to_string(extent);
    std::printf("%-32s %5d  %-26s %s\n", printable(role).c_str(), index,
                (type + "[" + extents + "]").c_str(), printable(name).c_str());
  }
}

void print_outline(const nncore::Outline& outline) {
  print_entries("input", outline.inputs);
  print_entries("output", outline.outputs);
  std::puts("");
  for (const auto& [name, is_supported, outputs] : outline.operators) {
    print_entries(is_supported ? name : name + " (unsupported)", outputs);
  }
}

/// The tensors of a refused model show where to cut it. A file that is no model has none.
std::optional<nncore::Outline> outline_of(const std::string& path) try {
  return nncore::Outline::of(path);
} catch (const nncore::Error&) {
  return std::nullopt;
}

Json::Value build_json() {
  const nncore::BuildInfo build = nncore::build_info();
  Json::Value json;
  json["version"] = build.version;
  json["debug"] = build.debug;
  json["logging"] = build.logging;
  json["tolerance"] = build.tolerance;
  for (const std::string& name : nncore::available_kernels()) json["kernels"].append(name);
  return json;
}

void print_build() {
  const nncore::BuildInfo build = nncore::build_info();
  std::printf("version    %s\ndebug      %s\nlogging    %s\ntolerance  %g\nkernels   ",
              build.version, build.debug ? "on" : "off", build.logging ? "on" : "off",
              build.tolerance);
  for (const std::string& name : nncore::available_kernels()) std::printf(" %s", name.c_str());
  std::puts("");
}

std::vector<std::string> paths_for(const Arguments& arguments, const std::string& role,
                                   size_t count) {
  const std::vector<std::string> paths = arguments.all(role);
  if (paths.size() == count) return paths;
  throw UsageError("the model needs " + std::to_string(count) + " --" + role + ", not " +
                   std::to_string(paths.size()));
}

/// Any spread of values will do; floats stay in [0, 1]. Wider integers may be indices, and stay 0.
Tensor sample_input(const TensorInfo& info) {
  const Tensor tensor(info);
  const bool is_float = info.type == nncore::DataType::Float32;
  if (!is_float && nncore::size_of(info.type) > 1) return tensor;
  for (size_t i = 0, count = info.elements(); i < count; ++i) {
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
  const bool as_json = arguments.has("json");
  Json::Value json = build_json();
  if (arguments.operands().empty()) return as_json ? print_json(json) : print_build();
  try {
    nncore::Runner model = load(arguments);
    as_json ? add_summary(model, json) : print_summary(model);
    if (as_json) print_json(json);
  } catch (const nncore::Error&) {
    if (const auto outline = outline_of(arguments.model())) {
      as_json ? add_outline(*outline, json) : print_outline(*outline);
      if (as_json) print_json(json);
      std::fflush(stdout);  // The error comes last.
    }
    throw;
  }
}

void run(const Arguments& arguments) {
  const auto state = nncore::BatchState(arguments.choice("state", {"refuse", "keep", "reset"}, 0));
  nncore::Runner model = load(arguments);
  const std::vector<std::string> output_paths =
      paths_for(arguments, "output", model.outputs().size());
  Tensors inputs;
  for (const std::string& path : paths_for(arguments, "input", model.inputs().size())) {
    inputs.push_back(nncore::load_npy(path));
  }
  const Tensor* output = model.run(inputs, state).data();
  for (const std::string& path : output_paths) nncore::save_npy(path, *output++);
  // A second run, so that the times are those of warm caches.
  if (arguments.has("profile"))
    nncore::write_file(arguments.text("profile"), model.profile(inputs));
}

void bench(const Arguments& arguments) {
  constexpr size_t kMinRuns = 3, kMaxRuns = 1'000'000;
  const double budget = arguments.positive("seconds", 1) * 1e6;
  std::optional<nncore::Runner> model;
  double startup = microseconds_of([&] { model = load(arguments); });
  Tensors inputs;
  for (const TensorInfo& input : model->inputs()) inputs.push_back(sample_input(input));
  startup += microseconds_of([&] { model->run(inputs); });
  double restart = HUGE_VAL;
  for (size_t i = 0; i < kMinRuns; ++i) {
    model.reset();
    restart =
        std::min(restart, microseconds_of([&] { model.emplace(load(arguments)).run(inputs); }));
  }
  std::vector<double> times;
  for (double spent = 0; times.size() < kMinRuns || (spent < budget && times.size() < kMaxRuns);) {
    spent += times.emplace_back(microseconds_of([&] { model->run(inputs); }));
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
