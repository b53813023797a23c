#pragma once

#include "dapl/core/object/adapter.hpp"
#include "dat/os/base/lock.hpp"
#include "dat/os/base/wait.hpp"

namespace dapple {

// Runs `body` under the control lock of `object`'s adapter, unless the object is null, has died meanwhile, belongs
// to the parent of this process, or is of an adapter that is closing.
template <typename Body>
Status under_control(Object* object, Status invalid, Body body) {
  if (object == nullptr || object->adapter().inherited()) return invalid;
  const os::NoCancel no_cancel;
  const os::Guard guard(object->adapter().loop());
  return object->alive() && object->adapter().alive() ? body() : invalid;
}

}  // namespace dapple
