#include "base/memory_planner.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "config.h"

namespace nncore {
namespace {

uint64_t padded(const MemoryRequest& request) {
  return round_up<uint64_t>(request.bytes, kAlignment);
}

bool live_together(const MemoryRequest& a, const MemoryRequest& b) {
  return a.first < b.end && b.first < a.end;
}

MemoryPlan end_to_end(const MemoryRequests& requests) {
  MemoryPlan plan;
  for (const MemoryRequest& request : requests) {
    plan.offsets.push_back(plan.bytes);
    plan.bytes += padded(request);
  }
  return plan;
}

/// Gives each block in turn the lowest offset that is free throughout its life.
MemoryPlan first_fit(const MemoryRequests& requests, const std::vector<size_t>& order) {
  MemoryPlan plan{std::vector<uint64_t>(requests.size())};
  std::vector<size_t> placed;  // By offset.
  for (const size_t block : order) {
    const uint64_t bytes = padded(requests[block]);
    uint64_t offset = 0;
    for (const size_t other : placed) {
      if (!live_together(requests[block], requests[other])) continue;
      if (offset + bytes <= plan.offsets[other]) break;
      offset = std::max(offset, plan.offsets[other] + padded(requests[other]));
    }
    plan.offsets[block] = offset;
    plan.bytes = std::max(plan.bytes, offset + bytes);
    const auto is_above = [&](size_t other) { return plan.offsets[other] > offset; };
    placed.insert(std::find_if(placed.begin(), placed.end(), is_above), block);
  }
  return plan;
}

/// Largest first is usually optimal. Where it is not, the block that ended up on top was placed too
/// late, so it goes first in the next attempt.
MemoryPlan shared(const MemoryRequests& requests) {
  constexpr int kAttempts = 8;
  std::vector<size_t> order(requests.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    return std::pair(requests[b].bytes, a) < std::pair(requests[a].bytes, b);
  });
  const uint64_t good_enough = peak_live_bytes(requests) * 102 / 100;
  MemoryPlan plan = first_fit(requests, order), best = plan;
  for (int attempt = 1; attempt < kAttempts && best.bytes > good_enough; ++attempt) {
    const auto top = std::find_if(order.begin(), order.end(), [&](size_t block) {
      return plan.offsets[block] + padded(requests[block]) == plan.bytes;
    });
    std::rotate(order.begin(), top, top + 1);
    plan = first_fit(requests, order);
    if (plan.bytes < best.bytes) best = plan;
  }
  return best;
}

}  // namespace

MemoryPlan plan_memory(const MemoryRequests& requests, Planner planner) {
  const MemoryPlan plan = planner == Planner::Basic ? end_to_end(requests) : shared(requests);
  NNCORE_REQUIRE(plan.bytes <= kMaxArenaBytes, "the tensors need ", plan.bytes >> 20,
                 " MiB, over the limit of ", kMaxArenaBytes >> 20);
  if constexpr (kDebug) check_plan(requests, plan);
  return plan;
}

uint64_t peak_live_bytes(const MemoryRequests& requests) {
  uint64_t peak = 0;
  for (const MemoryRequest& starting : requests) {
    uint64_t live = 0;
    for (const MemoryRequest& other : requests) {
      if (other.first <= starting.first && starting.first < other.end) live += other.bytes;
    }
    peak = std::max(peak, live);
  }
  return peak;
}

void check_plan(const MemoryRequests& requests, const MemoryPlan& plan) {
  const auto end_of = [&](size_t block) { return plan.offsets[block] + requests[block].bytes; };
  for (size_t a = 0; a < requests.size(); ++a) {
    NNCORE_REQUIRE(requests[a].first < requests[a].end, "block ", a, " has an empty interval");
    NNCORE_REQUIRE(end_of(a) <= plan.bytes, "block ", a, " ends outside the arena");
    for (size_t b = 0; b < a; ++b) {
      const bool overlap = plan.offsets[a] < end_of(b) && plan.offsets[b] < end_of(a);
      NNCORE_REQUIRE(!overlap || !live_together(requests[a], requests[b]), "blocks ", b, " and ", a,
                     " overlap while both are live");
    }
  }
}

}  // namespace nncore
