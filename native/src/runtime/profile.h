// Details and times of workloads, in the trace event format that Perfetto reads.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "graph/operation.h"

namespace nncore {

/// Whatever is empty here is absent from the document.
struct WorkloadRecord {
  using Clock = std::chrono::steady_clock;

  std::string name;
  std::vector<TensorInfo> inputs, outputs, weights, biases;
  std::string kernel;
  Details parameters;
  Clock::time_point start, end;

  template <typename Body>
  void time(Body body) {
    start = Clock::now();
    body();
    end = Clock::now();
  }
};

/// Its tensors and parameters.
WorkloadRecord record_of(const Operation& operation);

std::string format_profile(const std::vector<WorkloadRecord>& records);

}  // namespace nncore
