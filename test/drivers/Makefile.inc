if HAVE_GTEST
check_PROGRAMS += test/drivers/fork-marks-test
endif

test_drivers_fork_marks_test_SOURCES = \
	test/drivers/fork_marks_test.cpp test/memory/allocator_entries.cpp test/memory/locked_allocator.cpp
test_drivers_fork_marks_test_LDADD = $(SUPPORT_LIBS) $(TEST_LIBS)
test_drivers_fork_marks_test_LDFLAGS = $(TEST_LINK_FLAGS) -export-dynamic
