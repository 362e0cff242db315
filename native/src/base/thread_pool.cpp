#include "base/thread_pool.h"

#include <chrono>

namespace nncore {
namespace {

/// Watches for some microseconds, which covers most waits without a system call. Past that it
/// yields, since another thread may need the core, and returns false.
template <typename Condition>
bool spin_until(Condition holds) {
  constexpr int kSpins = 500;
  for (int spins = 0; spins < kSpins; ++spins) {
    if (holds()) return true;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  std::this_thread::yield();
  return false;
}

}  // namespace

ThreadPool::ThreadPool(int threads) : slots_(threads) {
  try {
    for (int part = 1; part < threads; ++part) workers_.emplace_back([this, part] { work(part); });
  } catch (...) {
    stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::run(int parts, const Job& job) {
  for (int part = 1; part < parts; ++part) {
    slots_[part].job = &job;
    slots_[part].state = State::Offered;
  }
  if (parts > 1) wake_sleepers();
  job(0);
  for (int part = 1; part < parts; ++part) try_run(part);
  for (int part = 1; part < parts; ++part) {
    while (!spin_until([&] { return slots_[part].state == State::Idle; })) continue;
  }
}

void ThreadPool::work(int part) {
  // Waking a thread takes longer than most operators, so it stays awake between them.
  constexpr std::chrono::microseconds kStayAwake(500);
  using Clock = std::chrono::steady_clock;
  const std::atomic<State>& state = slots_[part].state;
  const auto is_wanted = [&] { return state == State::Offered || state == State::Stop; };
  while (state != State::Stop) {
    try_run(part);
    const auto bedtime = Clock::now() + kStayAwake;
    while (!spin_until(is_wanted) && Clock::now() < bedtime) continue;
    if (is_wanted()) continue;
    // One wait, with no predicate: a thread that wakes too late for a part stays up for the next.
    std::unique_lock lock(mutex_);
    ++sleepers_;
    if (!is_wanted()) wake_.wait(lock);
    --sleepers_;
  }
}

void ThreadPool::try_run(int part) {
  Slot& slot = slots_[part];
  State offered = State::Offered;
  if (!slot.state.compare_exchange_strong(offered, State::Taken)) return;
  (*slot.job)(part);
  slot.state = State::Idle;
}

void ThreadPool::wake_sleepers() {
  if (sleepers_ == 0) return;
  const std::lock_guard lock(mutex_);
  wake_.notify_all();
}

void ThreadPool::stop() {
  for (Slot& slot : slots_) slot.state = State::Stop;
  wake_sleepers();
  for (std::thread& worker : workers_) worker.join();
}

}  // namespace nncore
