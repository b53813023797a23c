/* How providers join the registry. Dapple takes only those of DAT 2.0, and serves 1.2 programs with them. Adding one
 * for DAT 1 gives DAT_MODEL_NOT_SUPPORTED. */
#ifndef _DAT_REGISTRY_H_
#define _DAT_REGISTRY_H_

#include <dat/udat_redirection.h>

#include <dat2/common/registry.h>

#endif
