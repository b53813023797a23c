#include "dapl/core/object/object.hpp"

#include "dapl/core/object/adapter.hpp"
#include "dat/os/base/lock.hpp"

namespace dapple {
namespace {

constexpr int kLaterFreesBeforeReuse = 1024;

struct FreedObjects {
  os::SpinLock lock;  // A leaf; a memory hook may take it.
  Object* oldest = nullptr;
  Object* newest = nullptr;
  int count = 0;
};

constinit FreedObjects freed_by_type[kHandleTypes];

}  // namespace

Object* Object::take_slot(DAT_HANDLE_TYPE type) {
  FreedObjects& freed = freed_by_type[type];
  const os::Guard guard(freed.lock);
  if (freed.count <= kLaterFreesBeforeReuse) return nullptr;
  --freed.count;
  return std::exchange(freed.oldest, freed.oldest->next_freed_);
}

void Object::forget_slots() {
  for (FreedObjects& freed : freed_by_type) new (&freed) FreedObjects;
}

void Object::publish() {
  adapter_->objects(type_).push_back(*this);
  if (type_ != DAT_HANDLE_TYPE_IA) __atomic_store_n(&provider, &provider_table(type_), __ATOMIC_RELAXED);
  tag_.store(kFirstTag + type_, std::memory_order_release);
}

Status Object::publish_if(Status made, DAT_HANDLE* handle) {
  if (made.ok()) {
    publish();
    *handle = this;
  } else {
    recycle();
  }
  return made;
}

void Object::withdraw() {
  __atomic_store_n(&provider, &provider_table(), __ATOMIC_RELAXED);
  tag_.store(0, std::memory_order_relaxed);
  unlist();
}

void Object::recycle() {
  FreedObjects& freed = freed_by_type[type_];
  const os::Guard guard(freed.lock);
  (freed.count++ == 0 ? freed.oldest : freed.newest->next_freed_) = this;
  freed.newest = this;
}

}  // namespace dapple
