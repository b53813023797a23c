# Parts of the providers that are pure functions, tested without a device.
if HAVE_GTEST
check_PROGRAMS += test/core/core-test
endif

test_core_core_test_SOURCES = test/core/feed.hpp test/core/state_machine_test.cpp test/core/wire_test.cpp \
	dapl/core/endpoint/state_machine.cpp dapl/openib/scm/wire.cpp
test_core_core_test_LDADD = dat/os/libos.la $(TEST_LIBS)
test_core_core_test_LDFLAGS = $(TEST_LINK_FLAGS)

EXTRA_DIST += test/core/fuzz test/core/wire_fuzzer.cpp
