// The tests of DAPL's dtest, step for step as it runs them, so that it can be the other end.
//
// Each end sends a note, which holds its buffer's address, length and key in network order, and sends it again
// wherever a step must be acknowledged. Three receives are posted for that, and all are used.
#include <dat2/dat_ib_extensions.h>
#include <endian.h>
#include <poll.h>

#include <algorithm>
#include <cstring>

#include "dtest/transfer/connecting.hpp"
#include "dtest/transfer/modes.hpp"

namespace dapple::tools {
namespace {

constexpr std::uint32_t kUsualBytes = 4 << 20;
constexpr std::uint64_t kUsualCount = 1000;
constexpr std::size_t kNoteSize = sizeof(DAT_RMR_TRIPLET);
constexpr std::size_t kNotes = 3;
constexpr int kReads = 4;
constexpr DAT_COUNT kRoundTrips = 100;
constexpr std::uint32_t kImmediate = 0x7777;
constexpr std::uint8_t kPingMark = 0x55;
constexpr std::uint8_t kPongMark = 0xaa;

// DAPL's dtest keeps changing text at the start of its buffers, and a counter in the last byte.
constexpr std::size_t kTextSize = 64;

// With -D its server expects these in turn as the first byte, and then any value.
constexpr std::uint8_t kFirstBytes[] = {0x00, 0xff, 0x55, 0xaa};

Passwords classic_passwords() {
  Passwords passwords;
  for (char i = 1; i <= 48; ++i) {
    passwords.request += i;
    passwords.reply += static_cast<char>(i + 1);
  }
  return passwords;
}

std::uint32_t announced_size(const Plan& plan) {
  return plan.bytes.value_or(plan.write_ping_pong && !plan.all_sizes && !plan.echo_data ? 1 : kUsualBytes);
}

// With -a, each size comes with its two neighbours, and the powers of two go on to the first that is not below -b.
template <class Visit>
void for_each_size(const Plan& plan, Visit visit) {
  const std::uint32_t limit = announced_size(plan);
  if (!plan.all_sizes) return visit(limit);
  const std::uint32_t step = plan.size_step;
  for (std::uint32_t size = std::max(step, 1U); step != 0 ? size <= limit : size / 2 < limit;
       size += step != 0 ? step : size) {
    if (size > 4) visit(size - 1);
    visit(size);
    if (size > 1 && size < limit) visit(size + 1);
  }
}

std::uint32_t largest_size(const Session& session) {
  std::uint32_t largest = announced_size(session.plan);
  for_each_size(session.plan, [&](std::uint32_t size) { largest = std::max(largest, size); });
  session.require_size(largest);
  return largest;
}

DAT_COUNT signal_every(const Session& session) {
  const Plan& plan = session.plan;
  const auto every =
      static_cast<DAT_COUNT>(std::min<std::uint64_t>(plan.signal_every, plan.count.value_or(kUsualCount)));
  const DAT_COUNT most = session.adapter.attributes().max_dto_per_ep;
  session.require(every <= most, format("room for %d writes in flight; give -S %d or less", every, most).c_str());
  return every;
}

class Classic {
 public:
  explicit Classic(Session& session)
      : session_(session),
        plan_(session.plan),
        size_(announced_size(plan_)),
        count_(plan_.count.value_or(kUsualCount)),
        source_(session.adapter, largest_size(session)),
        sink_(session.adapter, source_.bytes().size()),
        notes_(session.adapter, (kNotes + 1) * kNoteSize),
        link_(session.make_link(std::max(signal_every(session), kRoundTrips), signal_every(session))) {}

  void run() {
    if (!plan_.write_ping_pong) fill(sink_.bytes(), Content::untouched);
    connect();
    if (plan_.write_ping_pong) {
      for_each_size(plan_, [this](std::uint32_t size) { write_ping_pong(size); });
    } else {
      write_stream();
      if (!plan_.write_only && session_.adapter.offers("DAT_IB_RDMA_READ")) {
        read_back();
        send_ping_pong();
      }
    }
    close();
  }

