# The verbs data path, which both connectors share.
noinst_LTLIBRARIES += dapl/openib/libverbs.la
dapl_openib_libverbs_la_CXXFLAGS = $(PROVIDER_CXXFLAGS) $(VERBS_CFLAGS)
dapl_openib_libverbs_la_LINK = $(LIBRARY_LINK)
dapl_openib_libverbs_la_SOURCES = \
	dapl/openib/completion_chain.cpp dapl/openib/completion_chain.hpp \
	dapl/openib/completion_queue.cpp \
	dapl/openib/device.cpp dapl/openib/device.hpp \
	dapl/openib/fork_marks.cpp dapl/openib/fork_marks.hpp \
	dapl/openib/memory.cpp dapl/openib/memory.hpp \
	dapl/openib/post.cpp \
	dapl/openib/post_fixes.cpp dapl/openib/post_fixes.hpp \
	dapl/openib/queue_pair.cpp \
	dapl/openib/queues.hpp \
	dapl/openib/retirement.cpp \
	dapl/openib/settings.cpp dapl/openib/settings.hpp \
	dapl/openib/shared_queue.cpp \
	dapl/openib/traits.cpp dapl/openib/traits.hpp

lib_LTLIBRARIES += libdaplofa.la
libdaplofa_la_CXXFLAGS = $(PROVIDER_CXXFLAGS) $(VERBS_CFLAGS) $(RDMACM_CFLAGS)
libdaplofa_la_LIBADD = dapl/openib/libverbs.la $(PROVIDER_LIBADD) $(RDMACM_LIBS) $(VERBS_LIBS)
libdaplofa_la_LINK = $(PROVIDER_LINK) -Wl,--version-script=$(srcdir)/dapl/openib/cma/exports.map
EXTRA_libdaplofa_la_DEPENDENCIES = dapl/openib/cma/exports.map
EXTRA_DIST += dapl/openib/cma/exports.map
libdaplofa_la_SOURCES = \
	dapl/openib/cma/cma.hpp \
	dapl/openib/cma/device.cpp \
	dapl/openib/cma/link.cpp \
	dapl/openib/cma/versions.cpp dapl/openib/cma/versions.hpp

lib_LTLIBRARIES += libdaploscm.la
libdaploscm_la_CXXFLAGS = $(PROVIDER_CXXFLAGS) $(VERBS_CFLAGS)
libdaploscm_la_LIBADD = dapl/openib/libverbs.la $(PROVIDER_LIBADD) $(VERBS_LIBS)
libdaploscm_la_LINK = $(PROVIDER_LINK) -Wl,--version-script=$(srcdir)/dapl/openib/scm/exports.map
EXTRA_libdaploscm_la_DEPENDENCIES = dapl/openib/scm/exports.map
EXTRA_DIST += dapl/openib/scm/exports.map
libdaploscm_la_SOURCES = \
	dapl/openib/scm/device.cpp dapl/openib/scm/device.hpp \
	dapl/openib/scm/gids.cpp dapl/openib/scm/gids.hpp \
	dapl/openib/scm/link.cpp dapl/openib/scm/link.hpp \
	dapl/openib/scm/listener.cpp \
	dapl/openib/scm/path.cpp dapl/openib/scm/path.hpp \
	dapl/openib/scm/removal_watch.cpp dapl/openib/scm/removal_watch.hpp \
	dapl/openib/scm/wire.cpp dapl/openib/scm/wire.hpp
