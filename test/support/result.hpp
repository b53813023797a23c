// Names for DAT's numbers, and the way helpers fail: they throw, which GoogleTest reports as the test's failure.
#pragma once

// The support library, and some tests, are built a second time for DAT 1.2.
#ifdef DAPPLE_TEST_V1
#include <dat/udat.h>
#else
#include <dat2/udat.h>

#include <dat2/dat_ib_extensions.h>
#endif

#include <stdexcept>
#include <string>
#include <string_view>

namespace dapple::test {

std::string result_name(DAT_RETURN result);
std::string event_name(int event_number);
std::string status_name(DAT_DTO_COMPLETION_STATUS status);
std::string state_name(DAT_EP_STATE state);
bool is_completion(const DAT_EVENT& event);
std::string describe(const DAT_EVENT& event);

// As a default argument, the caller's place in the source.
struct Where {
  Where(const char* caller_file = __builtin_FILE(), int caller_line = __builtin_LINE())
      : file(caller_file), line(caller_line) {}

  const char* file;
  int line;
};

// These two are inline for the programs that must not link libdat2, as this library does.
[[noreturn]] inline void fail(const std::string& why, Where where = {}) {
  throw std::runtime_error(std::string(where.file) + ":" + std::to_string(where.line) + ": " + why);
}
inline void require(bool condition, std::string_view otherwise, Where where = {}) {
  if (!condition) fail(std::string(otherwise), where);
}

// Fails with the text of errno.
[[noreturn]] void fail_system(const std::string& what);

void require_success(DAT_RETURN result, const char* call, Where where = {});

}  // namespace dapple::test

// For a call that only sets the scene. Unlike ASSERT_OK it works in any function, and in a child process.
#define REQUIRE_OK(call) ::dapple::test::require_success((call), #call)
