// The feature "queryinfo": each query tells the truth, and refuses a null result and a handle of another type.
#include <cstring>

#include "dtest/acceptance/features.hpp"
#include "dtest/acceptance/threads.hpp"
#include "dtest/common/link.hpp"
#include "dtest/common/listener.hpp"

namespace dapple::tools::acceptance {
namespace {

// One of the query calls, with the mask that asks for every field.
template <class Mask, class Answer>
struct Query {
  const char* name;
  DAT_RETURN (*call)(DAT_HANDLE, Mask, Answer*);
  Mask everything;

  template <class IsRight>
  void expect(DAT_HANDLE object, IsRight is_right) const {
    Answer answer{};
    check(name, call(object, everything, &answer));
    if (!is_right(answer)) throw Failure(format("%s does not describe the object as it was made", name));
  }

  void refuses_null_result(DAT_HANDLE object) const {
    expect_refusal(name, call(object, everything, nullptr), DAT_INVALID_PARAMETER);
  }

  void refuses_zone(const Bench& bench) const {
    Answer answer{};
    expect_refusal(name, call(bench.adapter.zone(), everything, &answer), DAT_INVALID_HANDLE);
  }
};

DAT_RETURN query_ia(DAT_HANDLE ia, DAT_IA_ATTR_MASK mask, DAT_IA_ATTR* answer) {
  DAT_EVD_HANDLE async_queue = DAT_HANDLE_NULL;
  return dat_ia_query(ia, &async_queue, mask, answer, 0, nullptr);
}

constexpr Query<DAT_IA_ATTR_MASK, DAT_IA_ATTR> kIa{"dat_ia_query", query_ia, DAT_IA_FIELD_ALL};
constexpr Query<DAT_CNO_PARAM_MASK, DAT_CNO_PARAM> kCno{"dat_cno_query", dat_cno_query, DAT_CNO_FIELD_ALL};
constexpr Query<DAT_EVD_PARAM_MASK, DAT_EVD_PARAM> kEvd{"dat_evd_query", dat_evd_query, DAT_EVD_FIELD_ALL};
constexpr Query<DAT_PSP_PARAM_MASK, DAT_PSP_PARAM> kPsp{"dat_psp_query", dat_psp_query, DAT_PSP_FIELD_ALL};
constexpr Query<DAT_RSP_PARAM_MASK, DAT_RSP_PARAM> kRsp{"dat_rsp_query", dat_rsp_query, DAT_RSP_FIELD_ALL};
constexpr Query<DAT_CR_PARAM_MASK, DAT_CR_PARAM> kCr{"dat_cr_query", dat_cr_query, DAT_CR_FIELD_ALL};
constexpr Query<DAT_EP_PARAM_MASK, DAT_EP_PARAM> kEp{"dat_ep_query", dat_ep_query, DAT_EP_FIELD_ALL};
constexpr Query<DAT_PZ_PARAM_MASK, DAT_PZ_PARAM> kPz{"dat_pz_query", dat_pz_query, DAT_PZ_FIELD_ALL};
constexpr Query<DAT_LMR_PARAM_MASK, DAT_LMR_PARAM> kLmr{"dat_lmr_query", dat_lmr_query, DAT_LMR_FIELD_ALL};
constexpr Query<DAT_RMR_PARAM_MASK, DAT_RMR_PARAM> kRmr{"dat_rmr_query", dat_rmr_query, DAT_RMR_FIELD_ALL};

// An object names its adapter by a handle of the provider's own, so the adapter's objects can only agree on it.
bool names_adapter(const Bench& bench, DAT_IA_HANDLE named) {
  DAT_EVD_PARAM dispatcher{};
  check(kEvd.name, kEvd.call(bench.dispatchers.requests.get(), kEvd.everything, &dispatcher));
  return named != DAT_HANDLE_NULL && named == dispatcher.ia_handle;
}

void query_request(Bench& bench) {
  const std::string private_data = "queryinfo";
  const Alarm alarm;
  Patience patience(alarm, bench.options.timeout);
  Listener listener(bench.adapter, patience, std::nullopt);
  Link link(bench.adapter, patience, Waiting::block, {.depth = 1}, 1);
  link.endpoint().connect({bench.adapter.address(), listener.qualifier()}, bench.options.timeout, private_data);
  DAT_CR_HANDLE request = listener.next_request();
  kCr.expect(request,
             [&](const DAT_CR_PARAM& cr) { return begins_with(cr.private_data, cr.private_data_size, private_data); });
  check("dat_cr_reject", dat_cr_reject(request, 0, nullptr));
  link.queues().connections.next("the rejection");
}

void query_region(Bench& bench) {
  std::uint8_t bytes[1024];
  const Region region = register_memory(bench.adapter, bench.adapter.zone(), bytes, DAT_MEM_PRIV_ALL_FLAG);
  kLmr.expect(region.handle.get(), [&](const DAT_LMR_PARAM& lmr) {
    return lmr.length == sizeof bytes && lmr.pz_handle == bench.adapter.zone() &&
           lmr.lmr_context == region.local_context;
  });
}

void query_window(Bench& bench) {
  if (bench.adapter.attributes().max_rmrs == 0) throw Unsupported("the adapter has no RMRs");
  Handle window(bench.adapter.log(), "dat_rmr_free", dat_rmr_free);
  window.create("dat_rmr_create", [&](DAT_HANDLE* made) { return dat_rmr_create(bench.adapter.zone(), made); });
  kRmr.expect(window.get(), [&](const DAT_RMR_PARAM& rmr) { return rmr.pz_handle == bench.adapter.zone(); });
}

constexpr FeatureCase kQueryCases[] = {
    {"an adapter is described",
     [](Bench& bench) {
       kIa.expect(bench.adapter.ia(),
                  [](const DAT_IA_ATTR& ia) { return ia.ia_address_ptr != nullptr && ia.max_eps > 0; });
     }},
    {"a CNO is described",
     [](Bench& bench) {
       kCno.expect(make_notifier(bench.adapter).get(),
                   [&](const DAT_CNO_PARAM& cno) { return names_adapter(bench, cno.ia_handle); });
     }},
    {"an EVD is described",
     [](Bench& bench) {
       kEvd.expect(bench.dispatchers.requests.get(),
                   [](const DAT_EVD_PARAM& evd) { return evd.evd_flags == DAT_EVD_CR_FLAG && evd.evd_qlen > 0; });
     }},
    {"a PSP is described",
     [](Bench& bench) {
       kPsp.expect(bench.listen().get(), [&](const DAT_PSP_PARAM& psp) { return psp.conn_qual == bench.qualifier; });
     }},
    {"an RSP is described",
     [](Bench& bench) {
       const Handle endpoint = bench.endpoint();
       kRsp.expect(bench.listen(endpoint.get()).get(), [&](const DAT_RSP_PARAM& rsp) {
         return rsp.conn_qual == bench.qualifier && rsp.ep_handle == endpoint.get();
       });
     }},
    {"a connection request is described", query_request},
    {"an endpoint is described",
     [](Bench& bench) {
       kEp.expect(bench.endpoint().get(), [&](const DAT_EP_PARAM& ep) {
         return ep.ep_state == DAT_EP_STATE_UNCONNECTED && ep.pz_handle == bench.adapter.zone();
       });
     }},
    {"a zone is described",
     [](Bench& bench) {
       kPz.expect(bench.adapter.zone(), [&](const DAT_PZ_PARAM& pz) { return names_adapter(bench, pz.ia_handle); });
     }},
    {"an LMR is described", query_region},
    {"an RMR is described", query_window},
    {"dat_ia_query refuses a null result", [](Bench& bench) { kIa.refuses_null_result(bench.adapter.ia()); }},
    {"dat_ia_query refuses another object", [](Bench& bench) { kIa.refuses_zone(bench); }},
    {"dat_cno_query refuses a null result",
     [](Bench& bench) { kCno.refuses_null_result(make_notifier(bench.adapter).get()); }},
    {"dat_cno_query refuses another object", [](Bench& bench) { kCno.refuses_zone(bench); }},
    {"dat_evd_query refuses a null result",
     [](Bench& bench) { kEvd.refuses_null_result(bench.dispatchers.requests.get()); }},
    {"dat_evd_query refuses another object", [](Bench& bench) { kEvd.refuses_zone(bench); }},
    {"dat_psp_query refuses a null result", [](Bench& bench) { kPsp.refuses_null_result(bench.listen().get()); }},
    {"dat_psp_query refuses another object", [](Bench& bench) { kPsp.refuses_zone(bench); }},
};

}  // namespace

std::span<const FeatureCase> query_cases() { return kQueryCases; }

}  // namespace dapple::tools::acceptance
