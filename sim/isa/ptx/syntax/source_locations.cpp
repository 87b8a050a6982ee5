#include "sim/isa/ptx/syntax/source_locations.h"

#include <algorithm>
#include <set>

#include "sim/core/base/contains.h"
#include "sim/isa/ptx/syntax/expression.h"

namespace gpusim::ptx {

namespace {

/// Whether a header of the toolkit has algorithms or protocols of its own. The others only spell an
/// instruction that their caller asks for.
bool is_toolkit_logic(std::string_view path) {
  const std::size_t folder = path.rfind("/include/");
  if (folder == path.npos) return false;
  path.remove_prefix(folder);
  if (contains_any(path, {"/include/cuda/", "/cccl/cuda/"})) {
    return !contains_any(path, {"/__ptx/"}) &&
           contains_any(path, {"barrier", "pipeline", "memcpy_async", "latch", "semaphore"});
  }
  return contains_any(path, {"/cub/", "/thrust/", "/cooperative_groups"}) &&
         !contains_any(path, {"/cub/thread/"});
}

bool is_system_header(std::string_view path) {
  return contains_any(path, {"/include/cuda/", "/cccl/cuda/", "/include/cuda_", "/cub/thread/",
                             "/include/crt/", "/include/c++/", "/include/sm_", "/include/device_",
                             "/include/vector_", "/include/__clang_"});
}

}  // namespace

SourceLocations::Relevance SourceLocations::relevance_of(std::string_view path) {
  if (!contains_any(path, {"/include/", "site-packages/", "dist-packages/", "triton/language/"})) {
    return Relevance::kOwnCode;
  }
  return contains_any(
             path, {"/cute/", "/arch/", "/cuda/__", "/cuda/std/", "/cub/thread/", "_intrinsics.h"})
             ? Relevance::kWrapperOfInstruction
             : Relevance::kLibrary;
}

void SourceLocations::parse_file(Lexer& lexer) {
  const std::uint32_t index = parse_count(lexer);
  std::string_view name = lexer.expect(Token::Kind::kString, "a file name");
  if (lexer.at(Token::Kind::kString)) name = lexer.take().text;  // The first was its folder.
  name = name.substr(1, name.size() - 2);
  files_[index] = {name, relevance_of(name), is_toolkit_logic(name), is_system_header(name)};
  while (lexer.accept(",")) parse_integer(lexer);
}

SourceLocations::Position SourceLocations::parse_position(Lexer& lexer) {
  constexpr std::uint32_t kMaxLine = 0x7FFFFFFF;
  return {parse_count(lexer), parse_count(lexer, kMaxLine), parse_count(lexer)};
}

int SourceLocations::add_frame(const Position& position, int inlined_at) {
  frames_.push_back({position[0], static_cast<int>(position[1]), inlined_at});
  return latest_at_[position] = static_cast<int>(frames_.size()) - 1;
}

void SourceLocations::parse_loc(Lexer& lexer) {
  const Position position = parse_position(lexer);
  int inlined_at = kNoLocation;
  InlinedName function;
  while (lexer.accept(",")) {
    if (lexer.accept("inlined_at")) {
      // The call site's own .loc came just before, and says where that was inlined in turn.
      const Position site = parse_position(lexer);
      const auto known = latest_at_.find(site);
      inlined_at = known != latest_at_.end() ? known->second : add_frame(site, kNoLocation);
      continue;
    }
    lexer.expect("function_name");
    function.first = lexer.take().text;
    if (lexer.at("+")) function.second = parse_integer(lexer);
  }
  current_ = add_frame(position, inlined_at);
  if (!function.first.empty()) inlined_[function].push_back(current_);
}

SourceLocations::File SourceLocations::file_of(const Frame& frame) const {
  const auto file = files_.find(frame.file);
  return file == files_.end() || frame.line == 0 ? File{} : file->second;
}

// An instruction belongs to the innermost frame that does more than pass its caller's wish on.
std::vector<Author> SourceLocations::find_authors() const {
  std::vector<Author> authors;
  for (const Frame& frame : frames_) {
    const auto entry = files_.find(frame.file);
    const File file = entry == files_.end() ? File{} : entry->second;
    const bool is_outermost = frame.inlined_at == kNoLocation;
    const Author caller = is_outermost ? Author::kUser : authors[frame.inlined_at];
    if (!file.is_toolkit) {
      authors.push_back(file.is_system_header ? caller : Author::kUser);
    } else {
      authors.push_back(is_outermost || caller == Author::kToolkit ? Author::kToolkit
                                                                   : Author::kToolkitCall);
    }
  }
  return authors;
}

// A call says the most about a short function, but would hide which line of a long one is meant.
void SourceLocations::detach_if_long(const std::vector<int>& function) {
  constexpr std::size_t kLongFunctionLines = 6;
  std::set<int> own_lines;
  for (const int at : function) {
    if (file_of(frames_[at]).relevance == Relevance::kOwnCode) own_lines.insert(frames_[at].line);
  }
  if (own_lines.size() < kLongFunctionLines) return;
  for (const int at : function) {
    if (frames_[at].line != 0) frames_[at].inlined_at = kNoLocation;
  }
}

// Of an inlined call's frames, the outermost one in the user's own code says the most. Failing
// that, it is the innermost one that does more than wrap the instruction.
std::vector<SourceLocation> SourceLocations::resolve() && {
  const std::vector<Author> authors = find_authors();
  for (const auto& function : inlined_) detach_if_long(function.second);
  std::vector<SourceLocation> best;
  std::vector<Relevance> relevances;
  for (const Frame& frame : frames_) {
    const File own = file_of(frame);
    const Relevance outer =
        frame.inlined_at == kNoLocation ? Relevance::kNone : relevances[frame.inlined_at];
    if (outer == Relevance::kOwnCode || outer > own.relevance) {
      best.push_back(best[frame.inlined_at]);
    } else {
      best.push_back({own.name, own.relevance == Relevance::kNone ? 0 : frame.line});
    }
    best.back().author = authors[best.size() - 1];
    relevances.push_back(std::max(outer, own.relevance));
  }
  return best;
}

}  // namespace gpusim::ptx
