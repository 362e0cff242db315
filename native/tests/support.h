// What the test files share.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <vector>

#include "base/random.h"
#include "config.h"
#include "graph/operation.h"

namespace nncore {

using Values = std::vector<float>;

/// `values` are the stored ones, whatever the type.
Tensor tensor_of(const TensorInfo& info, const Values& values);
Tensor floats(const Shape& shape, const Values& values);
Tensor random_floats(const Shape& shape, Random& random);
Values values_of(const Tensor& tensor);

/// Within the build's tolerance, scaled by the larger of `magnitude` and the expected value.
testing::AssertionResult is_close(const Values& actual, const Values& expected,
                                  float magnitude = 1);

/// Within a step if they are quantised, and close otherwise.
testing::AssertionResult agrees(const Tensor& actual, const Tensor& expected);

/// The parameters of an elementwise operation.
Parameters applying(const char* function, Activation activation = {});

/// Whether `body` throws an Error whose message contains `text`.
testing::AssertionResult refuses(const std::function<void()>& body, const std::string& text);

/// By how much NNCORE_TEST_ROUNDS lengthens the seeded tests.
int test_rounds();

/// How many times any thread calls operator new during `body`.
long allocations_in(const std::function<void()>& body);

}  // namespace nncore

#define EXPECT_REFUSED(statement, text) EXPECT_TRUE(::nncore::refuses([&] { statement; }, text))

/// For a test that plants a fault on the real path, where only debug mode looks.
#define NEEDS_DEBUG_MODE() \
  if (!::nncore::kDebug) GTEST_SKIP() << "needs enable-debug"
