#include "sim/tools/banks/instruction.h"

#include <fmt/core.h>

#include <vector>

#include "gpusim/error.h"
#include "sim/core/base/spelling.h"
#include "sim/core/base/words.h"
#include "sim/isa/amd/lds_target.h"

namespace gpusim::banks {
namespace {

using Words = std::vector<std::string_view>;

constexpr unsigned kMaxBytes = 16;
constexpr unsigned kMatrixRows = 8;

bool contains(const Words& words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// Of a type such as "f32" or "b96". 0 for any other word.
unsigned bytes_of_type(std::string_view word) {
  if (word.empty() || std::string_view("busfi").find(word[0]) == std::string_view::npos) return 0;
  for (const unsigned bytes : {1, 2, 4, 8, 12, 16}) {
    if (word.substr(1) == std::to_string(8 * bytes)) return bytes;
  }
  return 0;
}

void require_among(std::string_view what, std::string_view word, const Words& known) {
  if (!contains(known, word)) throw InputError(describe_unknown(what, word, known));
}

Instruction load_or_store(std::string_view opcode, const Words& modifiers) {
  Instruction instruction{.op = SharedOp::kGenericLoad};
  unsigned count = 1;
  for (const std::string_view word : modifiers) {
    if (const unsigned bytes = bytes_of_type(word); std::has_single_bit(bytes)) {
      if (instruction.element_bytes != 0) throw InputError("the instruction has two types");
      instruction.element_bytes = bytes;
      continue;
    }
    if (contains({"global", "local", "const", "param"}, word)) {
      throw InputError(fmt::format("only shared memory has banks, and this is .{}", word));
    }
    require_among("modifier", word,
                  {"shared", "shared::cta", "shared::cluster", "v2", "v4", "v8", "volatile", "weak",
                   "relaxed", "acquire", "release", "cta", "cluster", "gpu", "sys"});
    if (word.starts_with("shared")) instruction.op = SharedOp::kLoad;
    if (word.size() == 2) count = word[1] - '0';
  }
  if (opcode == "st") instruction.op = SharedOp::kStore;
  instruction.bytes = count * instruction.element_bytes;
  if (instruction.bytes == 0) {
    throw InputError(fmt::format("the instruction needs a type, as in {}.shared.f32", opcode));
  }
  if (instruction.bytes > kMaxBytes) {
    throw InputError("a lane can move at most 16 bytes of shared memory at once");
  }
  return instruction;
}

Instruction matrix_move(const Words& modifiers) {
  Instruction instruction{
      .bytes = kMaxBytes, .element_bytes = 2, .lanes = 0, .op = SharedOp::kMatrix};
  for (const std::string_view word : modifiers) {
    if (contains({"m16n16", "m8n16", "m16n8", "b8", "b8x16"}, word)) {
      throw UnsupportedError("the bank rule of Blackwell's matrix shapes is unknown");
    }
    require_among(
        "modifier", word,
        {"x1", "x2", "x4", "trans", "sync", "aligned", "m8n8", "shared", "shared::cta", "b16"});
    if (word.starts_with('x')) instruction.lanes = kMatrixRows * (word[1] - '0');
  }
  if (instruction.lanes == 0) throw InputError("the instruction needs .x1, .x2 or .x4");
  return instruction;
}

Instruction ptx_instruction(std::string_view mnemonic, std::string_view arch) {
  Words words = split(mnemonic, '.');
  if (words.empty()) throw InputError("the instruction is missing");
  const std::string_view opcode = words.front();
  words.erase(words.begin());
  if (contains({"atom", "red", "cp", "wmma", "wgmma", "mbarrier", "tcgen05"}, opcode)) {
    throw UnsupportedError(fmt::format("the bank rule of {} is not modelled", mnemonic));
  }
  require_among("instruction", opcode,
                {"ld", "st", "ldmatrix", "stmatrix", "ds_read_b128", "ds_write_b128"});
  if (!arch.empty() && !arch.starts_with("sm_")) {
    throw InputError(fmt::format("{} is PTX, so --arch must be one such as sm_90", mnemonic));
  }
  return opcode.ends_with("matrix") ? matrix_move(words) : load_or_store(opcode, words);
}

/// "ds_read_b64, ds_read_b128"
std::string known_accesses(LdsTarget target) {
  const bool is_gfx9 = target != LdsTarget::kGfx1250;
  std::string list;
  for (const LdsOp op : {LdsOp::kRead, LdsOp::kWrite}) {
    for (unsigned bytes = 1; bytes <= kMaxBytes; ++bytes) {
      if (!lds_bank_rule(target, op, bytes)) continue;
      const char* verb =
          op == LdsOp::kRead ? (is_gfx9 ? "read" : "load") : (is_gfx9 ? "write" : "store");
      list += fmt::format("{}ds_{}_b{}", list.empty() ? "" : ", ", verb, 8 * bytes);
    }
  }
  return list;
}

Instruction lds_instruction(std::string_view mnemonic, std::string_view arch) {
  const std::optional<LdsTarget> target = amd::lds_target_of(arch);
  if (!target) {
    throw InputError(fmt::format("{} needs --arch gfx942, gfx950 or gfx1250", mnemonic));
  }
  const Words words = split(mnemonic, '_');
  const bool reads = words.size() > 1 && contains({"read", "load"}, words[1]);
  Instruction instruction;
  if (words.size() == 3 && (reads || contains({"write", "store"}, words[1]))) {
    instruction.bytes = bytes_of_type(words[2]);
    if (instruction.bytes == 0) throw InputError(fmt::format("unknown width '{}'", words[2]));
    instruction.lds_rule =
        lds_bank_rule(*target, reads ? LdsOp::kRead : LdsOp::kWrite, instruction.bytes);
  }
  if (!instruction.lds_rule) {
    throw UnsupportedError(
        fmt::format("which lanes of {} can conflict on {} is unknown; it is known of {}", mnemonic,
                    arch, known_accesses(*target)));
  }
  instruction.lanes = 0;
  for (const std::uint64_t group : instruction.lds_rule->groups)
    instruction.lanes += std::popcount(group);
  return instruction;
}

}  // namespace

BankRule Instruction::rule_for(const LaneAccess& access) const {
  if (lds_rule) return *lds_rule;
  SharedAccess shared{op, bytes, static_cast<std::uint32_t>(access.lanes)};
  std::copy_n(access.addresses.begin(), SharedAccess::kLanes, shared.addresses.begin());
  return shared_bank_rule(shared);
}

Instruction find_instruction(std::string_view mnemonic, std::string_view arch) {
  return mnemonic.starts_with("ds_") ? lds_instruction(mnemonic, arch)
                                     : ptx_instruction(mnemonic, arch);
}

}  // namespace gpusim::banks
