// What a provider library shows the registry: three symbols and a table of functions.
#include <pthread.h>

#include <functional>

#include "dapl/core/api/extensions.hpp"
#include "dapl/core/api/ia.hpp"
#include "dapl/core/api/registration.hpp"
#include "dapl/core/endpoint/endpoint.hpp"
#include "dapl/core/endpoint/rmr.hpp"
#include "dapl/core/events/cno.hpp"
#include "dapl/core/events/evd.hpp"
#include "dapl/core/events/srq.hpp"
#include "dapl/core/memory/lmr.hpp"
#include "dapl/core/memory/pz.hpp"
#include "dapl/core/object/control.hpp"
#include "dapl/core/service/connection_request.hpp"
#include "dapl/core/service/service_point.hpp"

namespace dapple {
namespace {

// Each of these makes a DAT function of `function`, whose first argument is a T.

template <typename T, auto function, typename... Arguments>
DAT_RETURN controlled(DAT_HANDLE handle, Arguments... arguments) {
  T* object = Object::find<T>(handle);
  return under_control(object, T::kInvalid, [&] { return std::invoke(function, *object, arguments...); }).code();
}

// Frees something that a queue pair is made with.
template <typename T, auto function>
DAT_RETURN freeing(DAT_HANDLE handle) {
  T* object = Object::find<T>(handle);
  const auto body = [&] {
    object->adapter().await_abandoned_pairs(*object);
    return object->alive() ? std::invoke(function, *object) : T::kInvalid;
  };
  return under_control(object, T::kInvalid, body).code();
}

template <typename T, auto function, typename... Arguments>
DAT_RETURN unlocked(DAT_HANDLE handle, Arguments... arguments) {
  T* object = Object::find<T>(handle);
  if (object == nullptr || object->adapter().inherited()) return T::kInvalid.code();
  return std::invoke(function, *object, arguments...).code();
}

// It does not ask whether the object is inherited, so its slot must be named in disown_objects().
template <typename T, auto function, typename... Arguments>
DAT_RETURN posting(DAT_HANDLE handle, Arguments... arguments) {
  // The registry has dispatched on this handle, so it is an address.
  if (!static_cast<Object*>(handle)->is(T::kType)) [[unlikely]] {
    return T::kInvalid.code();
  }
  return std::invoke(function, *static_cast<T*>(handle), arguments...).code();
}

// Everything down to the driver in one function. Only a live T has it in its table, so the handle needs no check.
template <typename T, auto function, typename... Arguments>
[[gnu::flatten, gnu::hot]] DAT_RETURN data_path(DAT_HANDLE handle, Arguments... arguments) {
  return std::invoke(function, *static_cast<T*>(handle), arguments...);
}

template <typename T, typename... Arguments>
DAT_RETURN refused(Arguments... /*arguments*/) {
  return T::kInvalid.code();
}

DAT_RETURN open_adapter(char* name, DAT_COUNT async_length, DAT_EVD_HANDLE* async_evd, DAT_IA_HANDLE* handle) {
  return Ia::open(name, async_length, async_evd, handle).code();
}

template <auto function, typename Argument>
DAT_RETURN on_any_object(DAT_HANDLE handle, Argument argument) {
  Object* object = Object::find_any(handle);
  return (object == nullptr || object->adapter().inherited() ? Status{DAT_INVALID_HANDLE} : function(*object, argument))
      .code();
}

Status set_context(Object& object, DAT_CONTEXT context) {
  object.set_context(context);
  return kOk;
}

Status get_context(Object& object, DAT_CONTEXT* context) {
  if (context == nullptr) return bad_argument(2);
  *context = object.context();
  return kOk;
}

Status get_type(Object& object, DAT_HANDLE_TYPE* type) {
  if (type == nullptr) return bad_argument(2);
  *type = object.type();
  return kOk;
}

// No adapter stands in for another.
Status is_related(Ia& /*ia*/, const char* name, DAT_BOOLEAN* related) {
  if (name == nullptr || related == nullptr) return bad_argument(name == nullptr ? 2 : 3);
  *related = DAT_FALSE;
  return kOk;
}

constexpr DAT_PROVIDER kTable = {
    .device_name = "",
    .extension = nullptr,
    .ia_open_func = open_adapter,
    .ia_query_func = controlled<Ia, &Ia::query>,
    .ia_close_func = unlocked<Ia, &Ia::close>,
    .set_consumer_context_func = on_any_object<set_context>,
    .get_consumer_context_func = on_any_object<get_context>,
    .get_handle_type_func = on_any_object<get_type>,
    .cno_create_func = controlled<Ia, &Cno::create>,
    .cno_modify_agent_func = controlled<Cno, &Cno::modify_agent>,
    .cno_query_func = controlled<Cno, &Cno::query>,
    .cno_free_func = controlled<Cno, &Cno::free>,
    .cno_wait_func = unlocked<Cno, &Cno::wait>,
    .cr_query_func = controlled<ConnectionRequest, &ConnectionRequest::query>,
    .cr_accept_func = controlled<ConnectionRequest, &ConnectionRequest::accept>,
    .cr_reject_func = controlled<ConnectionRequest, &ConnectionRequest::reject>,
    .cr_handoff_func = controlled<ConnectionRequest, &ConnectionRequest::hand_off>,
    .evd_create_func = controlled<Ia, &Evd::create>,
    .evd_query_func = controlled<Evd, &Evd::query>,
    .evd_modify_cno_func = controlled<Evd, &Evd::modify_cno>,
    .evd_enable_func = controlled<Evd, &Evd::enable>,
    .evd_disable_func = controlled<Evd, &Evd::disable>,
    .evd_wait_func = refused<Evd>,
    .evd_resize_func = controlled<Evd, &Evd::resize>,
    .evd_post_se_func = unlocked<Evd, &Evd::post_software>,
    .evd_dequeue_func = refused<Evd>,
    .evd_free_func = freeing<Evd, &Ia::free_evd>,
    .ep_create_func = controlled<Ia, &Endpoint::create>,
    .ep_query_func = controlled<Endpoint, &Endpoint::query>,
    .ep_modify_func = controlled<Endpoint, &Endpoint::modify>,
    .ep_connect_func = controlled<Endpoint, &Endpoint::connect>,
    .ep_dup_connect_func = controlled<Endpoint, &Endpoint::connect_like>,
    .ep_disconnect_func = controlled<Endpoint, &Endpoint::disconnect>,
    .ep_post_send_func = refused<Endpoint>,
    .ep_post_recv_func = refused<Endpoint>,
    .ep_post_rdma_read_func = refused<Endpoint>,
    .ep_post_rdma_write_func = refused<Endpoint>,
    .ep_get_status_func = controlled<Endpoint, &Endpoint::get_status>,
    .ep_free_func = controlled<Endpoint, &Endpoint::free>,
    .lmr_create_func = controlled<Ia, &Lmr::create>,
    .lmr_query_func = controlled<Lmr, &Lmr::query>,
    .lmr_free_func = unlocked<Lmr, &Lmr::free>,
    .rmr_create_func = controlled<Pz, &Rmr::create_for_pz>,
    .rmr_query_func = controlled<Rmr, &Rmr::query>,
    .rmr_bind_func = controlled<Rmr, &Rmr::bind>,
    .rmr_free_func = controlled<Rmr, &Rmr::free>,
    .psp_create_func = controlled<Ia, &Psp::create>,
    .psp_query_func = controlled<Psp, &Psp::query>,
    .psp_free_func = controlled<Psp, &Psp::free>,
    .rsp_create_func = controlled<Ia, &Rsp::create>,
    .rsp_query_func = controlled<Rsp, &Rsp::query>,
    .rsp_free_func = controlled<Rsp, &Rsp::free>,
    .pz_create_func = controlled<Ia, &Pz::create>,
    .pz_query_func = controlled<Pz, &Pz::query>,
    .pz_free_func = freeing<Pz, &Pz::free>,
    .psp_create_any_func = controlled<Ia, &Psp::create_any>,
    .ep_reset_func = controlled<Endpoint, &Endpoint::reset>,
    .evd_set_unwaitable_func = controlled<Evd, &Evd::set_unwaitable>,
    .evd_clear_unwaitable_func = controlled<Evd, &Evd::clear_unwaitable>,
    .lmr_sync_rdma_read_func = unlocked<Ia, &Lmr::sync>,
    .lmr_sync_rdma_write_func = unlocked<Ia, &Lmr::sync>,
    .ep_create_with_srq_func = controlled<Ia, &Endpoint::create_with_srq>,
    .ep_recv_query_func = controlled<Endpoint, &Endpoint::query_receives>,
    .ep_set_watermark_func = controlled<Endpoint, &Endpoint::set_watermarks>,
    .srq_create_func = controlled<Ia, &Srq::create>,
    .srq_free_func = freeing<Srq, &Srq::free>,
    .srq_post_recv_func = posting<Srq, &Srq::post>,
    .srq_query_func = controlled<Srq, &Srq::query>,
    .srq_resize_func = controlled<Srq, &Srq::resize>,
    .srq_set_lw_func = controlled<Srq, &Srq::set_low_watermark>,
    .csp_create_func = controlled<Ia, &Csp::create>,
    .csp_query_func = controlled<Csp, &Csp::query>,
    .csp_free_func = controlled<Csp, &Csp::free>,
    .ep_common_connect_func = controlled<Endpoint, &Endpoint::connect_to_port>,
    .rmr_create_for_ep_func = controlled<Pz, &Rmr::create_for_endpoint>,
    .ep_post_send_with_invalidate_func = posting<Endpoint, &Endpoint::post_send_with_invalidate>,
    .ep_post_rdma_read_to_rmr_func = controlled<Endpoint, &Endpoint::post_read_to_rmr>,
    .cno_fd_create_func = controlled<Ia, &Cno::create_with_descriptor>,
    .cno_trigger_func = controlled<Cno, &Cno::take_trigger>,
    .ia_ha_related_func = unlocked<Ia, is_related>,
    .handle_extendedop_func = run_extension,
};

struct Tables {
  constexpr Tables() {
    evd.evd_wait_func = data_path<Evd, &Evd::wait>;
    evd.evd_dequeue_func = data_path<Evd, &Evd::dequeue>;
    endpoint.ep_post_send_func = data_path<Endpoint, &Endpoint::post_send>;
    endpoint.ep_post_recv_func = data_path<Endpoint, &Endpoint::post_receive>;
    endpoint.ep_post_rdma_read_func = data_path<Endpoint, &Endpoint::post_read>;
    endpoint.ep_post_rdma_write_func = data_path<Endpoint, &Endpoint::post_write>;
  }

