// The limit tests make objects of one kind until the adapter runs out or -m is reached, and free them again.
// Running out is a result. Any other error is a failure, and so is getting none at all.
#include <algorithm>
#include <cinttypes>
#include <deque>

#include "dtest/acceptance/cases.hpp"
#include "dtest/acceptance/objects.hpp"
#include "dtest/acceptance/roles.hpp"
#include "dtest/acceptance/threads.hpp"
#include "dtest/common/link.hpp"

namespace dapple::tools::acceptance {
namespace {

constexpr std::size_t kBufferSize = 4096;
constexpr std::uint64_t kLargestRegion = 1U << 30;

// Its port is below the server's on every provider, with room for many more.
constexpr DAT_CONN_QUAL kFirstQualifier = 20000;

// One of the -w openings of the adapter, over which the objects are spread.
struct Opening {
  Opening(CallLog& log, const std::string& name) : adapter(log, {name}), dispatchers(adapter) {}

  Handle make_endpoint() const { return acceptance::make_endpoint(adapter, adapter.zone(), dispatchers); }

  Adapter adapter;
  Dispatchers dispatchers;
};

class Search {
 public:
  Search(const Options& options, CallLog& log, Output& output, CaseResult& result)
      : options_(options), log_(log), output_(output), result_(result) {}

  void adapters() {
    std::deque<Handle> made;
    count_up(options_.maximum, [&] { made.push_back(open_adapter(log_, options_.adapter)); });
  }
  void zones() {
    spread([](const Opening& opening) { return make_zone(opening.adapter); });
  }
  void notifiers() {
    spread([](const Opening& opening) { return make_notifier(opening.adapter); });
  }
  void dispatchers() {
    spread([](const Opening& opening) { return make_dispatcher(opening.adapter, DAT_EVD_DTO_FLAG); });
  }
  void endpoints() {
    spread([](const Opening& opening) { return opening.make_endpoint(); });
  }
  void regions() {
    spread([](const Opening& opening) { return std::make_unique<Buffer>(opening.adapter, kBufferSize); });
  }

  void public_points() {
    spread([this](const Opening& opening) { return listen(opening, DAT_HANDLE_NULL); });
  }

  void reserved_points() {
    struct Reservation {
      Handle endpoint;
      Handle point;
    };
    spread([this](const Opening& opening) {
      Handle endpoint = opening.make_endpoint();
      Handle point = listen(opening, endpoint.get());
      return Reservation{std::move(endpoint), std::move(point)};
    });
  }

  void receives() {
    open_all();
    const Alarm alarm;
    Patience patience(alarm, options_.timeout);
    const DAT_IA_ATTR& limits = openings_[0].adapter.attributes();
    const std::uint32_t depth =
        std::min(options_.maximum, static_cast<std::uint32_t>(std::min(limits.max_dto_per_ep, limits.max_evd_qlen)));
    std::deque<Buffer> buffers;
    std::deque<Link> links;
    for (const Opening& opening : openings_) {
      buffers.emplace_back(opening.adapter, kBufferSize);
      links.emplace_back(opening.adapter, patience, Waiting::block, EndpointShape{static_cast<DAT_COUNT>(depth)}, 1);
    }
    count_up(depth, [&] {
      for (std::size_t i = 0; i < links.size(); ++i) links[i].post_receive(buffers[i].first(kBufferSize));
    });
    if (result_.cause.empty() && depth < options_.maximum) result_.cause = "the adapter offers no longer queue";
  }

  void region_size() {
    const Adapter adapter(log_, {options_.adapter});
    const std::uint64_t most =
        std::min({kLargestRegion, memory_allowance(), std::uint64_t{adapter.attributes().max_lmr_block_size}});
    count_up(static_cast<std::uint32_t>(std::bit_width(most / kBufferSize)),
             [&] { const Buffer buffer(adapter, kBufferSize << *result_.count); });
    result_.count = kBufferSize << (*result_.count - 1);
  }

 private:
  void open_all() {
    while (openings_.size() < options_.width) openings_.emplace_back(log_, options_.adapter);
  }

  Handle listen(const Opening& opening, DAT_EP_HANDLE reserved) {
    return make_service_point(opening.adapter, ++qualifier_, opening.dispatchers.requests.get(), reserved);
  }

  // Counts in the result how often `step` succeeds.
  void count_up(std::uint32_t most, const std::function<void()>& step) {
    std::uint64_t& count = result_.count.emplace(0);
    try {
      for (; count < most; ++count) {
        step();
        if (output_.progress_is_due()) output_.draw_progress(result_.name, static_cast<double>(count) / most);
      }
    } catch (const CallFailure& failure) {
      if (count == 0 || failure.type != DAT_INSUFFICIENT_RESOURCES) throw;
      result_.cause = failure.what();
    }
  }

  // `make` returns the owner of one more object.
  template <class Make>
  void spread(Make make) {
    open_all();
    std::deque<decltype(make(openings_[0]))> made;
    count_up(options_.maximum, [&] { made.push_back(make(openings_[made.size() % openings_.size()])); });
  }

  const Options& options_;
  CallLog& log_;
  Output& output_;
  CaseResult& result_;
  std::deque<Opening> openings_;
  DAT_CONN_QUAL qualifier_ = kFirstQualifier;
};

struct Limit {
  const char* name;
  const char* label;  // As DAPL's dapltest has it.
  void (Search::*search)();
};

constexpr Limit kLimits[] = {
    {"limit_ia", "IAs opened", &Search::adapters},
    {"limit_pz", "PZs created", &Search::zones},
    {"limit_cno", "CNOs created", &Search::notifiers},
    {"limit_evd", "EVDs created", &Search::dispatchers},
    {"limit_ep", "EPs created", &Search::endpoints},
    {"limit_rsp", "RSPs created", &Search::reserved_points},
    {"limit_psp", "PSPs created", &Search::public_points},
    {"limit_lmr", "LMRs created", &Search::regions},
    {"limit_rpost", "recv buffers posted per EP", &Search::receives},
    {"limit_size_lmr", "Largest LMR was", &Search::region_size},
};

}  // namespace

void run_limits(const Options& options, CallLog& log, Output& output) {
  std::vector<std::string> names;
  for (const Limit& limit : kLimits) names.emplace_back(limit.name);
  run_cases(names, options.cases, log, output, [&](std::size_t index, CaseResult& result) {
    const Limit& limit = kLimits[index];
    output.line(format("Limitation Test %35s", limit.name));
    (Search(options, log, output, result).*limit.search)();
    output.line(limit.search == &Search::region_size
                    ? format("LimitTest: %s 0x%" PRIx64 " bytes", limit.label, *result.count)
                    : format("LimitTest: %s: %" PRIu64, limit.label, *result.count));
  });
}

}  // namespace dapple::tools::acceptance
