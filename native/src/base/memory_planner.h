// Places blocks in one arena.
#pragma once

#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "nncore/model.h"

namespace nncore {

constexpr uint64_t kMaxArenaBytes = (uint64_t{1} << 31) - 1;

/// A block that is live in the steps [first, end).
struct MemoryRequest {
  uint64_t bytes;
  int first, end;
};
using MemoryRequests = std::vector<MemoryRequest>;

struct MemoryPlan {
  std::vector<uint64_t> offsets;  ///< One per request, aligned to kAlignment.
  uint64_t bytes = 0;
};

MemoryPlan plan_memory(const MemoryRequests& requests, Planner planner);

/// The most bytes live in one step, which no plan can beat.
uint64_t peak_live_bytes(const MemoryRequests& requests);

/// The debug check: throws on an empty interval, or on live blocks that overlap.
void check_plan(const MemoryRequests& requests, const MemoryPlan& plan);

}  // namespace nncore
