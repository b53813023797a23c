/* Another name for <dat/dat_redirection.h>. DAT keeps two because it also defines a kernel interface. */
#ifndef _UDAT_REDIRECTION_H_
#define _UDAT_REDIRECTION_H_

#include <dat/dat_redirection.h>

#endif
