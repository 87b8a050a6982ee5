// A PTX module as it was written. Names are views into its text, and are not yet resolved.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gpusim/dim3.h"
#include "gpusim/finding.h"
#include "sim/core/machine/address.h"
#include "sim/isa/ptx/target.h"
#include "sim/isa/ptx/type.h"

namespace gpusim::ptx {

struct Operand {
  enum class Kind : std::uint8_t {
    kName,     ///< A register, variable, label or function, plus `value` bytes.
    kElement,  ///< name[parts[0]]
    kInteger,
    kFloat32,  ///< `value` holds the bits.
    kFloat64,
    kSink,     ///< _
    kVector,   ///< {parts}
    kAddress,  ///< [parts]
    kList,     ///< (parts), in a call
    kPair,     ///< parts[0]|parts[1]
  };

  Kind kind = Kind::kInteger;
  bool negated = false;  ///< !p
  bool minus = false;    ///< -a, in a video instruction
  std::string_view name;
  std::string_view suffix;  ///< The "x" of %tid.x, or the "b0" of a.b0.
  std::uint64_t value = 0;
  std::vector<Operand> parts;
};

/// The line of source that reports name for a .loc directive.
struct SourceLocation {
  std::string_view file;
  int line = 0;
  Author author = Author::kUser;
};
inline constexpr int kNoLocation = -1;

struct Instruction {
  std::string mnemonic;  ///< The opcode with its modifiers.
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  std::string_view text;
  int line = 0;
  int location = kNoLocation;  ///< An index into ModuleSyntax::locations.
  std::uint32_t scope = 0;     ///< An index into Function::scopes.
};

struct InitialValue {
  std::uint64_t element = 0;
  Operand value;
  bool generic = false;    ///< generic(name)
  std::uint64_t mask = 0;  ///< 0xFF00(name) picks one byte of the value.
};

struct Variable {
  std::string_view name;
  int line = 0;
  std::optional<Space> space;  ///< None for a register.
  std::optional<Type> type;    ///< None for textures, samplers and surfaces.
  unsigned vector_length = 1;
  std::uint64_t elements = 1;  ///< Scalars in all; 0 for an array of unknown size.
  std::uint32_t alignment = 1;
  std::uint32_t family_size = 0;  ///< The 8 of %r<8>, which declares %r0 to %r7.
  bool is_extern = false;
  bool is_managed = false;
  std::vector<InitialValue> initial;

  std::uint32_t scalar_bytes() const { return type ? (bit_width(*type) + 7) / 8 : 0; }
  std::uint64_t bytes() const { return elements * scalar_bytes(); }
};

/// What one pair of braces declares.
struct LexicalScope {
  std::optional<std::uint32_t> parent;
  std::vector<Variable> variables;
  std::unordered_map<std::string_view, std::uint32_t> variable_index;
  std::unordered_map<std::string_view, std::uint32_t> family_index;
  std::unordered_map<std::string_view, std::uint32_t> labels;  ///< To instruction numbers.
  std::unordered_map<std::string_view, std::vector<std::string_view>> branch_targets;
};

struct Function {
  std::string_view name;
  int line = 0;
  int last_line = 0;
  bool is_kernel = false;
  bool has_body = false;
  /// The first variables of scopes[0]: the results, then the parameters.
  unsigned results = 0;
  unsigned parameters = 0;
  std::vector<LexicalScope> scopes;  ///< Parents before their children.
  std::vector<Instruction> instructions;

  std::optional<Dim3> required_block;
  std::optional<Dim3> max_block;
  std::optional<Dim3> required_cluster;
  std::optional<std::uint32_t> max_cluster_blocks;
  std::optional<std::uint32_t> max_registers;
  bool explicit_cluster = false;
  bool blocks_are_clusters = false;
};

/// The driver's scratch space for cooperative groups. PTX only ever takes its address, from a
/// special register of this name, so every module has it as a shared variable.
inline constexpr std::string_view kReservedShared = "%reserved_smem_offset_1";
inline constexpr std::uint32_t kReservedSharedBytes = 512;

struct ModuleSyntax {
  Target target;
  int target_line = 0;
  LexicalScope globals;
  std::vector<Function> functions;
  std::unordered_map<std::string_view, std::uint32_t> function_index;  ///< Aliases too.
  std::vector<SourceLocation> locations;
};

/// Throws InputError for what is not PTX, and UnsupportedError for 32-bit addressing.
ModuleSyntax parse_module(std::string_view text, const std::string& file);

}  // namespace gpusim::ptx
