// What configures the libraries and the tests: environment variables, and lines of dat.conf.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>

#include "test/support/result.hpp"

namespace dapple::test {

// Sets a variable, or unsets it, for as long as it lives.
class Setting {
 public:
  Setting(const char* name, const std::optional<std::string>& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    set(value);
  }
  Setting(const Setting&) = delete;
  ~Setting() { set(before_); }

  void set(const std::optional<std::string>& value) const {
    value ? setenv(name_, value->c_str(), 1) : unsetenv(name_);
  }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

inline std::string required_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) fail(std::string(name) + " is not set");
  return value;
}

inline std::string conf_line(const std::string& name, const std::string& library, const std::string& parameters = "",
                             const std::string& kind = "u2.0 nonthreadsafe") {
  return name + " " + kind + " default \"" + library + "\" dapl.2.0 \"" + parameters + "\" \"\"\n";
}

}  // namespace dapple::test
