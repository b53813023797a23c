// Error codes, and the registry's calls.
#include <dat/dat_registry.h>

#include "test/conformance/scenes.hpp"
#include "test/support/capture.hpp"

namespace dapple::test {
namespace {

constexpr DAT_RETURN error(DAT_RETURN type, DAT_RETURN subtype) { return DAT_CLASS_ERROR | type | subtype; }

using Results = TwoAdapters;

TEST_F(Results, HaveTheirSubtypesOfDat1) {
  EXPECT_EQ(dat_ep_free(nullptr), error(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_EP));
  EXPECT_EQ(dat_ep_post_recv(nullptr, 0, nullptr, {}, kNoFlags), error(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_EP));
  EXPECT_EQ(dat_set_consumer_context(nullptr, {}), error(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE1));
  EXPECT_EQ(dat_evd_dequeue(client.requests, nullptr), error(DAT_INVALID_PARAMETER, DAT_INVALID_ARG2));
  EXPECT_EQ(dat_ep_post_recv(client, 1, nullptr, {}, kNoFlags), error(DAT_INVALID_PARAMETER, DAT_INVALID_ARG3));
  EXPECT_EQ(client.send(near.local()), error(DAT_INVALID_STATE, DAT_INVALID_STATE_EP_UNCONNECTED));
  EXPECT_EQ(dat_pz_free(client_ia.pz), error(DAT_INVALID_STATE, DAT_INVALID_STATE_PZ_IN_USE));
  DAT_EVENT event{};
  EXPECT_EQ(dat_evd_dequeue(client.requests, &event), DAT_QUEUE_EMPTY);
  EXPECT_DAT(DAT_INVALID_HANDLE, dat_evd_dequeue(nullptr, &event));
  EXPECT_DAT(DAT_INVALID_HANDLE, dat_evd_dequeue(client, &event));
}

TEST_F(Results, CountArgumentsAsDat1HasThem) {
  establish(client, listener, server);
  DAT_LMR_CONTEXT key = 0;
  EXPECT_EQ(create_lmr(client_ia, near.data(), kPage, client_ia.pz, DAT_MEM_PRIV_ALL_FLAG, nullptr, &key, nullptr),
            error(DAT_INVALID_PARAMETER, DAT_INVALID_ARG7));
  Rmr rmr;
  ASSERT_OK(dat_rmr_create(server_ia.pz, rmr.out()));
  const DAT_LMR_TRIPLET whole = far.local();
  const Buffer unwritable(server_ia, kPage, DAT_MEM_PRIV_LOCAL_READ_FLAG);
  EXPECT_EQ(post_bind(rmr, far, far.local(1, kPage), server), error(DAT_INVALID_PARAMETER, DAT_INVALID_ARG2));
  EXPECT_EQ(post_bind(rmr, far, whole, server, nullptr, 0x1000), error(DAT_INVALID_PARAMETER, DAT_INVALID_ARG3));
  EXPECT_EQ(dat_rmr_bind(rmr, &whole, kRemoteRights, server, {}, kNoFlags, nullptr),
            error(DAT_INVALID_PARAMETER, DAT_INVALID_ARG7));
  EXPECT_EQ(post_bind(rmr, unwritable, unwritable.local(), server),
            error(DAT_PRIVILEGES_VIOLATION, DAT_PRIVILEGES_RDMA_WRITE));
  EXPECT_EQ(post_bind(nullptr, far, whole, server), error(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_RMR));
}

TEST(ErrorNames, AreThoseOfDat1) {
#define EXPECT_NAMED(type, subtype) EXPECT_EQ(result_name(error(type, subtype)), #type " (" #subtype ")")
  EXPECT_NAMED(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_SRQ);
  EXPECT_NAMED(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE1);
  EXPECT_NAMED(DAT_INVALID_STATE, DAT_INVALID_STATE_SRQ_IN_USE);
  EXPECT_NAMED(DAT_PRIVILEGES_VIOLATION, DAT_PRIVILEGES_READ);
  EXPECT_NAMED(DAT_CONN_QUAL_UNAVAILABLE, DAT_THREAD_SAFETY_NOT_FOUND);
  EXPECT_EQ(result_name(DAT_NOT_IMPLEMENTED), "DAT_NOT_IMPLEMENTED");
  const char* type = nullptr;
  const char* subtype = nullptr;
  for (const DAT_RETURN unknown :
       {error(DAT_CONN_QUAL_UNAVAILABLE + DAT_ABORT, 0), error(DAT_ABORT, DAT_THREAD_SAFETY_NOT_FOUND + 1),
        error(DAT_ABORT, DAT_SUBTYPE_MASK)}) {
    EXPECT_EQ(dat_strerror(unknown, &type, &subtype), DAT_INVALID_PARAMETER) << unknown;
  }
}

DAT_RETURN try_open(std::string name, DAT_UINT32 major, DAT_UINT32 minor) {
  DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
  DAT_IA_HANDLE ia = DAT_HANDLE_NULL;
  const DAT_RETURN result = dat_ia_openv(name.data(), 8, &async_evd, &ia, major, minor, DAT_FALSE);
  return result == DAT_SUCCESS ? dat_ia_close(ia, DAT_CLOSE_GRACEFUL_FLAG) : result;
}

TEST(TheRegistry, OpensForDat1Only) {
  EXPECT_OK(try_open(adapter_under_test(), 1, 2));
  EXPECT_EQ(try_open(adapter_under_test(), 1, 3), error(DAT_PROVIDER_NOT_FOUND, DAT_MINOR_NOT_FOUND));
  EXPECT_EQ(try_open(adapter_under_test(), 2, 0), error(DAT_PROVIDER_NOT_FOUND, DAT_MAJOR_NOT_FOUND));
  EXPECT_EQ(try_open("nobody's name", 1, 2), error(DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED));
}

TEST(TheRegistry, RefusesAProviderForDat1) {
  const DAT_PROVIDER table{};
  const DAT_PROVIDER_INFO info{"mine", 1, 2, DAT_FALSE};
  const Capture errors;
  EXPECT_DAT(DAT_MODEL_NOT_SUPPORTED, dat_registry_add_provider(&table, &info));
  EXPECT_EQ(errors.lines().size(), 1U);
  EXPECT_DAT(DAT_PROVIDER_NOT_FOUND, dat_registry_remove_provider(&table, &info));
  EXPECT_EQ(dat_registry_add_provider(&table, nullptr), error(DAT_INVALID_PARAMETER, DAT_INVALID_ARG2));
}

}  // namespace
}  // namespace dapple::test
