#pragma once

namespace dapple {

// A member function bound to its object. DAT objects cannot have virtual functions: word 0 belongs to the registry.
template <typename... Arguments>
class Callback {
 public:
  Callback() = default;

  template <auto Method, typename T>
  static Callback to(T* object) {
    Callback callback;
    callback.object_ = object;
    callback.call_ = [](void* target, Arguments... arguments) { (static_cast<T*>(target)->*Method)(arguments...); };
    return callback;
  }

  // An empty callback does nothing.
  void operator()(Arguments... arguments) const {
    if (call_ != nullptr) call_(object_, arguments...);
  }

 private:
  void* object_ = nullptr;
  void (*call_)(void*, Arguments...) = nullptr;
};

}  // namespace dapple
