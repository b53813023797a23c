dat2includedir = $(includedir)/dat2
dat2include_HEADERS = \
	include/dat2/dat.h \
	include/dat2/dat_cache.h \
	include/dat2/dat_error.h \
	include/dat2/dat_heap.h \
	include/dat2/dat_ib_extensions.h \
	include/dat2/dat_platform_specific.h \
	include/dat2/dat_redirection.h \
	include/dat2/dat_registry.h \
	include/dat2/dat_vendor_specific.h \
	include/dat2/udat.h \
	include/dat2/udat_config.h \
	include/dat2/udat_redirection.h \
	include/dat2/udat_vendor_specific.h

dat2commondir = $(includedir)/dat2/common
dat2common_HEADERS = \
	include/dat2/common/calls.h \
	include/dat2/common/errors.h \
	include/dat2/common/platform.h \
	include/dat2/common/registry.h \
	include/dat2/common/table.h \
	include/dat2/common/types.h

dat1includedir = $(includedir)/dat
dat1include_HEADERS = \
	include/dat/dat.h \
	include/dat/dat_error.h \
	include/dat/dat_layouts.h \
	include/dat/dat_platform_specific.h \
	include/dat/dat_redirection.h \
	include/dat/dat_registry.h \
	include/dat/dat_vendor_specific.h \
	include/dat/udat.h \
	include/dat/udat_config.h \
	include/dat/udat_redirection.h \
	include/dat/udat_vendor_specific.h
