/* For providers: how they join the registry, and what they may ask it. */
#ifndef _DAT_REGISTRY_H_
#define _DAT_REGISTRY_H_

#include <dat2/udat_redirection.h>

#include <dat2/common/registry.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Turns the consumer's handle of an open IA into the provider's, and the provider's into the consumer's. */
DAT_RETURN dats_get_ia_handle(DAT_IA_HANDLE handle, DAT_IA_HANDLE* counterpart);

typedef enum dat_ha_relationship {
  DAT_HA_FALSE,
  DAT_HA_TRUE,
  DAT_HA_UNKNOWN,     /* Neither provider could be asked. */
  DAT_HA_CONFLICTING, /* The two disagree. */
  DAT_HA_EXTENSION_BASE
} DAT_HA_RELATIONSHIP;

/* Asks the providers of two adapters whether they back each other up for high availability. A name that is not known
 * gives DAT_PROVIDER_NOT_FOUND. */
DAT_RETURN dat_registry_providers_related(const DAT_NAME_PTR first, const DAT_NAME_PTR second,
                                          DAT_HA_RELATIONSHIP* relationship);

#ifdef __cplusplus
}
#endif

#endif
