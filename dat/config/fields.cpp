#include "dat/config/fields.hpp"

#include <algorithm>
#include <bit>

#include "dat/config/encoding.hpp"

namespace dapple::registry {
namespace {

// What a character does in a line.
enum class Role { ordinary, blank, invisible, quote, single_quote, control };

// Besides ASCII, these hold what word processors and web pages put into a line that is pasted from them.
constexpr struct {
  Role role;
  std::string_view characters;
} kSpecialCharacters[] = {
    {Role::blank,
     " \t\v\f\r\x1A\u00A0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u202F\u205F\u3000"},
    {Role::invisible, "\u00AD\u200B\u200C\u200D\u200E\u200F\u2060\uFEFF"},
    {Role::quote, "\"\u00AB\u00BB\u201C\u201D\u201E\u201F\u2033\uFF02"},
    {Role::single_quote, "'\u2018\u2019"},
};

struct Character {
  Role role;
  std::size_t size;
};

// `text` is not empty.
Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead > '\'' && lead <= '~') return {Role::ordinary, 1};
  if (text[0] == kUndecodable) return {Role::control, 1};
  const std::string_view character(text.data(), static_cast<std::size_t>(std::max(std::countl_one(lead), 1)));
  for (const auto& [role, characters] : kSpecialCharacters) {
    if (characters.find(character) != std::string_view::npos) return {role, character.size()};
  }
  const bool is_control = character < " " || (character >= "\x7F" && character < "\u00A0");
  return {is_control ? Role::control : Role::ordinary, character.size()};
}

// A field never grows as it is decoded, so it is written over its own source.
class Splitter {
 public:
  explicit Splitter(std::span<char> line) : next_(line.data()), end_(line.data() + line.size()) {}

  // Skips to the next field; false at a comment or the end of the line.
  bool find_field() {
    while (next_ != end_ && (peek().role == Role::blank || peek().role == Role::invisible)) next_ += peek().size;
    return next_ != end_ && *next_ != '#';
  }

  Fault read_field(Field& field) {
    if (peek().role == Role::single_quote) return {"a field can be quoted only with double quotes", rest()};
    field.quoted = peek().role == Role::quote;
    start_ = out_ = next_;
    const Fault fault = field.quoted ? read_quoted() : read_bare();
    field.text = decoded();
    return fault;
  }

  std::string_view rest() const { return {next_, static_cast<std::size_t>(end_ - next_)}; }

 private:
  Character peek() const { return first_character(rest()); }
  std::string_view decoded() const { return {start_, static_cast<std::size_t>(out_ - start_)}; }
  bool at_field_end() const { return next_ == end_ || *next_ == '#' || peek().role == Role::blank; }

  void replace(char character) {
    next_ += peek().size;
    *out_++ = character;
  }

  Fault copy() {
    const Character character = peek();
    if (character.role == Role::control) return {"a field holds a control character", {next_, character.size}};
    for (std::size_t i = 0; i < character.size; ++i, ++next_) {
      if (character.role != Role::invisible) *out_++ = *next_;
    }
    return {};
  }

  Fault read_bare() {
    while (!at_field_end()) {
      if (peek().role == Role::quote) return {"a quote stands inside or at the end of a field", decoded()};
      if (const Fault fault = copy(); fault.cause != nullptr) return fault;
    }
    return {};
  }

  Fault read_quoted() {
    next_ += peek().size;
    while (next_ != end_) {
      if (peek().role == Role::quote) return close_quote();
      if (peek().role == Role::blank) {
        replace(' ');
      } else if (const Fault fault = *next_ == '\\' ? read_escape() : copy(); fault.cause != nullptr) {
        return fault;
      }
    }
    return {"a quote is not closed"};
  }

  Fault read_escape() {
    ++next_;
    if (next_ == end_) return {};
    if (*next_ != '\\' && peek().role != Role::quote) {
      return {"a backslash can escape only a quote or a backslash", {next_, peek().size}};
    }
    replace(*next_ == '\\' ? '\\' : '"');
    return {};
  }

  Fault close_quote() {
    next_ += peek().size;
    if (at_field_end() || peek().role == Role::quote || peek().role == Role::invisible) return {};
    return {"text follows a closing quote", rest()};
  }

  char* next_;
  char* const end_;
  char* start_ = nullptr;
  char* out_ = nullptr;
};

}  // namespace

Fields split_fields(std::span<char> line) {
  Fields fields;
  for (Splitter splitter(line); splitter.find_field();) {
    fields.fault = fields.count < kMostFields
                       ? splitter.read_field(fields.items[fields.count++])
                       : Fault{"there are more than 8 fields (quote any that holds a space)", splitter.rest()};
    if (fields.fault.cause == nullptr) continue;
    // The byte may have been meant as a quote or a space, so whatever else seems wrong there is only a symptom.
    if (splitter.rest().starts_with(kUndecodable)) fields.fault = {kNotText};
    return fields;
  }
  // The null characters are written last, because one may overwrite the character that ended its field.
  for (const Field& field : std::span(fields.items, fields.count)) {
    line.data()[field.text.end() - line.data()] = '\0';
  }
  return fields;
}

}  // namespace dapple::registry
