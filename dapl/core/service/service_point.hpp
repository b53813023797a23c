#pragma once

#include "dapl/core/object/object.hpp"
#include "dapl/transport/connector.hpp"

namespace dapple {

class Endpoint;
class Evd;

// A listener that turns arrivals into requests on its EVD. The three kinds differ in how they are made and queried.
class ServicePoint : public Object {
 public:
  // The one that listens at `qualifier`, or null.
  static ServicePoint* listening(Adapter& adapter, DAT_CONN_QUAL qualifier);

  // Queues a request, which takes over the link. After a failure the link is still the caller's.
  Status admit(const transport::Arrival& arrival);
  Status free();
  void destroy();
  bool spent() const { return listener_ == nullptr; }

 protected:
  ServicePoint(Adapter& adapter, DAT_HANDLE_TYPE type, Evd& evd, bool provides_endpoints)
      : Object(adapter, type), evd_(evd), provides_endpoints_(provides_endpoints) {}

  static Status find_evd(Adapter& adapter, DAT_EVD_HANDLE handle, Evd*& evd);
  Status listen(const transport::Service& service);
  Status listen(DAT_CONN_QUAL qualifier);
  DAT_CONN_QUAL qualifier() const { return service_.qualifier.value_or(service_.address.port()); }

  Evd& evd_;
  const bool provides_endpoints_;
  transport::Service service_;
  Endpoint* reserved_ = nullptr;  // An RSP's; it passes to the request.

 private:
  void on_arrival(const transport::Arrival& arrival);
  void stop_listening();

  transport::Listener* listener_ = nullptr;
};

// Public: any number of requests at a qualifier.
class Psp : public ServicePoint {
 public:
  static constexpr DAT_HANDLE_TYPE kType = DAT_HANDLE_TYPE_PSP;
  static constexpr Status kInvalid{DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_PSP};

  Psp(Adapter& adapter, Evd& evd, bool provides_endpoints) : ServicePoint(adapter, kType, evd, provides_endpoints) {}

  static Status create(Adapter& adapter, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags,
                       DAT_PSP_HANDLE* handle);
  static Status create_any(Adapter& adapter, DAT_CONN_QUAL* qualifier, DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags,
                           DAT_PSP_HANDLE* handle);
  Status query(DAT_PSP_PARAM_MASK mask, DAT_PSP_PARAM* result);

 private:
  static Status prepare(Adapter& adapter, DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags, const DAT_PSP_HANDLE* handle,
                        Psp*& psp);
  Status listen_anywhere();
};

// Reserved: one request, for one endpoint.
class Rsp : public ServicePoint {
 public:
  static constexpr DAT_HANDLE_TYPE kType = DAT_HANDLE_TYPE_RSP;
  static constexpr Status kInvalid{DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_RSP};

  Rsp(Adapter& adapter, Evd& evd, Endpoint* endpoint) : ServicePoint(adapter, kType, evd, endpoint == nullptr) {
    reserved_ = endpoint;
  }

  static Status create(Adapter& adapter, DAT_CONN_QUAL qualifier, DAT_EP_HANDLE endpoint, DAT_EVD_HANDLE evd,
                       DAT_RSP_HANDLE* handle);
  Status query(DAT_RSP_PARAM_MASK mask, DAT_RSP_PARAM* result);
};

// Common: any number of requests at an address and port.
class Csp : public ServicePoint {
 public:
  static constexpr DAT_HANDLE_TYPE kType = DAT_HANDLE_TYPE_CSP;
  static constexpr Status kInvalid{DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_CSP};

  Csp(Adapter& adapter, Evd& evd, const DAT_COMM& communicator)
      : ServicePoint(adapter, kType, evd, false), communicator_(communicator) {}

  static Status create(Adapter& adapter, DAT_COMM* communicator, DAT_IA_ADDRESS_PTR address, DAT_EVD_HANDLE evd,
                       DAT_CSP_HANDLE* handle);
  Status query(DAT_CSP_PARAM_MASK mask, DAT_CSP_PARAM* result);

 private:
  DAT_COMM communicator_;
};

}  // namespace dapple
