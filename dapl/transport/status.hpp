#pragma once

#include <dat2/udat.h>

namespace dapple {

// A DAT result that cannot be dropped unseen.
class [[nodiscard]] Status {
 public:
  constexpr Status() = default;
  constexpr Status(DAT_RETURN_TYPE type, DAT_RETURN_SUBTYPE subtype = DAT_NO_SUBTYPE)
      : code_(is_bare(type) ? DAT_RETURN{type} : DAT_CLASS_ERROR | DAT_RETURN{type} | DAT_RETURN{subtype}) {}

  constexpr bool ok() const { return code_ == DAT_SUCCESS; }
  constexpr bool failed() const { return !ok(); }
  constexpr bool is(DAT_RETURN_TYPE type) const { return DAT_GET_TYPE(code_) == DAT_RETURN{type}; }
  constexpr DAT_RETURN code() const { return code_; }

 private:
  // Existing programs compare these with ==.
  static constexpr bool is_bare(DAT_RETURN_TYPE type) {
    return type == DAT_SUCCESS || type == DAT_QUEUE_EMPTY || type == DAT_TIMEOUT_EXPIRED ||
           type == DAT_CONN_QUAL_IN_USE;
  }

  DAT_RETURN code_ = DAT_SUCCESS;
};

inline constexpr Status kOk{};
inline constexpr Status kNoMemory{DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_MEMORY};
inline constexpr Status kNotSupported{DAT_MODEL_NOT_SUPPORTED};

// `position` counts from 1, in the DAT function's argument list.
constexpr Status bad_argument(int position) {
  return {DAT_INVALID_PARAMETER, static_cast<DAT_RETURN_SUBTYPE>(DAT_INVALID_ARG1 + position - 1)};
}

}  // namespace dapple

// Returns from the calling function if `expression` fails.
#define DAPPLE_TRY(expression)                                         \
  do {                                                                 \
    if (const ::dapple::Status tried = (expression); tried.failed()) { \
      return tried;                                                    \
    }                                                                  \
  } while (false)
