#include "training/iteration_queue.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "config.h"

namespace nncore {

void OwnedMutex::check_held() const {
  NNCORE_REQUIRE(holder_.load() == std::this_thread::get_id(),
                 "the queue was used without its lock");
}

IterationQueue::IterationQueue(const TensorInfo& inputs, const TensorInfo& labels, int buffers)
    : batch_size_(inputs.shape[0]) {
  for (int i = 0; i < buffers; ++i) slots_.push_back({{Tensor(inputs), Tensor(labels)}});
}

std::optional<IterationQueue::Sample> IterationQueue::lease_sample() {
  std::unique_lock lock(mutex_);
  const int64_t buffers = slots_.size();
  room_.wait(lock,
             [&] { return ended_ || samples_leased_ / batch_size_ < batches_returned_ + buffers; });
  if (ended_) return std::nullopt;
  const Batch& batch = slot_of(samples_leased_ / batch_size_).batch;
  const int row = samples_leased_ % batch_size_;
  return Sample{{batch.inputs.slice(row, 1), batch.labels.slice(row, 1)}, samples_leased_++};
}

void IterationQueue::commit(const Sample& sample) {
  const std::lock_guard lock(mutex_);
  const int64_t batch = sample.number / batch_size_;
  if (++slot_of(batch).committed == size_of_batch(batch)) ready_.notify_one();
}

void IterationQueue::end() { fail(nullptr); }

void IterationQueue::fail(std::exception_ptr error) {
  const std::lock_guard lock(mutex_);
  ended_ = true;
  if (!error_) error_ = error;
  room_.notify_all();
  ready_.notify_one();
}

std::optional<IterationQueue::Batch> IterationQueue::lease_batch() {
  std::unique_lock lock(mutex_);
  if (std::exchange(batch_is_leased_, false)) {
    slot_of(batches_returned_++).committed = 0;
    room_.notify_all();
  }
  const Slot& slot = slot_of(batches_returned_);
  ready_.wait(lock, [&] { return error_ || slot.committed == size_of_batch(batches_returned_); });
  if (error_) std::rethrow_exception(error_);
  if (slot.committed == 0) return std::nullopt;
  batch_is_leased_ = true;
  return Batch{slot.batch.inputs.slice(0, slot.committed),
               slot.batch.labels.slice(0, slot.committed)};
}

IterationQueue::Slot& IterationQueue::slot_of(int64_t batch) {
  if constexpr (kDebug) mutex_.check_held();
  return slots_[batch % slots_.size()];
}

int IterationQueue::size_of_batch(int64_t batch) const {
  if constexpr (kDebug) mutex_.check_held();
  return ended_ ? std::clamp<int64_t>(samples_leased_ - batch * batch_size_, 0, batch_size_)
                : batch_size_;
}

}  // namespace nncore
