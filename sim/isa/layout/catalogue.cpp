#include "sim/isa/layout/catalogue.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "gpusim/error.h"
#include "sim/core/base/spelling.h"
#include "sim/isa/layout/families.h"

namespace gpusim::layout {
namespace {

/// Other spellings of parts of a name, replaced in this order.
constexpr std::array<std::pair<std::string_view, std::string_view>, 25> kRespellings{{
    {", ", ","},
    {"-", "_"},
    {"major::mn", "mn_contig"},
    {"major::k", "k_contig"},
    {"row_major", "row"},
    {"col_major", "col"},
    {"_major", "_contig"},
    {"major", "_contig"},
    {"cu_tensor_map_", ""},
    {"no_swizzle", "swizzle.none"},
    {"swizzle_", "swizzle."},
    {"swizzle<0,4,3>", "swizzle.none"},
    {"swizzle<1,4,3>", "swizzle.32b"},
    {"swizzle<2,4,3>", "swizzle.64b"},
    {"swizzle<3,4,3>", "swizzle.128b"},
    {"swizzle<2,5,2>", "swizzle.128b.atom32b"},
    {"swizzle<1,6,1>", "swizzle.128b.atom64b"},
    {"_flip_8b", ".flip8b"},
    {"_atom_32b", ".atom32b"},
    {"_atom_64b", ".atom64b"},
    {"swizzle32", "swizzle.32"},
    {"swizzle64", "swizzle.64"},
    {"swizzle128", "swizzle.128"},
    {"cp.async.bulk.tensor", "tma"},
    {"cp.reduce.async.bulk.tensor", "tma.reduce"},
}};

constexpr std::array<std::pair<std::string_view, Layout (*)(Modifiers&)>, 10> kOpcodes{{
    {"ldmatrix", ldmatrix_layout},
    {"stmatrix", stmatrix_layout},
    {"movmatrix", movmatrix_layout},
    {"mma", mma_layout},
    {"wgmma", wgmma_layout},
    {"tcgen05", tcgen05_layout},
    {"tma", tma_layout},
    {"swizzle", tma_layout},
    {"tensor_load_to_lds", tensor_load_to_lds_layout},
    {"tensor_store_from_lds", tensor_store_from_lds_layout},
}};

/// The words of the mnemonic, in lower case. Operands that were pasted with it are dropped.
Words words_of(std::string name) {
  for (char& letter : name) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  for (const auto& [from, to] : kRespellings) {
    for (std::size_t at = name.find(from); at < name.size(); at = name.find(from, at + to.size())) {
      name.replace(at, from.size(), to);
    }
  }
  const Words statement = split(name, " \t\n;");
  Words words = split(statement.empty() ? "" : statement[0], ".");
  for (std::string& word : words) {
    if (contains(split("32 64 128"), word)) word += 'b';
    if (contains(split("sw32 sw64 sw128"), word)) word = word.substr(2) + 'b';
  }
  return words;
}

/// With what a Gluon function stands for in place of it and its modules.
Words without_gluon(const Words& words) {
  for (const Alias& alias : gluon_aliases()) {
    const auto function = std::find(words.begin(), words.end(), alias.function);
    if (function == words.end()) continue;
    if (!alias.module.empty() && std::find(words.begin(), function, alias.module) == function) {
      continue;
    }
    Words meaning = split(alias.meaning, ".");
    meaning.insert(meaning.end(), function + 1, words.end());
    return meaning;
  }
  return words;
}

void reject_known_gaps(const std::string& name, const Words& words) {
  const Words parts = split(join(words, "."), "._:");
  if (parts.size() > 1 && parts[0] == "cp" && parts[1] == "async") {
    throw InputError("'" + name +
                     "' has no layout of its own: bytes go in order to the address that a lane "
                     "gives. Tensor copies have one: see tma.load");
  }
  if (contains(parts, "tcgen05")) return;
  for (const std::string& part : split("sp smfmac swmmac")) {
    if (!contains(parts, part)) continue;
    throw UnsupportedError("no layout '" + name +
                           "': of sparse products, only tcgen05's are drawn");
  }
}

[[noreturn]] void fail_unknown(const std::string& name, const Words& words) {
  const Words amd = amd_names();
  std::vector<std::string_view> known(amd.begin(), amd.end());
  for (const auto& opcode : kOpcodes) known.push_back(opcode.first);
  for (const Alias& alias : gluon_aliases()) known.push_back(alias.function);
  const bool only_first = !words.empty() && !contains(split("v_mfma v_wmma"), words[0]);
  throw InputError(describe_unknown("layout", only_first ? words[0] : name, known) +
                   " `gpusim layout --list` has them all");
}

}  // namespace

const std::vector<Alias>& gluon_aliases() {
  static const std::vector<Alias> aliases{
      {"tdm", "async_load", "tensor_load_to_lds"},
      {"tdm", "async_store", "tensor_store_from_lds"},
      {"async_copy", "async_load", "cp.async"},
      {"async_copy", "async_copy_global_to_shared", "cp.async"},
      {"", "async_load", "tma.load"},
      {"", "async_copy_global_to_shared", "tma.load"},
      {"", "async_load_im2col", "tma.load.im2col"},
      {"", "async_copy_global_to_shared_im2col", "tma.load.im2col"},
      {"", "async_store", "tma.store"},
      {"", "async_copy_shared_to_global", "tma.store"},
      {"", "mma_v2", "mma", "m16n8k16.f16"},
      {"", "warpgroup_mma", "wgmma", "m64n16k16.f16"},
      {"", "tcgen05_mma", "tcgen05.mma", "f16"},
      {"", "tcgen05_mma_scaled", "tcgen05.mma", "mxf8f6f4"},
      {"", "tcgen05_copy", "tcgen05.cp", "128x256b"},
      {"", "mfma", "v_mfma", "32x32x8.f16"},
      {"", "mfma_scaled", "v_mfma_scale", "32x32x64"},
      {"gfx1250", "wmma", "v_wmma", "f32.16x16x32.f16"},
      {"", "wmma_scaled", "v_wmma_scale"},
  };
  return aliases;
}

Layout find_layout(const std::string& name) {
  Words words = without_gluon(words_of(name));
  reject_known_gaps(name, words);
  if (!words.empty() && contains(split("32b 64b 128b im2col"), words[0])) {
    words.insert(words.begin(), "tma");
  }
  for (const auto& [opcode, make] : kOpcodes) {
    if (words.empty() || words[0] != opcode) continue;
    Modifiers modifiers(name, {words.begin() + 1, words.end()});
    return make(modifiers);
  }
  Modifiers whole(name, words);
  if (std::optional<Layout> layout = amd_layout(whole)) return *std::move(layout);
  if (!words.empty() && words[0] == "wmma") {
    throw UnsupportedError("no layout '" + name +
                           "': PTX leaves the fragments of wmma unspecified");
  }
  fail_unknown(name, words);
}

Words layout_names() {
  Words names;
  for (const Words& family : {matrix_move_names(), product_names(), tcgen05_names(),
                              tcgen05_product_names(), tile_names(), amd_names()}) {
    names.insert(names.end(), family.begin(), family.end());
  }
  return names;
}

}  // namespace gpusim::layout
