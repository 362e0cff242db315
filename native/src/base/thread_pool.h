#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "base/buffer.h"

namespace nncore {

/// Runs the parts of one job at a time. Part i goes to thread i, which keeps its data in that
/// core's cache from job to job, unless the calling thread gets there first.
class ThreadPool {
 public:
  using Job = std::function<void(int part)>;

  /// The count includes the calling thread.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  /// Returns once all parts are done. There may be as many as threads, and they must not throw.
  void run(int parts, const Job& job);

 private:
  enum class State { Idle, Offered, Taken, Stop };
  struct alignas(kAlignment) Slot {
    std::atomic<State> state{State::Idle};
    const Job* job = nullptr;
  };

  void work(int part);
  void try_run(int part);
  void wake_sleepers();
  void stop();

  std::vector<Slot> slots_;
  std::vector<std::thread> workers_;
  std::atomic<int> sleepers_{0};
  std::mutex mutex_;
  std::condition_variable wake_;
};

}  // namespace nncore
