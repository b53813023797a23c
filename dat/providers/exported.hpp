// The public declarations, with the visibility that their definitions need. Entry-point files include this first.
#pragma once

#pragma GCC visibility push(default)
#include <dat2/dat_cache.h>
#include <dat2/dat_heap.h>
#include <dat2/dat_ib_extensions.h>
#include <dat2/dat_registry.h>
#include <dat2/udat.h>
#pragma GCC visibility pop
