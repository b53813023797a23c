// Listing, opening and closing IAs. The program knows an open IA by a number, and its provider stays loaded until it is
// closed.
#pragma once

#include <dat2/udat.h>

#include <cstdarg>

namespace dapple::registry {

struct Request {
  char* name;
  DAT_UINT32 major = DAT_VERSION_MAJOR;
  DAT_UINT32 minor = DAT_VERSION_MINOR;
  DAT_BOOLEAN thread_safe = DAT_THREADSAFE;
};

// As dat_registry_list_providers, for a program of DAT `major`.
DAT_RETURN list_adapters(DAT_UINT32 major, DAT_COUNT capacity, DAT_COUNT* count, DAT_PROVIDER_INFO* list[]);

DAT_RETURN open_adapter(const Request& request, DAT_COUNT async_evd_length, DAT_EVD_HANDLE* async_evd,
                        DAT_IA_HANDLE* ia);
DAT_RETURN close_adapter(DAT_IA_HANDLE ia, DAT_CLOSE_FLAGS flags);

// `arguments` are those of dat_extension_op that follow the operation.
DAT_RETURN open_query(va_list arguments);
DAT_RETURN close_query(DAT_IA_HANDLE ia, va_list arguments);

// Whether `name` can be the name of an adapter.
bool is_valid_name(const char* name);

}  // namespace dapple::registry
