#include "sim/isa/ptx/instructions/tcgen05/operands.h"

#include <fmt/core.h>

#include <cstring>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/observer.h"
#include "sim/isa/ptx/function_scope.h"
#include "sim/isa/ptx/instructions/elements.h"
#include "sim/isa/ptx/linker.h"
#include "sim/isa/ptx/program.h"
#include "sim/isa/ptx/syntax.h"

namespace gpusim::ptx {
namespace {

template <class Element>
void scatter_elements(const std::byte* from, unsigned count, std::byte* to, std::size_t stride) {
  for (unsigned i = 0; i < count; ++i)
    std::memcpy(to + i * stride, from + i * sizeof(Element), sizeof(Element));
}

}  // namespace

bool decode_cta_group(Decoder& in) {
  const unsigned blocks = in.has("cta_group::2") ? 2 : 1;
  const unsigned before = std::exchange(in.scope().linker().program().tensor_blocks, blocks);
  if (before != 0 && before != blocks)
    in.reject("a kernel's tcgen05 instructions must all have the same .cta_group");
  return blocks == 2;
}

TensorAddress::TensorAddress(Decoder& in, unsigned position) {
  std::vector<OpenUse>* open = in.scope().linker().open_uses();
  const std::size_t earlier = open != nullptr ? open->size() : 0;
  const AddressOperand address = in.address(position, Space::kGlobal);
  if (open != nullptr && open->size() > earlier) {
    // To hand-written code, whose registers have no width yet, this is a number like any other.
    open->back().address.reset();
    open->back().type = Type::kB32;
  } else if (address.wide) {
    in.reject("an address in tensor memory is a 32-bit register, plus an offset");
  }
  offset = address.offset;
  index = address.index;
}

std::uint32_t uniform_operand(const Warp& warp, const Op& op, unsigned index,
                              std::string_view what) {
  const std::uint32_t* row = warp.row(op.slots[index]);
  const LaneMask others = kFullWarp & ~lanes_like_first(row, kFullWarp);
  if (others == 0) return row[0];
  warp.fault(
      FindingKind::kDivergence, op, others,
      fmt::format("all lanes must give the same {}, but lane 0 gives {:#x} and lane {} {:#x}", what,
                  row[0], lowest_lane(others), row[lowest_lane(others)]));
}

boost::container::static_vector<Block*, 2> blocks_of(const Warp& warp, const Op& op,
                                                     unsigned lane) {
  Block* own = &warp.block();
  if (warp.kernel().tensor_blocks != 2) return {own};
  Block* peer = &running_peer(warp, op, lane_bit(lane));
  if (peer->rank() < own->rank()) return {peer, own};
  return {own, peer};
}

void warn_unverified(const Warp& warp, const Op& op, LaneMask lanes, std::string what) {
  caution(warp, op, lanes,
          {"unverified-rule", FindingKind::kUnverified, std::move(what),
           "no measurement of this is public; `gpusim-hwcheck survey` compares it with a GPU"});
}

void refuse_descriptor(const Warp& warp, const Op& op, unsigned lane, std::string_view which,
                       std::uint64_t bits, const DescriptorFault& fault) {
  warp.fault(FindingKind::kInvalidDescriptor, op, lane_bit(lane),
             fmt::format("in {}, {:#x}, the field '{}' is {}, but it must be {}", which, bits,
                         fault.field, fault.value, fault.rule));
}

void spread_elements(const std::byte* packed, unsigned bits, unsigned count, std::byte* elements) {
  if (bits == 4) {
    for (std::size_t i = 0; i < count / 2; ++i) {
      elements[2 * i] = packed[i] & std::byte{15};
      elements[2 * i + 1] = packed[i] >> 4;
    }
    return;
  }
  for (std::size_t i = 0; i < count; ++i) {
    const unsigned around = load_as<std::uint16_t>(packed + i * bits / 8);
    elements[i] = static_cast<std::byte>(around >> i * bits % 8 & 63);
  }
}

SharedMatrix::SharedMatrix(Warp& warp, const Op& op, unsigned lane, std::uint64_t descriptor,
                           const Format& format)
    : warp_(warp),
      op_(op),
      lane_(lane),
      descriptor_(decode_operand_descriptor(descriptor)),
      format_(format) {
  std::optional<DescriptorFault> fault =
      operand_descriptor_fault(descriptor, format.contiguity, format.room_bits);
  if (descriptor_.absolute_leading && !program_of(warp).syntax->target.runs({103, 'a'}))
    fault = {"leading dimension mode", 1, "0 on any target but sm_103a"};
  if (fault) refuse_descriptor(warp, op, lane, format.name, descriptor, *fault);
  if (format.contiguity != Contiguity::kKContig) return;
  const Swizzle swizzle = descriptor_.matrix.swizzle;
  if (descriptor_.wide_atoms) {
    warn_unverified(warp, op, lane_bit(lane),
                    "where a k-major operand lies under swizzle mode 1 is unknown");
  } else if (swizzle != Swizzle::kNone &&
             format.depth * format.room_bits / 8 > swizzle_span(swizzle)) {
    warn_unverified(warp, op, lane_bit(lane),
                    "where a row that is longer than its swizzle goes on is unknown");
  }
}

Place SharedMatrix::chunk(Block& block, unsigned line, unsigned number) const {
  const std::uint32_t offset = operand_chunk_address(descriptor_, format_.contiguity, line, number);
  const std::uint32_t address = shared_address(block.rank(), offset);
  const SharedRange& usable = warp_.own_shared();
  if (offset >= shared_offset(usable.start.address) &&
      offset + kChunkBytes <= block.shared().size())
    return {&block.shared()[offset], kSharedWindow + address};
  return locate_shared(warp_, op_, lane_, address,
                       {Space::kClusterShared, AccessKind::kRead, {}, kChunkBytes, kChunkBytes});
}

void SharedMatrix::read(Block& block, unsigned first_row, unsigned rows, std::byte* elements,
                        std::vector<TensorSpan>* spans) const {
  const unsigned each = chunk_elements();
  const std::size_t bytes = element_bytes();
  const auto fetch = [&](unsigned line, unsigned number, std::byte* to) {
    const Place place = chunk(block, line, number);
    if (spans != nullptr) spans->push_back({place, kChunkBytes, format_.operand});
    if (format_.bits < 8) return spread_elements(place.host, format_.bits, each, to);
    std::memcpy(to, place.host, kChunkBytes);
  };
  if (format_.contiguity == Contiguity::kKContig) {
    for (unsigned row = first_row; row < first_row + rows; ++row) {
      for (unsigned number = 0; number < format_.depth / each; ++number, elements += each * bytes)
        fetch(row, number, elements);
    }
    return;
  }
  const auto scatter = bytes == 1   ? scatter_elements<std::uint8_t>
                       : bytes == 2 ? scatter_elements<std::uint16_t>
                                    : scatter_elements<std::uint32_t>;
  for (unsigned done = 0, count = 0; done < rows; done += count) {
    const unsigned row = first_row + done;
    count = std::min(each - row % each, rows - done);
    for (unsigned k = 0; k < format_.depth; ++k) {
      std::array<std::byte, kChunkBytes> along;
      fetch(k, row / each, along.data());
      scatter(&along[row % each * bytes], count, elements + (done * format_.depth + k) * bytes,
              format_.depth * bytes);
    }
  }
}

void SharedMatrix::each_part(const Block& block, unsigned row,
                             const std::function<void(std::uint64_t, std::uint32_t)>& visit) const {
  const auto address = [&](unsigned line, unsigned number) {
    return kSharedWindow +
           shared_address(block.rank(),
                          operand_chunk_address(descriptor_, format_.contiguity, line, number));
  };
  const unsigned each = chunk_elements();
  if (format_.contiguity == Contiguity::kKContig) {
    for (unsigned number = 0; number < format_.depth / each; ++number)
      visit(address(row, number), each * format_.bits / 8);
    return;
  }
  const unsigned bit = row % each * format_.bits;
  for (unsigned k = 0; k < format_.depth; ++k)
    visit(address(k, row / each) + bit / 8, (bit % 8 + format_.bits + 7) / 8);
}

}  // namespace gpusim::ptx
