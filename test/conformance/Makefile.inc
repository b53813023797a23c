if HAVE_GTEST
check_PROGRAMS += test/conformance/conformance
endif

# The suite that datinfo --conformance runs. Only `make install-conformance` builds and installs it.
EXTRA_PROGRAMS += test/conformance/installed
test_conformance_installed_SOURCES = $(test_conformance_conformance_SOURCES)
test_conformance_installed_LDADD = $(SUPPORT_LIBS)
CLEANFILES += test/conformance/installed$(EXEEXT)

.PHONY: install-conformance
install-conformance: test/conformance/installed$(EXEEXT)
	$(MKDIR_P) "$(DESTDIR)$(pkglibexecdir)"
	$(LIBTOOL) --mode=install $(INSTALL_PROGRAM) $< "$(DESTDIR)$(pkglibexecdir)/conformance"

uninstall-hook:
	rm -f "$(DESTDIR)$(pkglibexecdir)/conformance"

test_conformance_conformance_LDADD = $(SUPPORT_LIBS)
test_conformance_conformance_LDFLAGS = $(TEST_LINK_FLAGS)
test_conformance_conformance_SOURCES = \
	test/conformance/adapter_test.cpp \
	test/conformance/client_test.cpp \
	test/conformance/cno_test.cpp \
	test/conformance/concurrency.cpp \
	test/conformance/concurrency.hpp \
	test/conformance/connection_test.cpp \
	test/conformance/datagram_test.cpp \
	test/conformance/endpoint_test.cpp \
	test/conformance/evd_sharing_test.cpp \
	test/conformance/evd_test.cpp \
	test/conformance/extension_test.cpp \
	test/conformance/failed_connect_test.cpp \
	test/conformance/fork_test.cpp \
	test/conformance/forks.hpp \
	test/conformance/handle_test.cpp \
	test/conformance/key_test.cpp \
	test/conformance/limit_test.cpp \
	test/conformance/main.cpp \
	test/conformance/memory_test.cpp \
	test/conformance/process_test.cpp \
	test/conformance/profile.cpp \
	test/conformance/profile.hpp \
	test/conformance/property_test.cpp \
	test/conformance/query_test.cpp \
	test/conformance/rlimit_test.cpp \
	test/conformance/scenes.cpp \
	test/conformance/scenes.hpp \
	test/conformance/service_point_test.cpp \
	test/conformance/shared_queue_test.cpp \
	test/conformance/signal_test.cpp \
	test/conformance/state_table_test.cpp \
	test/conformance/teardown_test.cpp \
	test/conformance/thread_test.cpp \
	test/conformance/transfer_test.cpp \
	test/conformance/window_test.cpp \
	test/memory/footprint.cpp
