#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "dtest/common/text.hpp"

namespace dapple::tools {

// Named values that can be shown as lines or as a JSON object.
class Properties {
 public:
  void add(const std::string& name, const Json& value, const std::string& text);
  void add(const std::string& name, const Json& value) { add(name, value, value.dump()); }
  // A null or empty text is JSON's null.
  void add_text(const std::string& name, const char* text);

  std::string lines() const;
  const Json& json() const { return json_; }

 private:
  Json json_ = Json::object();
  std::vector<std::pair<std::string, std::string>> texts_;
};

}  // namespace dapple::tools
