check_LTLIBRARIES += test/drivers/libshim.la
if HAVE_GTEST
check_PROGRAMS += test/drivers/addresses-test test/drivers/fork-marks-test test/drivers/traits-test
endif
EXTRA_DIST += test/drivers/cross test/drivers/report test/drivers/suites test/drivers/with-profile

test_drivers_libshim_la_SOURCES = \
	test/drivers/profiles.hpp test/drivers/shim/connections.cpp test/drivers/shim/device.cpp \
	test/drivers/shim/port.cpp test/drivers/shim/queues.cpp test/drivers/shim/shim.hpp
test_drivers_libshim_la_CXXFLAGS = $(AM_CXXFLAGS) $(VERBS_CFLAGS) $(RDMACM_CFLAGS)
test_drivers_libshim_la_LIBADD = $(RDMACM_LIBS) $(VERBS_LIBS)
test_drivers_libshim_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)

test_drivers_addresses_test_SOURCES = test/drivers/addresses_test.cpp
test_drivers_addresses_test_LDADD = $(SUPPORT_LIBS) $(TEST_LIBS)
test_drivers_addresses_test_LDFLAGS = $(TEST_LINK_FLAGS)

test_drivers_fork_marks_test_SOURCES = \
	test/drivers/fork_marks_test.cpp test/memory/allocator_entries.cpp test/memory/locked_allocator.cpp
test_drivers_fork_marks_test_LDADD = $(SUPPORT_LIBS) $(TEST_LIBS)
test_drivers_fork_marks_test_LDFLAGS = $(TEST_LINK_FLAGS) -export-dynamic

test_drivers_traits_test_SOURCES = \
	test/conformance/profile.cpp test/drivers/traits_test.cpp test/memory/allocator_entries.cpp \
	test/memory/locked_allocator.cpp
test_drivers_traits_test_LDADD = $(SUPPORT_LIBS) $(TEST_LIBS)
test_drivers_traits_test_LDFLAGS = $(TEST_LINK_FLAGS) -export-dynamic

# Every profile and the other processors. SUITES chooses among them.
.PHONY: check-drivers
check-drivers:
	set -f; DAPPLE_SUITES=$(abs_srcdir)/test/drivers/suites $(srcdir)/test/run --build . $(SUITES)
