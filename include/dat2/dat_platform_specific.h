/* The scalar and socket types that the interface is built on. */
#ifndef _DAT_PLATFORM_SPECIFIC_H_
#define _DAT_PLATFORM_SPECIFIC_H_

#include <dat2/common/platform.h>

typedef int DAT_FD;

/* The three arguments of socket(2). */
typedef struct dat_comm {
  int domain;
  int type;
  int protocol;
} DAT_COMM;

/* An IA handle is a small number, not an address. */
#define DAT_IA_HANDLE_TO_UL(handle) ((unsigned long)(handle))
#define DAT_UL_TO_IA_HANDLE(number) ((DAT_IA_HANDLE)(number))

/* Annotations that existing programs use in their own declarations. */
#define DAT_API
#define DAT_EXPORT extern

#endif
