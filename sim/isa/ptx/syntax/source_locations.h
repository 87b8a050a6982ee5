// The .file and .loc directives, and which line of the source they make reports name.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "sim/isa/ptx/syntax.h"
#include "sim/isa/ptx/syntax/lexer.h"

namespace gpusim::ptx {

class SourceLocations {
 public:
  /// Each starts after the directive's name.
  void parse_file(Lexer& lexer);
  void parse_loc(Lexer& lexer);

  void start_function() { current_ = kNoLocation; }
  /// Of the next instruction: an index into what resolve() returns.
  int current() const { return current_; }

  /// For the end of the module, where compilers put the .file directives.
  std::vector<SourceLocation> resolve() &&;

 private:
  /// How much a line of a file says about what the program was doing.
  enum class Relevance { kNone, kWrapperOfInstruction, kLibrary, kOwnCode };

  struct File {
    std::string_view name;
    Relevance relevance = Relevance::kNone;
    bool is_toolkit = false;
    bool is_system_header = false;
  };
  struct Frame {
    std::uint32_t file = 0;
    int line = 0;
    int inlined_at = kNoLocation;  // Always an earlier frame.
  };
  using Position = std::array<std::uint32_t, 3>;                   // File, line and column.
  using InlinedName = std::pair<std::string_view, std::uint64_t>;  // A label, and an offset.

  static Relevance relevance_of(std::string_view path);
  static Position parse_position(Lexer& lexer);
  int add_frame(const Position& position, int inlined_at);
  File file_of(const Frame& frame) const;
  std::vector<Author> find_authors() const;
  void detach_if_long(const std::vector<int>& function);

  std::map<std::uint32_t, File> files_;
  std::vector<Frame> frames_;
  std::map<Position, int> latest_at_;
  std::map<InlinedName, std::vector<int>> inlined_;  // The frames within each function.
  int current_ = kNoLocation;
};

}  // namespace gpusim::ptx
