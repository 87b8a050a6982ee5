#include "hwcheck/families/tcgen05/described.h"

namespace gpusim::hwcheck::tcgen05 {
namespace {

using U64 = std::uint64_t;

enum Mode : U64 { kNone = 0, k128BIn32BPieces = 1, k128B = 2, k64B = 4, k32B = 6 };
constexpr U64 kVersion = U64{1} << 46;
constexpr unsigned kAbsoluteBit = 52;

U64 encode(U64 start, U64 leading, U64 stride, Mode mode) {
  return start / 16 | leading / 16 << 16 | stride / 16 << 32 | kVersion | mode << 61;
}

U64 any_descriptor(Dice& dice, const Extent& extent, unsigned bytes) {
  const unsigned unit = dice.pick({1024, 128, 16});
  const auto offset = [&](unsigned limit) { return dice.below(limit / unit + 1) * unit; };
  const auto distance = [&] { return offset(dice.pick({128U, 1024U, bytes / 4})); };
  const U64 start = offset(2048);
  const U64 leading = distance();
  const U64 stride = distance();
  if (extent.is_mn_major && extent.packing.bits == 32)
    return encode(start / 32 * 32, leading / 32 * 32, stride / 32 * 32, k128BIn32BPieces);

  const unsigned row_bytes = 16 * extent.k / extent.packing.per_chunk();
  if (extent.is_mn_major || row_bytes <= 32) {
    const U64 base_offset = dice.one_in(4) ? dice.below(8) : 0;
    return encode(start, leading, stride, dice.pick({kNone, k128B, k64B, k32B})) | base_offset
                                                                                       << 49;
  }
  if (row_bytes == 48 && dice.one_in(2)) {
    return encode(start / 1024 * 1024 + 16 * dice.below(8), leading / 1024 * 1024,
                  stride / 128 * 128, k128B) |
           U64{1} << kAbsoluteBit;
  }
  // No source says where a longer row goes on after the end of a swizzle's span.
  return encode(start / 64 * 64, leading, stride / 64 * 64, dice.pick({kNone, k128B, k64B}));
}

bool fits(U64 descriptor, const Extent& extent, unsigned bytes) {
  const ref::tcgen05::SharedMatrix matrix(descriptor, extent.is_mn_major);
  const unsigned step = extent.packing.per_chunk();
  for (unsigned line = 0; line < extent.lines; line += extent.is_mn_major ? step : 1) {
    for (unsigned k = 0; k < extent.k; k += extent.is_mn_major ? 1 : step) {
      if (matrix.chunk_address(extent.packing, line, k) >= bytes) return false;
    }
  }
  return true;
}

}  // namespace

std::string Described::descriptor(Probe& probe) const {
  std::string bits = probe.per_case({name + "_descriptor", DType::kU64})[0];
  probe.emit("mov.u32 %start, {}; bfe.u32 %start, %start, 4, 14;", name);
  probe.emit("bfe.u64 %is_absolute, {}, {}, 1; cvt.u32.u64 %fields, %is_absolute;", bits,
             kAbsoluteBit);
  probe.emit("mad.lo.u32 %fields, %fields, 0x10000, 1; mad.wide.u32 {0}, %start, %fields, {0};",
             bits);
  return bits;
}

U64 Described::draw(Dice& dice, Case& drawn, const Extent& extent) const {
  const U64 bits = dice.until([&] { return any_descriptor(dice, extent, bytes); },
                              [&](U64 any) { return fits(any, extent, bytes); });
  ref::Place{drawn[name + "_descriptor"]}.set(ref::kB64, 0, bits);
  return bits;
}

ref::Memory Described::in_block(State& state, unsigned block) const {
  const auto first = state[name].begin() + std::ptrdiff_t{block} * bytes;
  return {first, first + bytes};
}

}  // namespace gpusim::hwcheck::tcgen05
