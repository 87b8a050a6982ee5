// What the tcgen05 instructions share: addresses in tensor memory, pairs of blocks, and matrices
// that a descriptor finds in shared memory.
#pragma once

#include <boost/container/static_vector.hpp>
#include <string>

#include "gpusim/layout/tcgen05_descriptor.h"
#include "sim/core/machine/block.h"
#include "sim/isa/ptx/decoder.h"
#include "sim/isa/ptx/form.h"

namespace gpusim::ptx {

inline const std::string kCtaGroup = " cta_group::1|cta_group::2";  // NOLINT(cert-err58-cpp)
/// Those of kWithTensorMemory that are one chip.
inline constexpr Targets kChipsWithTensorMemory{{100, 'a'}, {101, 'a'}, {103, 'a'}, {110, 'a'}};

/// Notes the instruction's .cta_group, which must be the whole kernel's. True for a pair.
bool decode_cta_group(Decoder& in);

/// [register + offset]
struct TensorAddress {
  std::int32_t offset = 0;
  std::uint16_t index = 0;  ///< Of the register, in Op::slots.

  TensorAddress() = default;
  TensorAddress(Decoder& in, unsigned position);
  TensorCell of(const Warp& warp, const Op& op, unsigned lane) const {
    return decode_tensor_address(operand<std::uint32_t>(warp, op, index, lane) + offset);
  }
};

/// An operand of 32 bits that all lanes must agree on. Stops the run if they do not.
std::uint32_t uniform_operand(const Warp& warp, const Op& op, unsigned index,
                              std::string_view what);

/// The blocks that a pipelined operation works in: its own, or both of its pair, the even one
/// first.
boost::container::static_vector<Block*, 2> blocks_of(const Warp& warp, const Op& op, unsigned lane);

void warn_unverified(const Warp& warp, const Op& op, LaneMask lanes, std::string what);

/// Stops the run. `which` is as in "the instruction descriptor".
[[noreturn]] void refuse_descriptor(const Warp& warp, const Op& op, unsigned lane,
                                    std::string_view which, std::uint64_t bits,
                                    const DescriptorFault& fault);

/// A matrix in shared memory, for one thread's operation.
class SharedMatrix {
 public:
  static constexpr unsigned kChunkBytes = kTileLineBytes;

  /// What is known of the matrix without its descriptor.
  struct Format {
    std::string_view name;     ///< As in "the descriptor of A".
    std::uint8_t operand = 0;  ///< See TensorSpan.
    Contiguity contiguity = Contiguity::kKContig;
    unsigned room_bits = 8;  ///< See element_room_bits().
    unsigned bits = 8;       ///< Fewer, if each chunk ends in padding.
    unsigned depth = 0;      ///< The elements of a row.
  };

  /// Stops the run if the descriptor is invalid.
  SharedMatrix(Warp& warp, const Op& op, unsigned lane, std::uint64_t descriptor,
               const Format& format);

  /// Gives each element of the rows a byte, or more if it is wider. Adds what it has read to
  /// `spans`, unless that is null.
  void read(Block& block, unsigned first_row, unsigned rows, std::byte* elements,
            std::vector<TensorSpan>* spans) const;
  /// Calls `visit(address, bytes)` for where a row's elements are.
  void each_part(const Block& block, unsigned row,
                 const std::function<void(std::uint64_t, std::uint32_t)>& visit) const;
  unsigned element_bytes() const { return std::max(format_.room_bits / 8, 1U); }

 private:
  unsigned chunk_elements() const { return kChunkBytes * 8 / format_.room_bits; }
  Place chunk(Block& block, unsigned line, unsigned number) const;

  Warp& warp_;
  const Op& op_;
  unsigned lane_;
  OperandDescriptor descriptor_;
  Format format_;
};

/// Puts each of `count` elements of 4 or 6 bits into the low bits of a byte.
void spread_elements(const std::byte* packed, unsigned bits, unsigned count, std::byte* elements);

/// Gives each lane of 8 columns the cells of the next one in its quarter, in each of blocks_of().
void shift_rows(Warp& warp, const Op& op, unsigned lane, unsigned first_column);

}  // namespace gpusim::ptx
