#include "kernels/executor.h"

#include "base/text.h"
#include "kernels/reference.h"

namespace nncore {
namespace {

int checked_threads(int threads) {
  NNCORE_REQUIRE(threads >= 1 && threads <= kMaxThreads, "threads must be from 1 to ", kMaxThreads);
  return threads;
}

}  // namespace

std::vector<std::string> available_kernels() { return {"reference"}; }

Executor::Executor(const Options& options)
    : options_(options), pool_(checked_threads(options.threads)) {}

Workload Executor::prepare(const Operation& operation) {
  return {"reference", [operation](int, std::byte*) { run_reference(operation); }};
}

void Executor::run(const Workload& workload) {
  if (workload.parts == 1) return workload.run(0, scratch_.get());
  // Two captures fit inside a std::function, so this does not allocate.
  pool_.run(workload.parts, [this, &workload](int part) {
    workload.run(part, scratch_.get() + part * scratch_bytes_);
  });
}

}  // namespace nncore
