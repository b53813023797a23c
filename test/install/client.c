/* A plain C consumer of an installed Dapple: opens the embedded adapter, and prints where its libraries came from. */
#define _GNU_SOURCE
#ifdef USE_DAT_1
#include <dat/udat.h>
#else
#include <dat2/udat.h>
#endif
#include <link.h>
#include <stdio.h>
#include <string.h>

static int print_library(struct dl_phdr_info* library, size_t size, void* unused) {
  (void)size;
  (void)unused;
  if (strstr(library->dlpi_name, "/libdat") || strstr(library->dlpi_name, "/libdapl")) puts(library->dlpi_name);
  return 0;
}

int main(void) {
  DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
  DAT_IA_HANDLE ia = DAT_HANDLE_NULL;
  DAT_RETURN result = dat_ia_open("ofa-v2-shm", 8, &async_evd, &ia);
  if (result == DAT_SUCCESS) {
    dl_iterate_phdr(print_library, NULL);
    result = dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG);
  }
  if (result != DAT_SUCCESS) fprintf(stderr, "DAT error %#x\n", result);
  return result != DAT_SUCCESS;
}
