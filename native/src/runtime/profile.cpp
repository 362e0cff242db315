#include "runtime/profile.h"

#include <json/value.h>
#include <json/writer.h>

#include "base/text.h"

namespace nncore {
namespace {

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

WorkloadRecord record_of(const Operation& operation) {
  WorkloadRecord record;
  for (size_t i = 0; i < operation.inputs.size(); ++i) {
    const bool is_input = i == 0 || !operation.has_weights();
    (is_input ? record.inputs
     : i == 1 ? record.weights
              : record.biases)
        .push_back(operation.inputs[i]);
  }
  record.outputs.push_back(operation.output);
  const Parameters& p = operation.parameters;
  if (operation.kind->describe) record.parameters = operation.kind->describe(p);
  if (p.activation != Activation::None) record.parameters["Activation"] = name_of(p.activation);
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