  DAT_PROVIDER evd = kTable;
  DAT_PROVIDER endpoint = kTable;
  DAT_PROVIDER other = kTable;
};

constinit Tables first_tables;
constinit Tables* own_tables = &first_tables;

// Runs in a forked child. Every inherited object points to one of the parent's tables, so changing the child's copies
// of those refuses them all, at no cost to the data path. The child's own objects get new tables.
void disown_objects() {
  DAT_PROVIDER refusing = kTable;
  refusing.ep_post_send_with_invalidate_func = refused<Endpoint>;
  refusing.srq_post_recv_func = refused<Srq>;
  refusing.handle_extendedop_func = run_checked_extension;
  own_tables->evd = own_tables->endpoint = own_tables->other = refusing;
  if (os::Owned<Tables> fresh = os::Make<Tables>{}()) {
    os::keep_forever(fresh.get());
    own_tables = fresh.release();
  }
}

[[gnu::constructor]] void follow_forks() { pthread_atfork(nullptr, nullptr, disown_objects); }

}  // namespace

const DAT_PROVIDER& provider_table() { return own_tables->other; }

const DAT_PROVIDER& provider_table(DAT_HANDLE_TYPE type) {
  return type == Evd::kType ? own_tables->evd : type == Endpoint::kType ? own_tables->endpoint : own_tables->other;
}

}  // namespace dapple

#pragma GCC visibility push(default)
extern "C" {

void dat_provider_init(const DAT_PROVIDER_INFO* info, const char* parameters) {
  if (info != nullptr) dapple::Registration::add(*info, parameters);
}

void dat_provider_fini(const DAT_PROVIDER_INFO* info) {
  if (info != nullptr) dapple::Registration::remove(*info);
}

DAT_RETURN dapl_extensions(DAT_HANDLE handle, DAT_EXTENDED_OP operation, va_list arguments) {
  return dapple::run_checked_extension(handle, operation, arguments);
}
}
#pragma GCC visibility pop

// Tells the registry that an entry may be registered for DAT 1.2.
extern "C" [[gnu::visibility("default")]] const bool dapple_serves_v1 = true;
