#pragma once

#include <memory>
#include <optional>
#include <string>

#include "dtest/common/clock.hpp"
#include "dtest/common/text.hpp"

namespace dapple::tools {

// What a test shows: text as the results come, or JSON at the end, and progress if stderr is a terminal.
class Output {
 public:
  enum class Style { text, json, silent };

  explicit Output(Style style);
  ~Output();

  // A line for people, and a member for programs.
  void line(const std::string& text);
  void fact(const char* name, const std::string& value);
  Json& facts() { return *facts_; }

  // False until the work since the last line has taken a while.
  bool progress_is_due() { return shows_progress_ && is_time_to_draw(); }
  void draw_progress(const std::string& label, double fraction);

  // Adds the verdict to the facts, and writes them if they are wanted.
  void finish(const std::optional<std::string>& failure);

 private:
  bool is_time_to_draw();
  void clear_progress();

  Style style_;
  bool shows_progress_;
  bool progress_drawn_ = false;
  Seconds next_progress_ = 0;
  std::unique_ptr<Json> facts_;  // A pointer, so that few sources need the whole JSON library.
};

}  // namespace dapple::tools
