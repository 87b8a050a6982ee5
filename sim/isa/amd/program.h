// A kernel while it is being decoded, and afterwards the owner of what its operations point to.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "sim/core/machine/kernel.h"
#include "sim/isa/amd/image.h"
#include "sim/isa/amd/registers.h"
#include "sim/isa/amd/target.h"

namespace gpusim::amd {

struct Program {
  static constexpr Pc kNoPc = ~Pc{0};

  const Image& image;
  Target target;
  Kernel kernel;
  unsigned vgprs = 0;  ///< As many as its code names.
  unsigned agprs = 0;
  std::vector<Pc> pcs;  ///< By instruction of the module; kNoPc for those of other kernels.
  std::vector<bool> flag_accesses;  ///< See find_flag_accesses().
  std::vector<std::shared_ptr<const void>> kept;
  std::map<std::uint64_t, Slot> scalar_constants;
  std::map<std::uint64_t, Slot> row_constants;
  std::uint64_t latest_getpc = 0;

  unsigned width() const { return wave_size(target); }
  /// Of a register, by its RegisterUse::number.
  Slot slot_of(unsigned number) const {
    if (number < kFirstVgprNumber) return number;
    const bool is_agpr = agprs != 0 && number >= kFirstAgprNumber;
    return kFirstRow +
           (is_agpr ? vgprs + number - kFirstAgprNumber : number - kFirstVgprNumber) * width();
  }
  /// Two rows that keep what the first half of a dual instruction overwrites.
  Slot spare_rows() const { return kFirstRow + (vgprs + agprs) * width(); }
};

/// Decodes the kernel that starts at `name`, with the module's functions. Throws InputError.
void decode_kernel(Program& program, std::string_view name);

/// Reads the descriptor and the metadata: parameters, LDS, and how a wave starts.
void describe_kernel(Program& program, const KernelText& text);

}  // namespace gpusim::amd