 private:
  enum class Content { untouched, from_client, from_server };

  bool is_client() const { return session_.is_client(); }
  bool writes(bool client) const { return client || !plan_.one_way; }
  static Content written_by(bool client) { return client ? Content::from_client : Content::from_server; }

  void fill(Bytes bytes, Content content) const {
    if (session_.peer.is_ours()) return fill_pattern(bytes, static_cast<std::uint64_t>(content));
    std::memset(bytes.data(), content == Content::untouched ? 'a' : 'b', bytes.size());
    bytes[0] = 0;  // DAPL's dtest prints what it gets as a string.
  }

  void expect(Bytes bytes, Content content, const char* what) const {
    std::vector<std::uint8_t> wanted(bytes.size());
    fill(wanted, content);
    if (session_.peer.is_ours()) return expect_same(bytes, wanted, what);
    expect_same(bytes.first(bytes.size() - 1), wanted, what, kTextSize);
  }

  Segment note(std::size_t index) const { return notes_.part(index * kNoteSize, kNoteSize); }
  void post_notes() {
    for (std::size_t i = 0; i < kNotes; ++i) link_.post_receive(note(i));
  }
  void send_note() { link_.send(note(kNotes)); }
  void await_note() { link_.await_message(kNoteSize); }

  void connect() {
    // A client that must try again would lose receives that it had posted.
    if (!is_client()) post_notes();
    const Seconds start = now();
    establish(session_, link_.endpoint(), classic_passwords());
    if (is_client()) {
      Measurement connecting("connect", 0);
      connecting.add_sample(now() - start);
      post_notes();
      session_.report.add(connecting);
    }

    const DAT_RMR_TRIPLET own = sink_.for_peer();
    const DAT_RMR_TRIPLET sent{htobe64(own.virtual_address), htobe32(size_), htobe32(own.rmr_context)};
    std::memcpy(note(kNotes).bytes.data(), &sent, kNoteSize);
    send_note();
    await_note();
    DAT_RMR_TRIPLET got;
    std::memcpy(&got, note(0).bytes.data(), kNoteSize);
    peer_sink_ = {be64toh(got.virtual_address), be32toh(got.segment_length), be32toh(got.rmr_context)};
    if (peer_sink_.segment_length == size_) return;
    throw Failure(format("the peer's buffer has %u bytes and this one %u; give both ends the same options",
                         peer_sink_.segment_length, size_));
  }

  void write_stream() {
    const bool immediate = plan_.write_only && session_.adapter.attributes().extension_supported == DAT_EXTENSION_IB;
    const Segment data = source_.first(size_);
    fill(data.bytes, written_by(is_client()));
    session_.peer.meet("ready");

    Measurement result(plan_.one_way ? "RDMA write stream" : "RDMA write, both ways", size_);
    const Seconds start = now();
    for (std::uint64_t i = 1; writes(is_client()) && i <= count_; ++i) {
      if (immediate && i == count_) {
        link_.write_with_immediate(data, peer_sink_, kImmediate);
      } else {
        link_.write(data, peer_sink_);
      }
      session_.report.progress(result, static_cast<double>(i) / static_cast<double>(count_));
    }
    if (immediate && writes(!is_client())) link_.await_immediate(kImmediate, "the last RDMA write");
    if (is_client()) send_note();
    await_note();
    if (!is_client()) send_note();
    result.add_stream(plan_.one_way ? count_ : 2 * count_, now() - start);

    if (writes(!is_client())) expect(sink_.bytes(), written_by(!is_client()), "an RDMA write");
    if (writes(is_client())) session_.report.add(result);
  }

  void read_back() {
    Measurement result("RDMA read", size_);
    const Buffer target(session_.adapter, size_);
    for (int i = 0; i < kReads; ++i) {
      std::memset(target.bytes().data(), 0, size_);
      const Seconds start = now();
      link_.read(target.first(size_), peer_sink_, Link::Signal::now);
      link_.drain();
      result.add_sample(now() - start);
      expect(target.bytes(), writes(is_client()) ? written_by(is_client()) : Content::untouched, "an RDMA read");
    }
    send_note();
    await_note();
    session_.report.add(result);
  }

