// ptxas keeps the text line for line, but empties each .loc, .file and comment. The source lines
// come back from two tables, which give each machine instruction's line of PTX and of source:
//
//   address  PTX  source      the text          the result
//                             69                .loc 1 15 0
//   0x90     70   a.cu:15     70 bar.sync 0;    bar.sync 0;
//
// Lines with no empty one between them had the same .loc. So such a passage takes the source line
// that most of its machine code has, even for the instructions that ptxas has optimised away.
#include "sim/isa/ptx/machine_code/embedded_ptx.h"

#include <fmt/format.h>

#include <algorithm>
#include <compare>
#include <map>
#include <set>

#include "gpusim/error.h"
#include "sim/isa/ptx/machine_code/line_table.h"
#include "sim/isa/ptx/syntax/lexer.h"

namespace gpusim::ptx {
namespace {

/// In a cubin that was compiled for linking, a dot and a number follow.
constexpr std::string_view kTextSection = ".nv_debug_ptx_txt";

struct SourceFrame {
  std::uint32_t file;
  std::uint32_t line;
  std::uint32_t function;

  auto operator<=>(const SourceFrame&) const = default;
};

/// A line of source, after the inlined calls that lead to it. Empty if it is unknown.
using SourcePlace = std::vector<SourceFrame>;
/// How many bytes of machine code each place has.
using PlaceWeights = std::map<SourcePlace, std::uint64_t>;
/// By the number of a line of PTX.
using PlacesByLine = std::map<std::uint32_t, PlaceWeights>;

SourcePlace place_of(const std::vector<LineTable::Row>& rows, std::size_t index) {
  SourcePlace place;
  for (std::size_t number = index + 1; number != 0; number = rows[number - 1].inlined_at) {
    const LineTable::Row& row = rows[number - 1];
    place.push_back({row.file, row.line, row.inlined_at != 0 ? row.function : 0});
  }
  std::ranges::reverse(place);
  return place;
}

/// By the name of the section with the text.
std::map<std::string, PlacesByLine> join_tables(const LineTable& ptx, const LineTable& source) {
  std::map<std::string, PlacesByLine> texts;
  for (const auto& [symbol, ptx_rows] : ptx.functions) {
    const auto found = source.functions.find(symbol);
    if (found == source.functions.end()) continue;
    const std::vector<LineTable::Row>& rows = found->second;
    for (std::size_t p = 0, s = 0; p + 1 < ptx_rows.size() && s + 1 < rows.size();) {
      const std::uint64_t start = std::max(ptx_rows[p].address, rows[s].address);
      const std::uint64_t end = std::min(ptx_rows[p + 1].address, rows[s + 1].address);
      if (start < end) {
        const std::string& name = ptx.files[ptx_rows[p].file];
        PlacesByLine& lines = texts[name.empty() ? std::string(kTextSection) : name];
        lines[ptx_rows[p].line][place_of(rows, s)] += end - start;
      }
      ++(ptx_rows[p + 1].address == end ? p : s);
    }
  }
  return texts;
}

SourcePlace heaviest_place(const PlacesByLine& places, std::uint32_t first, std::uint32_t end) {
  PlaceWeights weights;
  for (auto line = places.lower_bound(first); line != places.lower_bound(end); ++line) {
    for (const auto& [place, bytes] : line->second) weights[place] += bytes;
  }
  if (weights.empty()) return {};
  return std::ranges::max_element(weights, {}, &PlaceWeights::value_type::second)->first;
}

/// By the number of each passage's first line.
std::map<int, SourcePlace> places_of_passages(std::string_view text, const PlacesByLine& places) {
  std::map<int, SourcePlace> passages;
  for (int first = 1; !text.empty();) {
    const std::string_view passage = text.substr(0, text.find("\n\n"));
    const int end = first + std::ranges::count(passage, '\n') + 1;
    passages[first] = heaviest_place(places, first, end);
    text.remove_prefix(std::min(passage.size() + 2, text.size()));
    first = end + 1;
  }
  return passages;
}

/// Copies a text, with a .loc before the first instruction of each passage.
class LocationWriter {
 public:
  LocationWriter(std::string_view text, const PlacesByLine& places, const LineTable& source)
      : lexer_(text, file_),
        rest_(text),
        passages_(places_of_passages(text, places)),
        source_(source) {}

