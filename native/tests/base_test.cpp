#include <algorithm>
#include <cmath>
#include <iostream>
#include <sstream>

#include "base/log.h"
#include "base/memory_planner.h"
#include "base/strided_copy.h"
#include "base/thread_pool.h"
#include "support.h"

namespace nncore {
namespace {

TEST(Tensor, RefusesAnAbsurdShape) {
  EXPECT_REFUSED(Tensor({DataType::Int8, {1 << 30, 1 << 30, 1 << 30}}), "over the limit");
  EXPECT_REFUSED(Tensor({DataType::Int8, {2, -1}}), "below 1");
  EXPECT_REFUSED(Tensor({DataType::Int8, {1, 1, 1, 1, 1, 1}}), "rank 6");
}

TEST(Tensor, SlicesShareDataAndClonesDoNot) {
  const Tensor whole = floats({3, 2}, {1, 2, 3, 4, 5, 6}), clone = whole.clone();
  *whole.slice(1, 2).data<float>() = 0;
  EXPECT_EQ(values_of(whole), Values({1, 2, 0, 4, 5, 6}));
  EXPECT_EQ(values_of(clone), Values({1, 2, 3, 4, 5, 6}));
  EXPECT_REFUSED(whole.slice(2, 2), "cannot take");
}

TEST(Slab, HandsOutAlignedPartsThatOutliveItAndThenAllocates) {
  Slab slab(128);
  const Buffer first = slab.take(1), second = slab.take(64), third = slab.take(1);
  slab = {};
  EXPECT_EQ(second.get(), first.get() + kAlignment);
  EXPECT_EQ(first.use_count(), 2);
  EXPECT_EQ(third.use_count(), 1);
}

TEST(Tolerance, ScalesWithTheValue) {
  EXPECT_TRUE(is_close({float(1000 * (1 + kTolerance / 2))}, {1000}));
  EXPECT_FALSE(is_close({float(1000 * (1 + kTolerance * 2))}, {1000}));
  EXPECT_FALSE(is_close({NAN}, {0}));
}

TEST(StridedCopy, CopiesTheSmallerExtentsAndLeavesPadding) {
  const Tensor padded = floats({3, 3}, Values(9, -1));
  StridedView inside(padded);
  inside.extents[4] = 2;
  strided_copy(StridedView(floats({2, 3}, {1, 2, 3, 4, 5, 6})), inside);
  EXPECT_EQ(values_of(padded), Values({1, 2, -1, 4, 5, -1, -1, -1, -1}));
}

TEST(StridedCopy, AlignsRanksOnTheLastAxis) {
  const Tensor target = floats({2, 1, 1, 1, 3}, Values(6, 0));
  strided_copy(floats({2}, {7, 8}), target);
  EXPECT_EQ(values_of(target), Values({7, 8, 0, 0, 0, 0}));
}

TEST(StridedCopy, MatchesIndexingOnRandomShapes) {
  Random random(1);
  const auto any_shape = [&] {
    Shape shape(random.below(kMaxRank + 1));
    for (int& extent : shape) extent = 1 + random.below(3);
    return shape;
  };
  for (int trial = 0; trial < 200; ++trial) {
    const Tensor from = random_floats(any_shape(), random), to = random_floats(any_shape(), random);
    const Index source = extents_of(from.shape), target = extents_of(to.shape);
    Values expected = values_of(to);
    for_each_index(source, [&](const Index& at) {
      if (!std::equal(at.begin(), at.end(), target.begin(), std::less<int>())) return;
      expected[offset_of(at, target)] = from.data<float>()[offset_of(at, source)];
    });
    strided_copy(from, to);
    ASSERT_EQ(values_of(to), expected) << from.describe() << " to " << to.describe();
  }
}

TEST(StridedCopy, ConvertsWhileItTransposesAndSaturates) {
  const Tensor quantized({DataType::Int8, {2, 2}, {{0.5f}, 10}});
  strided_copy(StridedView(floats({2, 2}, {1, 1e30f, -2, NAN})).transpose(),
               StridedView(quantized));
  EXPECT_EQ(values_of(quantized), Values({12, 6, 127, -128}));
}

TEST(StridedCopy, ReadsFloat16AndPerChannelScales) {
  uint16_t halves[] = {0x3c00, 0xc100, 0x0001, 0x7bff, 0xfc00};
  EXPECT_EQ(values_of(to_float(Tensor({DataType::Float16, {5}}, halves))),
            Values({1, -2.5f, 0x1p-24f, 65504, -INFINITY}));
  EXPECT_EQ(values_of(to_float(tensor_of({DataType::Int8, {2, 2}, {{1, 10}, 0, 1}}, {1, 2, 3, 4}))),
            Values({1, 20, 3, 40}));
}

TEST(Planner, BasicLaysAlignedBlocksEndToEnd) {
  const MemoryPlan plan = plan_memory({{1, 0, 1}, {65, 1, 2}, {8, 2, 3}}, Planner::Basic);
  EXPECT_EQ(plan.offsets, std::vector<uint64_t>({0, 64, 192}));
  EXPECT_EQ(plan.bytes, 256u);
}

TEST(Planner, SharesBetweenHalfOpenIntervalsThatOnlyTouch) {
  EXPECT_EQ(plan_memory({{64, 0, 2}, {64, 2, 4}}, Planner::Shared).bytes, 64u);
  EXPECT_EQ(plan_memory({{64, 0, 3}, {64, 2, 4}}, Planner::Shared).bytes, 128u);
}

TEST(Planner, RandomPlansAreSoundAndAligned) {
  Random random(2);
  for (int trial = 0; trial < 100; ++trial) {
    MemoryRequests requests(1 + random.below(30));
    for (MemoryRequest& request : requests) {
      request = {1u + random.below(5000), random.below(20), 0};
      request.end = request.first + 1 + random.below(5);
    }
    const MemoryPlan plan = plan_memory(requests, Planner::Shared);
    ASSERT_NO_THROW(check_plan(requests, plan));
    for (const uint64_t offset : plan.offsets) ASSERT_EQ(offset % kAlignment, 0u);
    ASSERT_GE(plan.bytes, peak_live_bytes(requests));
    ASSERT_LE(plan.bytes, plan_memory(requests, Planner::Basic).bytes);
  }
}

TEST(Planner, CheckFindsAnOverlapBetweenBlocksThatAreNotNeighbours) {
  const MemoryRequests live(3, {8, 0, 1});
  EXPECT_REFUSED(check_plan(live, {{0, 16, 0}, 24}), "blocks 0 and 2 overlap");
  EXPECT_REFUSED(check_plan(live, {{0, 16, 8}, 20}), "outside the arena");
}

TEST(Planner, DebugModeRefusesAnEmptyInterval) {
  NEEDS_DEBUG_MODE();
  EXPECT_REFUSED(plan_memory({{8, 1, 1}}, Planner::Shared), "empty interval");
  EXPECT_REFUSED(plan_memory({{8, 1, 1}}, Planner::Basic), "empty interval");
}

TEST(Planner, RefusesAnArenaPastItsLimit) {
  EXPECT_REFUSED(plan_memory(MemoryRequests(5, {kMaxTensorBytes, 0, 1}), Planner::Shared), "limit");
}

TEST(ThreadPool, RunsEachPartOnceWhetherAwakeOrAsleep) {
  ThreadPool pool(3);
  std::vector<int> runs(3);
  for (int job = 0; job < 300; ++job) {
    if (job % 100 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
    pool.run(1 + job % 3, [&](int part) { ++runs[part]; });
  }
  EXPECT_EQ(runs, std::vector<int>({300, 200, 100}));
}

TEST(ThreadPool, RunsPartsAtTheSameTime) {
  std::atomic<int> arrived{0};
  ThreadPool(2).run(2, [&](int) {
    for (++arrived; arrived < 2;) std::this_thread::yield();
  });
  EXPECT_EQ(arrived, 2);
}

class Log : public testing::Test {
 protected:
  ~Log() override { std::clog.rdbuf(previous_); }

  std::ostringstream text_;
  std::streambuf* previous_ = std::clog.rdbuf(text_.rdbuf());
};

template <int A, int B>
constexpr int kTotal = A + B;

TEST_F(Log, ArgumentsWithCommasKeepTheirNames) {
  constexpr bool kLogging = true;
  const int a = 1, b = 2;
  const auto f = [](int x, int y) { return x + y; };
  NNCORE_LOG(f(a, b), {1, 2}, "a,b", "\",", 1'000, ',', a < b);
  NNCORE_LOG(kTotal<1, 2>, b);
  EXPECT_EQ(text_.str(), R"x(TestBody
  f(a, b): 3
  {1, 2}: {1, 2}
  "a,b": a,b
  "\",": ",
  1'000: 1000
  ',': 44
  a < b: true
TestBody
  kTotal<1, 2>: 3
  b: 2
)x");
}

TEST_F(Log, CompiledOutEvaluatesNothing) {
  constexpr bool kLogging = false;
  int evaluations = 0;
  NNCORE_LOG(++evaluations);
  EXPECT_EQ(evaluations, 0);
  EXPECT_EQ(text_.str(), "");
}

}  // namespace
}  // namespace nncore
