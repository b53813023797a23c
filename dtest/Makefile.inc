# Both programs move data: datinfo --check runs dtest's own test on each adapter.
noinst_LTLIBRARIES += dtest/libtransfer.la
dtest_libtransfer_la_SOURCES = \
	dtest/common/adapter.cpp dtest/common/adapter.hpp dtest/common/calls.cpp dtest/common/calls.hpp \
	dtest/common/child.cpp dtest/common/child.hpp dtest/common/clock.hpp dtest/common/command_line.cpp \
	dtest/common/command_line.hpp dtest/common/text.cpp \
	dtest/common/text.hpp dtest/transfer/endpoint.cpp dtest/transfer/endpoint.hpp dtest/transfer/latency.cpp \
	dtest/transfer/latency.hpp dtest/transfer/link.cpp dtest/transfer/link.hpp dtest/transfer/meeting.cpp \
	dtest/transfer/meeting.hpp dtest/transfer/memory.cpp dtest/transfer/memory.hpp \
	dtest/transfer/mode_atomic.cpp dtest/transfer/mode_classic.cpp dtest/transfer/mode_connect.cpp \
	dtest/transfer/mode_datagram.cpp dtest/transfer/mode_sizes.cpp dtest/transfer/mode_srq.cpp \
	dtest/transfer/modes.hpp dtest/transfer/options.cpp dtest/transfer/options.hpp dtest/transfer/peer.cpp \
	dtest/transfer/peer.hpp dtest/transfer/queue.cpp dtest/transfer/queue.hpp dtest/transfer/report.cpp \
	dtest/transfer/report.hpp dtest/transfer/roles.cpp dtest/transfer/roles.hpp dtest/transfer/session.cpp \
	dtest/transfer/session.hpp
dtest_libtransfer_la_CXXFLAGS = $(PROGRAM_CXXFLAGS) $(JSON_CFLAGS)

bin_PROGRAMS += dtest/dtest
dtest_dtest_SOURCES = dtest/dtest.cpp
dtest_dtest_CXXFLAGS = $(PROGRAM_CXXFLAGS) $(JSON_CFLAGS)
dtest_dtest_LDADD = dtest/libtransfer.la libdat2.la

noinst_LTLIBRARIES += dtest/libfabric.la
dtest_libfabric_la_SOURCES = \
	dtest/fabric/mad_agent.cpp dtest/fabric/mad_agent.hpp dtest/fabric/subnet.cpp dtest/fabric/subnet.hpp
dtest_libfabric_la_CXXFLAGS = $(PROGRAM_CXXFLAGS) $(JSON_CFLAGS) $(UMAD_CFLAGS)

bin_PROGRAMS += dtest/datinfo
dtest_datinfo_SOURCES = dtest/datinfo.cpp \
	dtest/info/attributes.cpp dtest/info/check.cpp dtest/info/check_config.cpp dtest/info/check_hardware.cpp \
	dtest/info/check_transfer.cpp dtest/info/checks.hpp dtest/info/commands.hpp dtest/info/inventory.cpp \
	dtest/info/inventory.hpp dtest/info/list.cpp dtest/info/path.cpp dtest/info/properties.cpp \
	dtest/info/properties.hpp dtest/info/write_conf.cpp
dtest_datinfo_CXXFLAGS = $(PROGRAM_CXXFLAGS) $(JSON_CFLAGS) $(UMAD_CFLAGS)
dtest_datinfo_LDADD = dtest/libfabric.la dtest/libtransfer.la dat/libcatalog.la dat/os/libos.la libdat2.la \
	$(UMAD_LIBS)
