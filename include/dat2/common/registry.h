/* For providers: how they join the registry. */
#ifndef _DAT_COMMON_REGISTRY_H_
#define _DAT_COMMON_REGISTRY_H_

#ifdef __cplusplus
extern "C" {
#endif

/* A provider library exports these two. The registry calls the first before it opens an entry for the first time, with
 * the adapter parameters of the entry's dat.conf line; the provider answers with dat_registry_add_provider. It calls
 * the second when it is done with the entry; the provider answers with dat_registry_remove_provider.
 * An init that fails for want of memory says so by leaving ENOMEM in errno. */
typedef void (*DAT_PROVIDER_INIT_FUNC)(const DAT_PROVIDER_INFO* info, const char* instance_data);
typedef void (*DAT_PROVIDER_FINI_FUNC)(const DAT_PROVIDER_INFO* info);
#define DAT_PROVIDER_INIT_FUNC_NAME dat_provider_init
#define DAT_PROVIDER_FINI_FUNC_NAME dat_provider_fini
#define DAT_PROVIDER_INIT_FUNC_STR "dat_provider_init"
#define DAT_PROVIDER_FINI_FUNC_STR "dat_provider_fini"

/* Makes `provider` serve the entry `info`, which needs no dat.conf line. The table must stay in place until it is
 * removed. An entry that has a provider already gives DAT_PROVIDER_ALREADY_REGISTERED. */
DAT_RETURN dat_registry_add_provider(const DAT_PROVIDER* provider, const DAT_PROVIDER_INFO* info);

/* Undoes that. Gives DAT_PROVIDER_IN_USE while the adapter is open, and DAT_PROVIDER_NOT_FOUND if `provider` does not
 * serve the entry. */
DAT_RETURN dat_registry_remove_provider(const DAT_PROVIDER* provider, const DAT_PROVIDER_INFO* info);

#ifdef __cplusplus
}
#endif

#endif
