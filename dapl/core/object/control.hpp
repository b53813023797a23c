#pragma once

#include "dapl/core/api/ia.hpp"
#include "dat/os/base/lock.hpp"
#include "dat/os/base/wait.hpp"

namespace dapple {

// Runs `body` under the control lock of `object`'s adapter, unless the object is null, has died meanwhile, or belongs
// to the parent of this process.
template <typename Body>
Status under_control(Object* object, Status invalid, Body body) {
  if (object == nullptr || object->ia().inherited()) return invalid;
  const os::NoCancel no_cancel;
  const os::Guard guard(object->ia().loop());
  return object->alive() ? body() : invalid;
}

}  // namespace dapple
