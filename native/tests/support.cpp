#include "support.h"

#include <atomic>
#include <cmath>
#include <cstdlib>
#include <iostream>

#include "base/strided_copy.h"
#include "base/text.h"
#include "nncore/model.h"
#include "operators/kinds.h"

namespace nncore {
namespace {

std::atomic<long> allocations{0};

void* counted(void* memory) {
  if (!memory) throw std::bad_alloc();
  ++allocations;
  return memory;
}

}  // namespace

Tensor tensor_of(const TensorInfo& info, const Values& values) {
  const Tensor tensor(info);
  if (values.size() != tensor.elements())
    throw std::logic_error("wrong count for " + info.describe());
  strided_copy(StridedView(const_cast<float*>(values.data()), DataType::Float32, info.shape),
               StridedView(tensor.data(), info.type, info.shape));
  return tensor;
}

Tensor floats(const Shape& shape, const Values& values) {
  return tensor_of({DataType::Float32, shape}, values);
}

Tensor random_floats(const Shape& shape, Random& random) {
  const Tensor tensor({DataType::Float32, shape});
  float* values = tensor.data<float>();
  for (size_t i = 0, count = tensor.elements(); i < count; ++i) values[i] = random.around_zero(1);
  return tensor;
}

Values values_of(const Tensor& tensor) {
  Values values(tensor.elements());
  strided_copy(StridedView(tensor.data(), tensor.type, tensor.shape),
               StridedView(values.data(), DataType::Float32, tensor.shape));
  return values;
}

testing::AssertionResult is_close(const Values& actual, const Values& expected, float magnitude) {
  if (actual.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  for (size_t i = 0; i < actual.size(); ++i) {
    const double allowed = kTolerance * std::max(magnitude, std::abs(expected[i]));
    if (std::isnan(actual[i]) && std::isnan(expected[i])) continue;
    if (actual[i] != expected[i] && !(std::abs(actual[i] - expected[i]) <= allowed)) {
      return testing::AssertionFailure()
             << "value " << i << " is " << actual[i] << ", not " << expected[i];
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult agrees(const Tensor& actual, const Tensor& expected) {
  if (!is_quantized(actual.type)) return is_close(values_of(actual), values_of(expected));
  return is_close(values_of(actual), values_of(expected), 1.001 / kTolerance);
}

Parameters applying(const char* function, Activation activation) {
  Parameters p{activation};
  p.own = function_named(function);
  return p;
}

testing::AssertionResult refuses(const std::function<void()>& body, const std::string& text) {
  try {
    body();
  } catch (const Error& error) {
    if (std::string(error.what()).find(text) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

int test_rounds() {
  const char* setting = std::getenv("NNCORE_TEST_ROUNDS");
  return setting ? std::max(std::atoi(setting), 1) : 1;
}

long allocations_in(const std::function<void()>& body) {
  const long before = allocations;
  body();
  return allocations - before;
}

}  // namespace nncore

void* operator new(size_t size) { return nncore::counted(std::malloc(size)); }
void* operator new(size_t size, const std::nothrow_t&) noexcept { return operator new(size); }
void* operator new(size_t size, std::align_val_t alignment) {
  void* memory;  // Unlike aligned_alloc, this keeps the exact size for the sanitizers.
  return nncore::counted(posix_memalign(&memory, size_t(alignment), size) == 0 ? memory : nullptr);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, size_t, std::align_val_t) noexcept { std::free(memory); }

int main(int argc, char** argv) {
  std::clog.rdbuf(nullptr);  // With logging on, the parameters would bury the results.
  testing::InitGoogleTest(&argc, argv);
  std::cout << "kernels: " << nncore::list_of(nncore::available_kernels()) << '\n';
  return RUN_ALL_TESTS();
}