  std::string write() && {
    while (!lexer_.at(Token::Kind::kEnd)) {
      if (lexer_.at(".section")) {
        drop_section();
      } else if (lexer_.at("=")) {
        skip_past(";");
      } else if (lexer_.take().text == "{") {
        write_body();
      }
    }
    result_ += rest_;
    write_names();
    return std::move(result_);
  }

 private:
  void skip_past(std::string_view symbol) {
    while (!lexer_.at(Token::Kind::kEnd) && lexer_.take().text != symbol) {
    }
  }

  std::string_view take_text_before(const Token& token) {
    const std::string_view taken(rest_.data(), token.text.data());
    rest_.remove_prefix(taken.size());
    return taken;
  }

  /// ptxas has emptied the debugging sections.
  void drop_section() {
    result_ += take_text_before(lexer_.peek());
    skip_past("}");
    take_text_before(lexer_.peek());
  }

  void write_body() {
    SourcePlace current;
    SourcePlace latest_wgmma;
    for (int depth = 1; depth != 0 && !lexer_.at(Token::Kind::kEnd);) {
      const Token first = lexer_.take();
      if (first.text == "{" || first.text == "}") {
        depth += first.text == "{" ? 1 : -1;
      } else if (first.text != ";" && !lexer_.accept(":")) {
        SourcePlace place = std::prev(passages_.upper_bound(std::max(first.line, 1)))->second;
        if (first.text == "wgmma") {  // ptxas credits a whole batch to its first.
          if (place.empty()) place = latest_wgmma;
          latest_wgmma = place;
        }
        if (first.kind != Token::Kind::kDotted && place != current) {
          result_ += take_text_before(first);
          // Line 0 ends the place before, which would be a wrong one.
          write_place(place.empty() ? SourcePlace{{current.front().file, 0, 0}} : place);
          current = place;
        }
        skip_past(";");
      }
    }
  }

  void write_place(const SourcePlace& place) {
    const SourceFrame* caller = nullptr;
    for (const SourceFrame& frame : place) {
      files_.insert(frame.file);
      result_ += fmt::format(".loc {} {} 0", frame.file, frame.line);
      if (caller != nullptr) {
        functions_.insert(frame.function);
        result_ += fmt::format(", function_name $L__inlined{}, inlined_at {} {} 0", frame.function,
                               caller->file, caller->line);
      }
      result_ += '\n';
      caller = &frame;
    }
  }

  void write_names() {
    for (const std::uint32_t file : files_)
      result_ += fmt::format(".file {} \"{}\"\n", file, source_.files[file]);
    if (functions_.empty()) return;
    result_ += ".section .debug_str\n{\n";
    for (const std::uint32_t function : functions_)
      result_ += fmt::format("$L__inlined{}:\n.b8 0\n", function);
    result_ += "}\n";
  }

  std::string file_ = "the cubin's PTX";
  Lexer lexer_;
  std::string_view rest_;  // Not yet copied.
  std::map<int, SourcePlace> passages_;
  const LineTable& source_;
  std::string result_;
  std::set<std::uint32_t> files_;
  std::set<std::uint32_t> functions_;
};

std::vector<std::string> read_embedded_ptx(const CubinFile& cubin) {
  const auto is_text = [](const CubinFile::Section& section) {
    return section.name.starts_with(kTextSection);
  };
  if (std::ranges::none_of(cubin.sections(), is_text)) return {};
  const LineTable source = read_line_table(cubin, ".debug_line");
  auto places = join_tables(read_line_table(cubin, ".nv_debug_line_sass"), source);
  std::vector<std::string> texts;
  for (const CubinFile::Section& section : cubin.sections()) {
    if (!is_text(section)) continue;
    std::string text(cubin.contents(section.header));
    std::ranges::replace(text, '\0', '\n');
    texts.push_back(LocationWriter(text, places[std::string(section.name)], source).write());
  }
  return texts;
}

}  // namespace

std::vector<std::string> embedded_ptx(std::string_view cubin) {
  try {
    return read_embedded_ptx(CubinFile(cubin));
  } catch (const DamagedCubin&) {
    throw InputError("the cubin is damaged: its sections or its line tables cannot be read");
  }
}

}  // namespace gpusim::ptx
