// Details and times of workloads, in the trace event format that Perfetto reads.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "ops/operation.h"

namespace nncore {

/// Whatever is empty here is absent from the document.
struct WorkloadRecord {
  using Clock = std::chrono::steady_clock;

  std::string name;
  std::vector<TensorInfo> inputs, outputs, weights, biases;
  std::string kernel;
  std::map<std::string, std::string> parameters;
  Clock::time_point start, end;

  template <typename Body>
  void time(Body body) {
    start = Clock::now();
    body();
    end = Clock::now();
  }
};

WorkloadRecord record_of(const Operation& operation, const std::string& kernel);

std::string format_profile(const std::vector<WorkloadRecord>& records);

}  // namespace nncore
