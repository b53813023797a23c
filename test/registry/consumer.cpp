// Uses the registry as the closed MPIs do: through dlopen with RTLD_LOCAL, and after changing folder.
//
//   consumer LIBDAT2 list        prints the names
//   consumer LIBDAT2 open NAME   opens and closes it, unloads and does both again, and prints the provider's path
//   consumer LIBDAT2 together NAME KIND...
//                                opens NAME once for each KIND, which is "query" or such as "2.0-threadsafe". Then it
//                                closes them in the same order, and prints the address of each just before
#include <arpa/inet.h>
#include <dat2/udat.h>

#include <dat2/dat_ib_extensions.h>
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <span>
#include <vector>

namespace {

[[noreturn]] void die(const char* what, const char* why) {
  std::fprintf(stderr, "%s: %s\n", what, why);
  std::exit(1);
}

class Registry {
 public:
  explicit Registry(const char* path) : library_(dlopen(path, RTLD_NOW | RTLD_LOCAL)) {
    if (library_ == nullptr) die("dlopen", dlerror());
    if (chdir("/") != 0) die("chdir", "failed");
  }
  Registry(const Registry&) = delete;
  ~Registry() { dlclose(library_); }

  template <typename Function>
  Function find(const char* name) const {
    return reinterpret_cast<Function>(dlsym(library_, name));
  }

  void require(const char* call, DAT_RETURN status) const {
    const char* type = nullptr;
    find<decltype(&dat_strerror)>("dat_strerror")(status, &type, nullptr);
    if (status != DAT_SUCCESS) die(call, type);
  }

 private:
  void* library_;
};

#define REQUIRE(function, ...) registry.require(#function, registry.find<decltype(&(function))>(#function)(__VA_ARGS__))

void list(const Registry& registry) {
  constexpr DAT_COUNT kMost = 200;
  static DAT_PROVIDER_INFO infos[kMost];
  DAT_PROVIDER_INFO* pointers[kMost];
  for (DAT_COUNT i = 0; i < kMost; ++i) pointers[i] = &infos[i];
  DAT_COUNT count = 0;
  REQUIRE(dat_registry_list_providers, kMost, &count, pointers);
  for (DAT_COUNT i = 0; i < count; ++i) std::puts(infos[i].ia_name);
}

int print_if_provider(dl_phdr_info* object, size_t /*size*/, void* /*context*/) {
  if (std::strstr(object->dlpi_name, "/libdapl") != nullptr) std::puts(object->dlpi_name);
  return 0;
}

void open(const Registry& registry, char* name, bool print) {
  DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
  DAT_IA_HANDLE ia = DAT_HANDLE_NULL;
  REQUIRE(dat_ia_openv, name, 8, &async_evd, &ia, DAT_VERSION_MAJOR, DAT_VERSION_MINOR, DAT_THREADSAFE);
  DAT_EVD_PARAM evd{};
  REQUIRE(dat_evd_query, async_evd, DAT_EVD_FIELD_ALL, &evd);
  if (evd.ia_handle != ia) die("dat_evd_query", "it names another IA");
  if (print) dl_iterate_phdr(print_if_provider, nullptr);
  REQUIRE(dat_ia_close, ia, DAT_CLOSE_ABRUPT_FLAG);
}

void open_together(const Registry& registry, char* name, std::span<char*> kinds) {
  struct Opened {
    DAT_IA_HANDLE ia = DAT_HANDLE_NULL;
    DAT_IA_ATTR attr{};
    bool is_query = false;
  };
  std::vector<Opened> all;
  for (const char* kind : kinds) {
    Opened& opened = all.emplace_back(Opened{.is_query = std::strcmp(kind, "query") == 0});
    if (opened.is_query) {
      REQUIRE(dat_extension_op, nullptr, DAT_IB_OPEN_QUERY_OP, name, &opened.ia, DAT_IA_ATTR_MASK{DAT_IA_FIELD_ALL},
              &opened.attr, DAT_PROVIDER_ATTR_MASK{0}, nullptr);
    } else {
      DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
      const auto minor = static_cast<DAT_UINT32>(std::strtoul(kind + std::strlen("2."), nullptr, 10));
      const DAT_BOOLEAN thread_safe = std::strstr(kind, "-threadsafe") != nullptr ? DAT_TRUE : DAT_FALSE;
      REQUIRE(dat_ia_openv, name, 8, &async_evd, &opened.ia, DAT_VERSION_MAJOR, minor, thread_safe);
    }
  }
  for (Opened& opened : all) {
    if (!opened.is_query) REQUIRE(dat_ia_query, opened.ia, nullptr, DAT_IA_FIELD_ALL, &opened.attr, 0, nullptr);
    std::puts(inet_ntoa(reinterpret_cast<const sockaddr_in*>(opened.attr.ia_address_ptr)->sin_addr));
    if (opened.is_query) {
      REQUIRE(dat_extension_op, opened.ia, DAT_IB_CLOSE_QUERY_OP);
    } else {
      REQUIRE(dat_ia_close, opened.ia, DAT_CLOSE_ABRUPT_FLAG);
    }
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count == 3 && std::strcmp(arguments[2], "list") == 0) {
    list(Registry(arguments[1]));
  } else if (count == 4 && std::strcmp(arguments[2], "open") == 0) {
    for (const bool last : {false, true}) open(Registry(arguments[1]), arguments[3], last);
  } else if (count > 4 && std::strcmp(arguments[2], "together") == 0) {
    open_together(Registry(arguments[1]), arguments[3], {arguments + 4, arguments + count});
  } else {
    die("usage", "consumer LIBDAT2 list | consumer LIBDAT2 open NAME | consumer LIBDAT2 together NAME KIND...");
  }
}
