/* The return codes, with their values in DAT 2.0. */
#ifndef _DAT_ERROR_H_
#define _DAT_ERROR_H_

#include <dat2/udat_config.h>

#include <dat2/common/errors.h>

#endif
