// Deadlines. They are generous, because only a failing test ever reaches one.
#pragma once

#include <chrono>
#include <functional>

namespace dapple::test {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::microseconds;

// How long to wait for something that must happen.
inline constexpr Duration kPatience = std::chrono::seconds(30);

// How long to watch for something that must not.
inline constexpr Duration kQuietPeriod = std::chrono::milliseconds(30);

// Polls until the condition holds or time runs out, leaving the CPU to others in between.
[[nodiscard]] bool eventually(const std::function<bool()>& condition, Duration limit = kPatience);

}  // namespace dapple::test
