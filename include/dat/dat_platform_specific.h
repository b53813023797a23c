/* The scalar and socket types that the interface is built on. */
#ifndef _DAT_PLATFORM_SPECIFIC_H_
#define _DAT_PLATFORM_SPECIFIC_H_

#include <dat2/common/platform.h>

#endif
