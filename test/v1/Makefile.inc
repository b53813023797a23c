# The tests of libdat.so.1. Those of test/conformance and test/memory are compiled again, with the headers of DAT 1.2.
if HAVE_GTEST
check_PROGRAMS += test/v1/conformance test/v1/hooks-test
endif

test_v1_conformance_CPPFLAGS = $(V1_CPPFLAGS)
test_v1_conformance_LDADD = $(SUPPORT_V1_LIBS)
test_v1_conformance_LDFLAGS = $(TEST_LINK_FLAGS)
test_v1_conformance_SOURCES = \
	test/conformance/concurrency.cpp \
	test/conformance/endpoint_test.cpp \
	test/conformance/evd_test.cpp \
	test/conformance/main.cpp \
	test/conformance/profile.cpp \
	test/conformance/scenes.cpp \
	test/conformance/service_point_test.cpp \
	test/conformance/shared_queue_test.cpp \
	test/conformance/transfer_test.cpp \
	test/v1/layout_test.cpp \
	test/v1/memory_test.cpp \
	test/v1/result_test.cpp

test_v1_hooks_test_CPPFLAGS = $(V1_CPPFLAGS)
test_v1_hooks_test_SOURCES = $(test_memory_hooks_test_SOURCES)
test_v1_hooks_test_LDADD = $(SUPPORT_V1_LIBS) $(TEST_LIBS)
test_v1_hooks_test_LDFLAGS = $(TEST_LINK_FLAGS) -export-dynamic

check_PROGRAMS += test/v1/host
test_v1_host_SOURCES = test/v1/host.c
test_v1_host_LDFLAGS = $(TEST_LINK_FLAGS)

check_LTLIBRARIES += test/v1/half1.la test/v1/half2.la
test_v1_half1_la_SOURCES = test/v1/half.c
test_v1_half1_la_CPPFLAGS = $(V1_CPPFLAGS)
test_v1_half1_la_LIBADD = libdat.la
test_v1_half1_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir) -Wl,--as-needed
test_v1_half2_la_SOURCES = test/v1/half.c
test_v1_half2_la_LIBADD = libdat2.la
test_v1_half2_la_LDFLAGS = $(test_v1_half1_la_LDFLAGS)

EXTRA_DIST += test/v1/programs
