/* The scalar and socket types that both versions of the interface are built on. */
#ifndef _DAT_COMMON_PLATFORM_H_
#define _DAT_COMMON_PLATFORM_H_

#include <stddef.h>
#include <stdint.h>
#include <stdio.h> /* Existing programs count on getting it from here. */
#include <sys/socket.h>
#include <sys/types.h>

typedef int DAT_COUNT;
typedef uint32_t DAT_UINT32;
typedef uint64_t DAT_UINT64;
typedef unsigned long long DAT_UVERYLONG;
typedef void* DAT_PVOID;
typedef DAT_UINT64 DAT_PADDR;

/* Addresses are passed as for the socket calls: the storage is as large as the family needs. */
typedef struct sockaddr DAT_SOCK_ADDR;
typedef struct sockaddr_in6 DAT_SOCK_ADDR6;
#define DAT_AF_INET AF_INET
#define DAT_AF_INET6 AF_INET6

/* Buffers aligned to this transfer fastest. */
#ifndef DAT_OPTIMAL_ALIGNMENT
#define DAT_OPTIMAL_ALIGNMENT 256
#endif

/* Annotations that existing programs use in their own declarations. */
#ifndef IN
#define IN
#endif
#ifndef OUT
#define OUT
#endif
#ifndef INOUT
#define INOUT
#endif

#endif
