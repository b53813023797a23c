// The functional test, and the cases of every feature but the queries.
#include "dtest/acceptance/features.hpp"

#include "dtest/acceptance/cases.hpp"
#include "dtest/acceptance/roles.hpp"
#include "dtest/common/endpoint.hpp"

namespace dapple::tools::acceptance {
namespace {

constexpr std::size_t kRegionSize = 1024;

// Runs `steps`, whose last call must be refused.
void expect_thrown(const char* call, DAT_RETURN_TYPE wanted, const std::function<void()>& steps) {
  DAT_RETURN status = DAT_SUCCESS;
  try {
    steps();
  } catch (const CallFailure& failure) {
    status = failure.type;
  }
  expect_refusal(call, status, wanted);
}

Handle register_bytes(const Adapter& adapter, DAT_PZ_HANDLE zone, std::size_t size = kRegionSize) {
  static std::uint8_t bytes[kRegionSize];
  return register_memory(adapter, zone, {bytes, size}, DAT_MEM_PRIV_ALL_FLAG).handle;
}

void expect_zone_held(const Handle& zone) { expect_refusal("dat_pz_free", dat_pz_free(zone.get()), DAT_INVALID_STATE); }

void expect_timeout(Bench& bench, DAT_TIMEOUT microseconds) {
  const Handle point = bench.listen();
  DAT_EVENT event;
  DAT_COUNT more = 0;
  const Seconds start = now();
  expect_refusal("dat_evd_wait", dat_evd_wait(bench.dispatchers.requests.get(), microseconds, 1, &event, &more),
                 DAT_TIMEOUT_EXPIRED);
  // A provider may round the time down to milliseconds.
  const double waited = (now() - start) * 1e6;
  if (waited + 1000 < microseconds)
    throw Failure(format("dat_evd_wait ended after %.0f of %u us", waited, microseconds));
}

void free_with_receive_posted(Bench& bench) {
  const Buffer buffer(bench.adapter, kRegionSize);
  {
    const Handle endpoint = bench.endpoint();
    DAT_LMR_TRIPLET local = buffer.first(kRegionSize).triplet();
    check("dat_ep_post_recv", dat_ep_post_recv(endpoint.get(), 1, &local, to_cookie(0), DAT_COMPLETION_DEFAULT_FLAG));
  }
  for (DAT_EVENT event; dat_evd_dequeue(bench.dispatchers.completions.get(), &event) == DAT_SUCCESS;) {
    if (completion(event).status == DAT_DTO_SUCCESS) throw Failure("a receive succeeded with no message");
  }
}

constexpr FeatureCase kAdapterCases[] = {
    {"the adapter opens and closes", [](Bench& bench) { open_adapter(bench.adapter.log(), bench.options.adapter); }},
    {"unknown names do not open",
     [](Bench& bench) {
       for (const char* name : {"7", "q", "no-such-adapter"}) {
         expect_thrown("dat_ia_open", DAT_PROVIDER_NOT_FOUND, [&] { open_adapter(bench.adapter.log(), name); });
       }
     }},
    {"a null adapter does not close",
     [](Bench&) {
       expect_refusal("dat_ia_close", dat_ia_close(DAT_HANDLE_NULL, DAT_CLOSE_ABRUPT_FLAG), DAT_INVALID_HANDLE);
     }},
    {"an abrupt close takes a remaining endpoint with it",
     [](Bench& bench) {
       const Adapter adapter(bench.adapter.log(), {bench.options.adapter});
       Dispatchers dispatchers(adapter);
       Handle zone = make_zone(adapter);
       make_endpoint(adapter, zone.get(), dispatchers).abandon();
       for (Handle* held : {&zone, &dispatchers.completions, &dispatchers.connections}) held->abandon();
     }},
};

constexpr FeatureCase kEndpointCases[] = {
    {"an endpoint is made and freed", [](Bench& bench) { bench.endpoint(); }},
    {"no endpoint is made in a zone that has been freed",
     [](Bench& bench) {
       DAT_PZ_HANDLE freed = make_zone(bench.adapter).get();
       expect_thrown("dat_ep_create", DAT_INVALID_HANDLE,
                     [&] { make_endpoint(bench.adapter, freed, bench.dispatchers); });
     }},
    {"an endpoint is freed with a receive posted", free_with_receive_posted},
};

constexpr FeatureCase kZoneCases[] = {
    {"a zone is made and freed", [](Bench& bench) { make_zone(bench.adapter); }},
    {"a zone with an endpoint is not freed",
     [](Bench& bench) {
       const Handle zone = make_zone(bench.adapter);
       const Handle endpoint = make_endpoint(bench.adapter, zone.get(), bench.dispatchers);
       expect_zone_held(zone);
     }},
    {"a zone with registered memory is not freed",
     [](Bench& bench) {
       const Handle zone = make_zone(bench.adapter);
       const Handle region = register_bytes(bench.adapter, zone.get());
       expect_zone_held(zone);
     }},
};

constexpr FeatureCase kMemoryCases[] = {
    {"memory is registered and freed", [](Bench& bench) { register_bytes(bench.adapter, bench.adapter.zone()); }},
    {"the same memory is registered again",
     [](Bench& bench) {
       for (int i = 0; i < 2; ++i) register_bytes(bench.adapter, bench.adapter.zone());
     }},
    {"a region of no bytes is not registered",
     [](Bench& bench) {
       expect_thrown("dat_lmr_create", DAT_LENGTH_ERROR,
                     [&] { register_bytes(bench.adapter, bench.adapter.zone(), 0); });
     }},
    {"memory is not registered in a null zone",
     [](Bench& bench) {
       expect_thrown("dat_lmr_create", DAT_INVALID_HANDLE, [&] { register_bytes(bench.adapter, DAT_HANDLE_NULL); });
     }},
    {"a null region is not freed",
     [](Bench&) { expect_refusal("dat_lmr_free", dat_lmr_free(DAT_HANDLE_NULL), DAT_INVALID_HANDLE); }},
};

constexpr FeatureCase kListeningCases[] = {
    {"a wait for a request ends after its time", [](Bench& bench) { expect_timeout(bench, 10000); }},
    {"a wait for a request may be given no time", [](Bench& bench) { expect_timeout(bench, 0); }},
};

struct Feature {
  const char* name;
  const char* title;  // As DAPL's dapltest has it.
  std::span<const FeatureCase> cases;
};

Feature find_feature(const std::string& name) {
  const Feature features[] = {
      {"hwconn", "Hardware connection", kAdapterCases},
      {"endpoint", "EndPoint management", kEndpointCases},
      {"pz", "Protection Zone management", kZoneCases},
      {"mem", "Memory register/deregister", kMemoryCases},
      {"connmgt", "Connect Management (Server side)", kListeningCases},
      {"queryinfo", "Queryinfo", query_cases()},
  };
  std::vector<std::string> names;
  for (const Feature& feature : features) {
    if (name == feature.name) return feature;
    names.emplace_back(feature.name);
  }
  throw UsageError("the functional test needs -f with one of " + join(names, ", "));
}

}  // namespace

void expect_refusal(const char* call, DAT_RETURN status, DAT_RETURN_TYPE wanted) {
  if (DAT_GET_TYPE(status) == wanted) return;
  throw Failure(format("%s returned %s, not %s", call, describe(status).c_str(), describe(wanted).c_str()));
}

void run_functional(const Options& options, CallLog& log, Output& output) {
  const Feature feature = find_feature(options.feature);
  std::vector<std::string> names;
  while (names.size() < feature.cases.size()) names.push_back(format("case%zu", names.size()));
  output.fact("feature", feature.name);
  run_cases(names, options.cases, log, output, [&](std::size_t index, CaseResult& result) {
    output.line(format("Function feature: %-36s case: %zu", feature.title, index));
    output.line(format("Description: %s", feature.cases[index].description));
    try {
      Bench bench(options, log);
      feature.cases[index].run(bench);
    } catch (const Unsupported& missing) {
      result.verdict = CaseResult::Verdict::unsupported;
      result.cause = missing.what();
    }
  });
}

}  // namespace dapple::tools::acceptance
