/* The version of the interface, and what dat_ia_open asks the registry for. */
#ifndef _UDAT_CONFIG_H_
#define _UDAT_CONFIG_H_

#include <dat/dat_platform_specific.h>

#define DAT_VERSION_MAJOR 1
#define DAT_VERSION_MINOR 2

/* This only selects among dat.conf lines, which by convention say "nonthreadsafe"; a build flag must not make them
 * all unreachable. Dapple's providers are thread-safe regardless. */
#undef DAT_THREADSAFE
#define DAT_THREADSAFE DAT_FALSE

#endif
