#include "sim/isa/ptx/machine_code/line_table.h"

#include <filesystem>
#include <set>
#include <utility>

namespace gpusim::ptx {
namespace {

class DwarfReader {
 public:
  explicit DwarfReader(std::string_view bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }
  const char* position() const { return rest_.data(); }
  std::string_view bytes(std::uint64_t count) {
    const std::string_view taken = part_of(rest_, 0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  template <class T>
  T fixed() {
    return field_at<T>(bytes(sizeof(T)), 0);
  }
  std::string_view string() {
    const std::string_view text = bytes(rest_.find('\0'));
    bytes(1);
    return text;
  }
  /// LEB128. A negative number comes in two's complement.
  std::uint64_t number(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift + 7 < 64; shift += 7) {
      const std::uint64_t byte = fixed<std::uint8_t>();
      value |= (byte & 0x7F) << shift;
      if ((byte & 0x80) != 0) continue;
      return is_signed && (byte & 0x40) != 0 ? value | ~std::uint64_t{0} << (shift + 7) : value;
    }
    throw DamagedCubin{};
  }

 private:
  std::string_view rest_;
};

/// The row that ptxas adds for an outermost call has the file of the outermost row before it. That
/// is wrong where a function's own lines come from several files, as after #line. So a call takes
/// the file in which its line has machine code, if there is one.
void mend_files_of_calls(std::vector<LineTable::Row>& rows) {
  std::map<std::uint32_t, std::set<std::uint32_t>> files_by_line;
  for (std::size_t i = 0; i + 1 < rows.size(); ++i) {
    if (rows[i].inlined_at == 0 && rows[i].address != rows[i + 1].address)
      files_by_line[rows[i].line].insert(rows[i].file);
  }
  for (LineTable::Row& row : rows) {
    const auto known = files_by_line.find(row.line);
    if (row.inlined_at == 0 && known != files_by_line.end() && !known->second.contains(row.file))
      row.file = *known->second.begin();
  }
}

/// The program of one compiled file. A linked cubin has several, one after the other.
class LineProgram {
 public:
  /// By the place of an address in the section, the symbol that it belongs to.
  using Symbols = std::map<const char*, std::uint32_t>;

  LineProgram(std::string_view unit, const Symbols& symbols, LineTable& table)
      : in_(unit), symbols_(symbols), table_(table), files_before_(table.files.size() - 1) {
    const auto version = in_.fixed<std::uint16_t>();
    if (version != 2 && version != 3) throw DamagedCubin{};
    read_header(DwarfReader(in_.bytes(in_.fixed<std::uint32_t>())));
  }

  void run() {
    while (!in_.at_end()) {
      const auto opcode = in_.fixed<std::uint8_t>();
      if (opcode == 0) {
        run_extended(DwarfReader(in_.bytes(in_.number())));
      } else if (opcode <= operand_counts_.size()) {
        run_standard(opcode);
      } else {
        row_.address += address_step(opcode);
        row_.line += line_base_ + special_number(opcode) % line_range_;
        add_row();
      }
    }
  }

 private:
  static constexpr LineTable::Row kFirstRow{.file = 1, .line = 1};

  void read_header(DwarfReader header) {
    address_unit_ = header.fixed<std::uint8_t>();
    header.bytes(1);                           // Whether rows start as statements.
    line_base_ = header.fixed<std::int8_t>();  // NOLINT(bugprone-signed-char-misuse)
    line_range_ = header.fixed<std::uint8_t>();
    if (line_range_ == 0) throw DamagedCubin{};
    operand_counts_ = header.bytes(header.fixed<std::uint8_t>() - 1);
    std::vector<std::filesystem::path> folders{""};
    for (std::string_view name; !(name = header.string()).empty();) folders.emplace_back(name);
    for (std::string_view name; !(name = header.string()).empty();) {
      const std::uint64_t folder = header.number();
      if (folder >= folders.size()) throw DamagedCubin{};
      table_.files.push_back(folders[folder] / name);
      header.number();  // Its time.
      header.number();  // Its size.
    }
  }

  int special_number(int opcode) const { return opcode - 1 - std::ssize(operand_counts_); }
  std::uint64_t address_step(int opcode) const {
    return special_number(opcode) / line_range_ * address_unit_;
  }

  void run_standard(int opcode) {
    enum { kCopy = 1, kAdvancePc, kAdvanceLine, kSetFile, kConstAddPc = 8, kFixedAdvancePc };
    // clang-format off
    switch (opcode) {
      case kCopy:           add_row(); break;
      case kAdvancePc:      row_.address += in_.number() * address_unit_; break;
      case kAdvanceLine:    row_.line += in_.number(/*is_signed=*/true); break;
      case kSetFile:        row_.file = in_.number(); break;
      case kConstAddPc:     row_.address += address_step(255); break;
      case kFixedAdvancePc: row_.address += in_.fixed<std::uint16_t>(); break;
      default:              for (int i = 0; i < operand_counts_[opcode - 1]; ++i) in_.number();
    }
    // clang-format on
  }

  void run_extended(DwarfReader operands) {
    enum { kEndSequence = 1, kSetAddress, kInlinedCall = 0x90 };
    const auto opcode = operands.fixed<std::uint8_t>();
    if (opcode == kEndSequence) {
      add_row();
      mend_files_of_calls(rows_);
      // The linker takes away the symbol of a function that it leaves out.
      if (symbol_ != 0) table_.functions[symbol_] = std::move(rows_);
      rows_.clear();
      row_ = kFirstRow;
      symbol_ = 0;
    } else if (opcode == kSetAddress) {
      const auto found = symbols_.find(operands.position());
      symbol_ = found != symbols_.end() ? found->second : 0;
    } else if (opcode == kInlinedCall) {
      row_.inlined_at = operands.number();
      row_.function = operands.number();
    }
  }

  void add_row() {
    LineTable::Row row = row_;
    const std::uint64_t file = files_before_ + row.file;
    row.file = row.file != 0 && file < table_.files.size() ? file : 0;
    if (row.inlined_at > rows_.size()) row.inlined_at = 0;
    rows_.push_back(row);
  }

  DwarfReader in_;
  const Symbols& symbols_;
  LineTable& table_;
  std::uint64_t files_before_;
  std::uint64_t address_unit_ = 1;
  int line_base_ = 0;
  int line_range_ = 1;
  std::string_view operand_counts_;  // Of each standard opcode.
  std::uint32_t symbol_ = 0;
  LineTable::Row row_ = kFirstRow;
  std::vector<LineTable::Row> rows_;
};

}  // namespace

LineTable read_line_table(const CubinFile& cubin, const std::string& section) {
  const std::string_view bytes = cubin.contents(section);
  LineProgram::Symbols symbols;
  for (const auto& [offset, symbol] : cubin.relocations(section))
    symbols[part_of(bytes, offset, 0).data()] = symbol;
  LineTable table;
  for (DwarfReader units(bytes); !units.at_end();)
    LineProgram(units.bytes(units.fixed<std::uint32_t>()), symbols, table).run();
  return table;
}

}  // namespace gpusim::ptx
