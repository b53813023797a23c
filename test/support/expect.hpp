// GoogleTest assertions that print DAT's names. This is the only part of the support library that needs GoogleTest.
#pragma once

#include <gtest/gtest.h>

#include "test/support/events.hpp"
#include "test/support/result.hpp"

namespace dapple::test {

// Only the type of an error is compared, since subtypes are the provider's choice.
testing::AssertionResult has_type(DAT_RETURN_TYPE expected, DAT_RETURN actual, const char* call);
// The same, but it throws, so it also works in a helper or a child process.
void require_type(DAT_RETURN_TYPE expected, DAT_RETURN actual, const char* call = "the call", Where where = {});

testing::AssertionResult has_number(int expected, const DAT_EVENT& event);
testing::AssertionResult has_state(DAT_EP_STATE expected, DAT_EP_HANDLE ep);

// Takes the next event, which must be the completion of a transfer.
testing::AssertionResult completes(DAT_EVD_HANDLE evd, uint64_t cookie,
                                   DAT_DTO_COMPLETION_STATUS status = DAT_DTO_SUCCESS);

// Nothing is queued, or arrives within `period`. A slow machine can only make this pass.
testing::AssertionResult stays_empty(DAT_EVD_HANDLE evd, Duration period = kQuietPeriod);

}  // namespace dapple::test

#define EXPECT_DAT(type, call) EXPECT_TRUE(::dapple::test::has_type((type), (call), #call))
#define ASSERT_DAT(type, call) ASSERT_TRUE(::dapple::test::has_type((type), (call), #call))
#define EXPECT_OK(call) EXPECT_TRUE(::dapple::test::has_type(DAT_SUCCESS, (call), #call))
#define ASSERT_OK(call) ASSERT_TRUE(::dapple::test::has_type(DAT_SUCCESS, (call), #call))

// Takes the next event of an EVD and compares its number.
#define EXPECT_EVENT(number, evd) EXPECT_TRUE(::dapple::test::has_number((number), ::dapple::test::next_event(evd)))
#define ASSERT_EVENT(number, evd) ASSERT_TRUE(::dapple::test::has_number((number), ::dapple::test::next_event(evd)))

#define EXPECT_STATE(state, ep) EXPECT_TRUE(::dapple::test::has_state((state), (ep)))
