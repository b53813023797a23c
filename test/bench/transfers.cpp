// Latency and bandwidth through DAT, between two processes. Every completion is dequeued.
#include <algorithm>

#include "test/bench/link.hpp"
#include "test/bench/measures.hpp"
#include "test/bench/write_latency.hpp"

namespace dapple::bench {
namespace {

// Connecting has already delivered the pattern once.
void clear_sink(Link& link) {
  link.role.meet();
  std::fill_n(link.sink.data(), link.sink.size(), 0);
  link.role.meet();
}

template <void (Side::*Post)(DAT_EP_HANDLE)>
void report_stream(const Settings& settings, Link& link) {
  DAT_EP_HANDLE ep = link.endpoints.front();
  const auto stream = [&](uint32_t times) {
    for (uint32_t i = 0; i < times; ++i) {
      link.finish_requests(settings.window - 1);
      (link.*Post)(ep);
    }
    link.finish_requests();
    // The clock runs until the receiver has taken the last message too.
    if (Post == &Side::send) link.role.channel.await();
  };
  report("ns", time_each(settings, stream));
}

void receive_stream(const Settings& settings, Link& link) {
  DAT_EP_HANDLE ep = link.endpoints.front();
  for (uint32_t posted = Link::kReceivesAhead; posted < settings.window; ++posted) link.receive(ep);
  for (const uint32_t times : {settings.warm_up(), settings.count}) {
    for (uint32_t i = 0; i < times; ++i) {
      link.take_message();
      link.receive(ep);
    }
    link.role.channel.notify();
  }
}

}  // namespace

void send_latency(const Settings& settings) {
  over_link(settings, [&](Link& link) {
    clear_sink(link);
    const size_t first = (settings.endpoints - settings.active) / 2;
    const double round_trip =
        time_each(settings, [&](uint32_t times) { link.ping_pong(times, first, settings.active); });
    link.require_delivery();
    if (link.role.leads) report("ns", round_trip / 2);
  });
}

void send_stream(const Settings& settings) {
  over_link(settings, [&](Link& link) {
    clear_sink(link);
    if (link.role.leads) return report_stream<&Side::send>(settings, link);
    receive_stream(settings, link);
    link.require_delivery();
  });
}

// NetPIPE's default mode, in which sends give no completion, and the EVD has a CNO that nobody waits on.
void watched_send_latency(const Settings& settings) {
  over_link(settings, [&](Link& link) {
    const test::Cno cno = link.ia.make_cno();
    REQUIRE_OK(dat_evd_modify_cno(link.completions, cno));
    DAT_EP_HANDLE ep = link.endpoints.front();
    const auto take = [&] {
      link.take_message();
      link.receive(ep);
    };
    report_write_latency(
        settings, link.role, link.source.bytes(), link.sink.bytes(), [&] { link.send_silently(ep); }, Nothing{}, take);
  });
}

void polled_write_latency(const Settings& settings) {
  over_link(settings, [&](Link& link) {
    DAT_EP_HANDLE ep = link.endpoints.front();
    const auto write = [&] {
      link.write(ep);
      link.finish_requests(Link::kUnfinishedSends);
    };
    report_write_latency(settings, link.role, link.source.bytes(), link.sink.bytes(), write, [&] { link.poll(); });
    link.finish_requests();
  });
}

void write_latency(const Settings& settings) {
  over_link(settings, [&](Link& link) {
    DAT_EP_HANDLE ep = link.endpoints.front();
    report_write_latency(settings, link.role, link.source.bytes(), link.sink.bytes(), [&] {
      link.write(ep);
      link.finish_requests();
    });
  });
}

void write_stream(const Settings& settings) {
  over_link(settings, [&](Link& link) {
    clear_sink(link);
    if (link.role.leads) report_stream<&Side::write>(settings, link);
    link.role.meet();
    if (!link.role.leads) link.require_delivery();
  });
}

void polled_write_stream(const Settings& settings) {
  over_link(settings, [&](Link& link) {
    clear_sink(link);
    if (link.role.leads) {
      report_stream<&Side::write>(settings, link);
      link.set_length(0);
      link.send(link.endpoints.front());
      return link.finish_requests();
    }
    link.take_message();
    link.require_delivery();
  });
}

void read_stream(const Settings& settings) {
  over_link(settings, [&](Link& link) {
    clear_sink(link);
    if (!link.role.leads) return;
    report_stream<&Side::read>(settings, link);
    link.require_delivery();
  });
}

}  // namespace dapple::bench
