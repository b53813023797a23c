/* The return codes, with their values in DAT 1.2. */
#ifndef _DAT_ERROR_H_
#define _DAT_ERROR_H_

#include <dat/udat_config.h>

#include <dat2/common/errors.h>

#endif
