#include "dtest/info/properties.hpp"

#include <algorithm>

namespace dapple::tools {

void Properties::add(const std::string& name, const Json& value, const std::string& text) {
  json_[name] = value;
  texts_.emplace_back(printable(name), printable(text));
}

void Properties::add_text(const std::string& name, const char* text) {
  const bool has_text = text != nullptr && text[0] != '\0';
  add(name, has_text ? Json(text) : Json(), has_text ? text : "-");
}

std::string Properties::lines() const {
  int width = 0;
  for (const auto& [name, value] : texts_) width = std::max(width, static_cast<int>(name.size()));
  std::string text;
  for (const auto& [name, value] : texts_) text += format("  %-*s  %s\n", width, name.c_str(), value.c_str());
  return text;
}

}  // namespace dapple::tools
