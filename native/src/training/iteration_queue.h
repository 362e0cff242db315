#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "nncore/tensor.h"

namespace nncore {

/// A mutex that knows its holder. Asking a std::mutex with try_lock would be undefined.
class OwnedMutex {
 public:
  void lock() {
    mutex_.lock();
    holder_ = std::this_thread::get_id();
  }
  void unlock() {
    holder_ = std::thread::id();
    mutex_.unlock();
  }

  /// The debug check: throws unless the calling thread holds the mutex.
  void check_held() const;

 private:
  std::mutex mutex_;
  std::atomic<std::thread::id> holder_{std::thread::id()};
};

/// A ring of batch buffers, filled a sample at a time by any threads and emptied by one.
/// Samples come out in the order in which they were leased.
class IterationQueue {
 public:
  struct Batch {
    Tensor inputs, labels;
  };
  /// A batch of one.
  struct Sample : Batch {
    int64_t number;
  };

  /// `inputs` and `labels` describe a full batch.
  IterationQueue(const TensorInfo& inputs, const TensorInfo& labels, int buffers);

  /// Blocks while no buffer has room. Returns nothing once the queue has ended or failed.
  std::optional<Sample> lease_sample();
  void commit(const Sample& sample);
  /// No more samples will be leased: the last batch shrinks to those that were.
  void end();
  /// Wakes everyone; the consumer rethrows the first error.
  void fail(std::exception_ptr error);

  /// Gives the previous batch back, and blocks until the next is full. Returns nothing once
  /// drained.
  std::optional<Batch> lease_batch();

 private:
  struct Slot {
    Batch batch;
    int committed = 0;
  };

  // These need the lock.
  Slot& slot_of(int64_t batch);
  int size_of_batch(int64_t batch) const;

  const int batch_size_;
  OwnedMutex mutex_;
  std::condition_variable_any room_, ready_;
  std::vector<Slot> slots_;
  int64_t samples_leased_ = 0;
  int64_t batches_returned_ = 0;
  bool batch_is_leased_ = false;
  bool ended_ = false;
  std::exception_ptr error_;
};

}  // namespace nncore
