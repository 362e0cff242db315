#include "runtime/profile.h"

#include <json/value.h>
#include <json/writer.h>

#include "base/text.h"

namespace nncore {
namespace {

std::map<std::string, std::string> parameters_of(OpType type, const Parameters& p) {
  std::map<std::string, std::string> result;
  const auto set = [&](const char* name, const Text& value) { result[name] = value.str(); };
  const bool pool = type == OpType::AveragePool || type == OpType::MaxPool;
  const bool convolution = type == OpType::Conv || type == OpType::DepthwiseConv;
  if (pool || convolution) {
    set("Padding", name_of(p.padding));
    set("Stride", Shape{p.rows.stride, p.columns.stride});
    set("Layout", name_of(p.layout));
  }
  if (pool) set("Window", Shape{p.rows.size, p.columns.size});
  if (convolution) set("Dilation", Shape{p.rows.dilation, p.columns.dilation});
  if (p.activation != Activation::None) set("Activation", name_of(p.activation));
  if (type == OpType::Concatenation) set("Axis", p.axis);
  if (type == OpType::Softmax) set("Beta", p.beta);
  if (type == OpType::Mean) set("Axes", p.axes);
  if (type == OpType::Mean || type == OpType::FullyConnected) set("Keep Dims", p.keep_dims);
  if (type == OpType::Pad) set("Paddings", p.paddings);
  if (type == OpType::ResizeBilinear) {
    set("Align Corners", p.align_corners);
    set("Half Pixel Centers", p.half_pixel_centers);
  }
  return result;
}

void add_tensors(Json::Value& details, const char* role, const std::vector<TensorInfo>& tensors) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    Json::Value& tensor = details[join({role, " ", i})];
    Json::Value& shape = tensor["Shape"] = Json::arrayValue;
    for (const int extent : tensors[i].shape) shape.append(extent);
    tensor["DataType"] = name_of(tensors[i].type);
    tensor["Num Dims"] = shape.size();
  }
}

Json::Value details_of(const WorkloadRecord& record, int guid) {
  Json::Value details;
  for (const auto& [name, value] : record.parameters) details[name] = value;
  details["Name"] = record.name;
  details["GUID"] = guid;
  add_tensors(details, "Input", record.inputs);
  add_tensors(details, "Output", record.outputs);
  add_tensors(details, "Weights", record.weights);
  add_tensors(details, "Bias", record.biases);
  if (!record.kernel.empty()) details["Kernel"] = record.kernel;
  return details;
}

}  // namespace

WorkloadRecord record_of(const Operation& operation, const std::string& kernel) {
  WorkloadRecord record;
  record.name = name_of(operation.type);
  for (size_t i = 0; i < operation.inputs.size(); ++i) {
    const bool is_input = i == 0 || !has_weights(operation.type);
    (is_input ? record.inputs
     : i == 1 ? record.weights
              : record.biases)
        .push_back(operation.inputs[i]);
  }
  record.outputs.push_back(operation.output);
  record.kernel = kernel;
  record.parameters = parameters_of(operation.type, operation.parameters);
  return record;
}

std::string format_profile(const std::vector<WorkloadRecord>& records) {
  using Microseconds = std::chrono::duration<double, std::micro>;
  Json::Value trace;
  Json::Value& events = trace["traceEvents"] = Json::arrayValue;
  for (const WorkloadRecord& record : records) {
    Json::Value event;
    event["name"] = record.name;
    event["ph"] = "X";
    event["pid"] = event["tid"] = 1;
    event["ts"] = Microseconds(record.start - records[0].start).count();
    event["dur"] = Microseconds(record.end - record.start).count();
    event["args"] = details_of(record, events.size() + 1);
    events.append(event);
  }
  Json::StreamWriterBuilder style;
  style["commentStyle"] = "None";  // Keeps a shape on one line.
  style["precision"] = 12;
  return Json::writeString(style, trace) + '\n';
}

}  // namespace nncore
