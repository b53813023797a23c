if HAVE_GTEST
check_PROGRAMS += test/shm/shm-test test/shm/sandboxed
endif

test_shm_shm_test_SOURCES = \
	test/shm/addresses_test.cpp \
	test/shm/copies_test.cpp \
	test/shm/delivery_test.cpp \
	test/shm/engines_test.cpp \
	test/shm/first_receives_test.cpp \
	test/shm/peers_test.cpp \
	test/shm/sandbox.cpp test/shm/sandbox.hpp \
	test/shm/streams_test.cpp \
	test/shm/two_processes.hpp
test_shm_shm_test_LDADD = $(SUPPORT_LIBS) $(TEST_LIBS)
test_shm_shm_test_LDFLAGS = $(TEST_LINK_FLAGS)

test_shm_sandboxed_SOURCES = test/shm/sandboxed.cpp test/shm/sandbox.cpp
test_shm_sandboxed_LDFLAGS = $(TEST_LINK_FLAGS)
EXTRA_test_shm_sandboxed_DEPENDENCIES = test/conformance/conformance
