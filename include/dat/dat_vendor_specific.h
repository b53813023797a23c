/* DAT reserves this header for a vendor's own definitions. Dapple has none. */
#ifndef _DAT_VENDOR_SPECIFIC_H_
#define _DAT_VENDOR_SPECIFIC_H_

#include <dat/dat_platform_specific.h>

#endif