  void send_ping_pong() {
    const Segment sent = source_.first(size_);
    const Segment got = sink_.first(size_);
    for (DAT_COUNT i = 0; i < kRoundTrips; ++i) link_.post_receive(got);
    session_.peer.meet("ready");

    Measurement result("send ping-pong", size_);
    for (DAT_COUNT i = 0; i < kRoundTrips; ++i) {
      if (is_client()) {
        fill_pattern(sent.bytes, static_cast<std::uint64_t>(i));
        sent.bytes[0] = kPingMark;
      }
      const Seconds start = now();
      if (is_client()) link_.send(sent);
      link_.await_message(size_);
      // DAPL's server sleeps through the first round.
      if (is_client() && i > 0) result.add_sample((now() - start) / 2);
      if (got.bytes[0] != (is_client() ? kPongMark : kPingMark)) throw Failure("wrong first byte in a message");
      if (!is_client()) {
        got.bytes[0] = kPongMark;
        link_.send(got);
      } else if (session_.peer.is_ours()) {
        expect_same(got.bytes, sent.bytes, "an echoed message", 1);
      }
      session_.report.progress(result, static_cast<double>(i) / kRoundTrips);
    }
    session_.report.add(result);
  }

  // The last byte of each write counts the rounds, and the other end watches it.
  void await_mark(std::uint8_t& byte, std::uint8_t mark) const {
    await(session_.peer, "an RDMA write",
          [&](Seconds limit) { return spin(limit, [&] { return __atomic_load_n(&byte, __ATOMIC_ACQUIRE) == mark; }); });
  }

  void write_ping_pong(std::uint32_t size) {
    const Segment sent = source_.first(size);
    const Bytes got = sink_.bytes().first(size);
    Measurement result("RDMA write ping-pong", size);
    for (std::uint64_t round = 1; round <= count_; ++round) {
      const auto mark = static_cast<std::uint8_t>(round);
      if (!is_client()) await_mark(got.back(), mark);
      // A mark left behind would be taken for the first one of another size.
      if (round == 1) source_.bytes()[last_size_ - 1] = 0;
      if (plan_.echo_data && is_client()) fill_round(sent.bytes, round);
      if (plan_.echo_data && !is_client()) std::memcpy(sent.bytes.data(), got.data(), size);
      sent.bytes.back() = mark;
      if (!is_client() && round == count_) got.back() = 0;

      const Seconds start = now();
      link_.write(sent, peer_sink_);
      if (!is_client()) continue;
      await_mark(got.back(), mark);
      result.add_sample((now() - start) / 2);
      if (plan_.echo_data) expect_same(got, sent.bytes, "an echoed RDMA write");
      session_.report.progress(result, static_cast<double>(round) / static_cast<double>(count_));
    }
    if (is_client()) got.back() = 0;
    last_size_ = size;
    session_.report.add(result);
  }

  static void fill_round(Bytes bytes, std::uint64_t round) {
    fill_pattern(bytes, round);
    const std::uint64_t turn = (round - 1) % (std::size(kFirstBytes) + 1);
    if (turn < std::size(kFirstBytes)) bytes[0] = kFirstBytes[turn];
  }

  void close() {
    // DAPL's client does not wait for our last completion, and its server fails if we do not wait for its own.
    if (is_client() || session_.peer.is_ours()) link_.drain();
    if (is_client() && !session_.peer.is_ours()) poll(nullptr, 0, 200);
    session_.peer.meet("finished");
    disconnect(session_, link_.endpoint());
  }

  Session& session_;
  const Plan& plan_;
  std::uint32_t size_;
  std::uint64_t count_;
  Buffer source_;
  Buffer sink_;
  Buffer notes_;
  Link link_;
  DAT_RMR_TRIPLET peer_sink_{};
  std::uint32_t last_size_ = 1;
};

}  // namespace

void run_classic(Session& session) { Classic(session).run(); }

}  // namespace dapple::tools
