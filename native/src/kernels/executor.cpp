#include "kernels/executor.h"

#include <sys/auxv.h>

#include "base/memory_planner.h"
#include "base/text.h"
#include "kernels/plans/plans.h"

namespace nncore {
namespace {

constexpr const char* kReference = "reference";

/// Those that this CPU can run, fastest first.
std::vector<const Loops*> vector_loops() {
  std::vector<const Loops*> sets;
#if defined(__x86_64__)
  __builtin_cpu_init();  // This may run before the constructor that calls it.
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (has_avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vnni")) {
    sets.push_back(&kAvx512);
  }
#if __GNUC__ >= 11
  if (has_avx2 && __builtin_cpu_supports("avxvnni")) sets.push_back(&kAvxVnni);
#endif
  if (has_avx2) sets.push_back(&kAvx2);
  sets.push_back(&kSse2);
#elif defined(__aarch64__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) sets.push_back(&kNeonDot);
  sets.push_back(&kNeon);
#elif defined(__arm__)
  if (getauxval(AT_HWCAP) & HWCAP_ARM_NEON) sets.push_back(&kNeon);
#endif
  return sets;
}

/// Null for the reference kernels.
const Loops* loops_named(const std::string& name) {
  for (const Loops* loops : vector_loops()) {
    if (name.empty() || name == loops->name) return loops;
  }
  NNCORE_REQUIRE(name.empty() || name == kReference, "kernels is '", name,
                 "' but this CPU runs: ", list_of(available_kernels()));
  return nullptr;
}

int checked_threads(int threads) {
  NNCORE_REQUIRE(threads >= 1 && threads <= kMaxThreads, "threads must be from 1 to ", kMaxThreads);
  return threads;
}

}  // namespace

std::vector<std::string> available_kernels() {
  std::vector<std::string> names;
  for (const Loops* loops : vector_loops()) names.push_back(loops->name);
  names.push_back(kReference);
  return names;
}

Executor::Executor(const Options& options)
    : options_(options),
      loops_(loops_named(options.kernels)),
      pool_(checked_threads(options.threads)) {}

Workload Executor::prepare(const Operation& operation) {
  std::optional<Workload> workload;
  if (loops_ && operation.kind->plan) {
    workload = operation.kind->plan(operation, {*loops_, options_.threads, slab_});
  }
  if (!workload) {
    return {kReference, [operation](int, std::byte*) { operation.kind->reference(operation); }};
  }
  const uint64_t needed = round_up<uint64_t>(workload->scratch_bytes, kAlignment);
  if (needed > scratch_bytes_) {
    NNCORE_REQUIRE(needed * options_.threads <= kMaxArenaBytes, "the threads need ",
                   needed * options_.threads >> 20, " MiB of scratch memory, over the limit of ",
                   kMaxArenaBytes >> 20);
    scratch_ = allocate(needed * options_.threads);
    scratch_bytes_ = needed;
  }
  return std::move(*workload);
}

void Executor::run(const Workload& workload) {
  if (workload.parts == 1) return workload.run(0, scratch_.get());
  // Two captures fit inside a std::function, so this does not allocate.
  pool_.run(workload.parts, [this, &workload](int part) {
    workload.run(part, scratch_.get() + part * scratch_bytes_);
  });
}

}  // namespace nncore
