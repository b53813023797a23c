// Preloaded, this attributes every call of the process heap to the first caller outside the C library. It appends to
// the file $DAPPLE_HEAP_LOG a line "ours LIBRARY+OFFSET" for each call that is ours, and at exit the line
// "total ALL VERBS SET-UP LEFTOVERS". Set-up is what libc allocates in the few calls of ours for which there is no
// substitute. A leftover is a driver's own record of a region, which we free in its place after a direct
// deregistration.
#include <dlfcn.h>
#include <fcntl.h>
#include <iconv.h>
#include <ifaddrs.h>
#include <infiniband/verbs.h>
#include <link.h>
#include <netdb.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "test/memory/allocator_entries.hpp"

namespace dapple::test {
namespace {

std::atomic<long> all_calls;
std::atomic<long> verbs_calls;
std::atomic<long> setup_calls;
std::atomic<long> leftovers;
[[gnu::tls_model("initial-exec")]] thread_local int depth = 0;

struct Code {
  std::string_view library;
  uintptr_t offset = 0;

  bool is_c_library() const { return library.starts_with("libc.so") || library.starts_with("ld-"); }
  bool is_ours() const { return library.starts_with("libdat2.") || library.starts_with("libdapl"); }
  bool is_verbs() const {
    return library.starts_with("libibverbs.") || library.starts_with("librdmacm.") ||
           library.find("-rdmav") != library.npos;
  }
};

Code code_at(const void* address) {
#if __GLIBC_PREREQ(2, 35)  // Much faster, and takes no lock.
  dl_find_object object;
  const link_map* map = _dl_find_object(const_cast<void*>(address), &object) == 0 ? object.dlfo_link_map : nullptr;
#else
  Dl_info unused;
  link_map* map = nullptr;
  dladdr1(address, &unused, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP);
#endif
  if (map == nullptr) return {};
  const std::string_view path = map->l_name;
  return {path.substr(path.rfind('/') + 1), reinterpret_cast<uintptr_t>(address) - map->l_addr};
}

struct Culprit {
  Code code;
  uintptr_t entry = 0;  // The function of the C library that it called.

  bool is_in_setup() const {
    const auto is_any = [this](auto*... functions) {
      return ((entry == reinterpret_cast<uintptr_t>(functions)) || ...);
    };
    return is_any(dlopen, dlsym, dlclose, dlerror, getaddrinfo, freeaddrinfo, getifaddrs, iconv_open, iconv_close,
                  pthread_create);
  }
};

_Unwind_Reason_Code visit_frame(_Unwind_Context* frame, void* state) {
  Culprit& culprit = *static_cast<Culprit*>(state);
  culprit.code = code_at(reinterpret_cast<void*>(_Unwind_GetIP(frame) - 1));
  if (culprit.code.is_c_library()) {
    culprit.entry = _Unwind_GetRegionStart(frame);
    return _URC_NO_REASON;
  }
  const bool is_still_in_this_file = culprit.entry == 0;
  return is_still_in_this_file ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// Any other block gives false or a crash, and either fails the test.
bool is_verbs_region(const void* block) {
  const auto* region = static_cast<const ibv_mr*>(block);
  return region != nullptr && region->pd != nullptr && region->pd->context == region->context;
}

// A test may change the environment, so the path is taken at load.
char log_path[4096];

[[gnu::constructor]] void find_log() {
  const char* path = std::getenv("DAPPLE_HEAP_LOG");
  if (log_path[0] == '\0' && path != nullptr) std::snprintf(log_path, sizeof log_path, "%s", path);
}

template <typename... Arguments>
void append(const char* format, Arguments... arguments) {
  find_log();
  char line[256];
  const int length = std::snprintf(line, sizeof line, format, arguments...);
  const long file = syscall(SYS_openat, AT_FDCWD, log_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  syscall(SYS_write, file, line, std::min<size_t>(length, sizeof line - 1));
  syscall(SYS_close, file);
}

[[gnu::destructor]] void write_totals() {
  append("total %ld %ld %ld %ld\n", all_calls.load(), verbs_calls.load(), setup_calls.load(), leftovers.load());
}

// The count comes last so that this keeps its frame.
template <typename Object>
void free_in_rdma_core(const char* library, const char* function, Object* object) {
  reinterpret_cast<void (*)(Object*)>(dlsym(dlopen(library, RTLD_NOW | RTLD_NOLOAD), function))(object);
  ++verbs_calls;
}

}  // namespace

HeapCall::HeapCall(const void* caller, void* freed) {
  if (depth++ != 0) return;
  ++all_calls;
  Culprit culprit{code_at(caller)};
  if (culprit.code.is_c_library()) _Unwind_Backtrace(visit_frame, &culprit);
  if (culprit.code.is_verbs()) ++verbs_calls;
  if (!culprit.code.is_ours()) return;
  if (culprit.is_in_setup()) {
    ++setup_calls;
  } else if (culprit.entry == 0 && is_verbs_region(freed)) {
    ++leftovers;
  } else {
    append("ours %s+%#zx\n", culprit.code.library.data(), size_t{culprit.code.offset});
  }
}

HeapCall::~HeapCall() { --depth; }

}  // namespace dapple::test

// Joining may free what pthread_create allocated. glibc's function ends in a jump, which leaves no frame to know it by.
extern "C" int pthread_join(pthread_t thread, void** result) {
  static const auto real = reinterpret_cast<decltype(&pthread_join)>(dlsym(RTLD_NEXT, "pthread_join"));
  const volatile int error = real(thread, result);
  return error;
}

// This too ends in a jump to free. The count comes last so that this keeps its frame.
extern "C" void freeifaddrs(ifaddrs* list) noexcept {
  static const auto real = reinterpret_cast<decltype(&freeifaddrs)>(dlsym(RTLD_NEXT, "freeifaddrs"));
  real(list);
  ++dapple::test::setup_calls;
}

// These two end in a jump to free, which would look like a call from their caller.
void rdma_destroy_event_channel(rdma_event_channel* channel) {
  dapple::test::free_in_rdma_core("librdmacm.so.1", __func__, channel);
}

void ibv_free_device_list(ibv_device** list) { dapple::test::free_in_rdma_core("libibverbs.so.1", __func__, list); }
