if HAVE_GTEST
check_PROGRAMS += test/tools/tools-test
test_tools_tools_test_SOURCES = \
	test/tools/dapltest_test.cpp test/tools/dtest_test.cpp test/tools/fabric_test.cpp \
	test/tools/fake_umad.cpp test/tools/fake_umad.hpp test/tools/thrown.hpp
test_tools_tools_test_LDADD = dtest/libacceptance.la dtest/libfabric.la dtest/libtransfer.la libdat2.la $(UMAD_LIBS) $(TEST_LIBS)
test_tools_tools_test_LDFLAGS = $(TEST_LINK_FLAGS)
endif

check_PROGRAMS += test/tools/watch-removal
test_tools_watch_removal_SOURCES = test/tools/watch_removal.cpp
test_tools_watch_removal_LDADD = dtest/libfabric.la dtest/libtransfer.la libdat2.la $(UMAD_LIBS)
test_tools_watch_removal_LDFLAGS = $(TEST_LINK_FLAGS)

check_PROGRAMS += test/tools/stranger
test_tools_stranger_SOURCES = test/tools/stranger.cpp
test_tools_stranger_LDADD = dtest/libacceptance.la dtest/libtransfer.la libdat2.la
test_tools_stranger_LDFLAGS = $(TEST_LINK_FLAGS)

# Libtool makes a shared object only of what has a place to be installed.
check_LTLIBRARIES += test/tools/spoiler.la
test_tools_spoiler_la_SOURCES = test/tools/spoiler.c
test_tools_spoiler_la_LDFLAGS = -module -avoid-version -rpath $(libdir)

EXTRA_DIST += test/tools/common.sh test/tools/dtest-cases test/tools/dtest-pairs test/tools/datinfo-cases \
	test/tools/datinfo-guest test/tools/subnet test/tools/example test/tools/dapltest-cases test/tools/old-names
