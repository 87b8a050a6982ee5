// tcgen05.ld, ld.red and st: between a warp's registers and its quarter of tensor memory.
#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/observer.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/instructions/tcgen05/operands.h"

namespace gpusim::ptx {
namespace {

/// Of .red: how a thread's registers are combined.
struct Extremum {
  Type type = Type::kF32;
  bool is_max = false;
  bool absolute = false;
  bool keeps_nan = false;

  std::uint32_t prepare(std::uint32_t value) const { return absolute ? value << 1 >> 1 : value; }
  std::uint32_t combine(std::uint32_t a, std::uint32_t b) const {
    const auto is_nan = [&](std::uint32_t bits) {
      return type == Type::kF32 && std::isnan(std::bit_cast<float>(bits));
    };
    constexpr std::uint32_t kNan = 0x7FFF'FFFF;
    if (is_nan(a) || is_nan(b))
      return keeps_nan || (is_nan(a) && is_nan(b)) ? kNan : is_nan(a) ? b : a;
    return (rank(a) < rank(b)) == is_max ? b : a;
  }
  /// Ascends with the value, and puts -0 below +0.
  std::uint32_t rank(std::uint32_t bits) const {
    constexpr std::uint32_t kSign = 0x8000'0000;
    if (type == Type::kU32) return bits;
    return type == Type::kF32 && bits >= kSign ? ~bits : bits ^ kSign;
  }
};

/// Its registers are the first of Op::slots, and that of .red comes next.
struct TensorAccess {
  TensorAddress address;
  std::int32_t split = 0;
  std::uint8_t registers = 0;
  TensorMove shape = TensorMove::k32x32b;
  bool packed = false;
  std::optional<Extremum> extremum;
};

/// The cells of one warp's access.
class WarpCells {
 public:
  WarpCells(Warp& warp, const Op& op)
      : form_(op.detail<TensorAccess>()),
        memory_(warp.block().tensor_memory()),
        quarter_(warp.index() % kTensorQuarters) {
    const TensorCell named = decode_tensor_address(
        uniform_operand(warp, op, form_.address.index, "address") + form_.address.offset);
    check_lanes(warp, op, named.lane);
    first_ = {quarter_ * kQuarterLanes + named.lane % kQuarterLanes, named.column};
    const unsigned halves = form_.shape == TensorMove::k16x32bx2 ? 2 : 1;
    columns_ = form_.registers * kWarpSize / tensor_move_lanes(form_.shape) / halves *
               (form_.packed ? 2 : 1);
    for (unsigned half = 0; half < halves; ++half) {
      starts_.push_back(first_.column + half * form_.split);
      if (decode_tensor_address(starts_.back()).lane != 0) {
        warp.fault(FindingKind::kTensorMemory, op, kFullWarp,
                   fmt::format("the offset of the second half is {:#x}, which leads to no column "
                               "of the same lanes",
                               static_cast<std::uint32_t>(form_.split)));
      }
      memory_.require(warp, op, kFullWarp, "the access", starts_.back(), columns_);
    }
  }

  /// Calls `visit(index, thread, cell)`.
  template <class Visit>
  void each(Visit visit) const {
    // Each shape's rule is a sum of a thread's part and a register's.
    std::array<std::int32_t, kWarpSize> offsets;
    for (unsigned thread = 0; thread < kWarpSize; ++thread)
      offsets[thread] =
          offset_of(tensor_move_cell(form_.shape, thread, 0, form_.packed, form_.split));
    for (unsigned index = 0; index < form_.registers; ++index) {
      const Place place = row(index);
      for (unsigned thread = 0; thread < kWarpSize; ++thread)
        visit(index, thread, Place{place.host + offsets[thread], place.address + offsets[thread]});
    }
  }

  /// Whether each register is a whole column of the quarter, which row() then gives.
  bool is_by_rows() const { return form_.shape == TensorMove::k32x32b && !form_.packed; }
  Place row(unsigned index) const {
    return memory_.place(first_ + tensor_move_cell(form_.shape, 0, index, form_.packed));
  }

  void announce_as(const Warp& warp, const Op& op, TensorAction action) const {
    if (warp.observers().empty()) return;
    TensorOperation operation{.action = action, .lanes = kFullWarp};
    const LaneMask lanes = first_lanes(tensor_move_lanes(form_.shape))
                           << first_.lane % kQuarterLanes;
    for (const unsigned start : starts_) {
      memory_.add_spans(action == TensorAction::kLoad ? operation.reads : operation.writes,
                        quarter_, lanes, start, columns_);
    }
    operation.each_route = [&](const auto& visit) {
      each([&](unsigned index, unsigned thread, Place cell) {
        visit({cell.address, form_.packed ? 2 : kCellBytes, index, thread});
        if (form_.packed) visit({cell.address + kQuarterColumnBytes, 2, index, thread, 16});
        if (form_.extremum) visit({cell.address, kCellBytes, form_.registers, thread, 0, false});
      });
    };
    announce(warp, op, std::move(operation));
  }

 private:
  // A GPU takes the quarter from the warp, and real libraries name quarter 0 in every warp.
  void check_lanes(const Warp& warp, const Op& op, unsigned lane) const {
    const unsigned height = tensor_move_lanes(form_.shape);
    const unsigned named = lane / kQuarterLanes % kTensorQuarters;
    const unsigned own = quarter_ * kQuarterLanes;
    if (lane % kQuarterLanes + height > kQuarterLanes) {
      warp.fault(FindingKind::kTensorMemory, op, kFullWarp,
                 fmt::format("lanes {} to {} of tensor memory do not lie in one quarter", lane,
                             lane + height - 1));
    }
    if (lane % height != 0)
      warn_unverified(warp, op, kFullWarp,
                      "what 16 lanes that start off a multiple of 16 hold is unknown");
    if (named == 0 || named == quarter_) return;
    caution(
        warp, op, kFullWarp,
        {"foreign-lanes", FindingKind::kTensorMemory,
         fmt::format("warp {} names lane {} of tensor memory, but can reach only lanes {} to {}",
                     warp.index(), lane, own, own + kQuarterLanes - 1),
         "a warp gets the lanes from 32 * (its number in the block % 4) on, whatever its address "
         "says: compute the lane, and the rows that go with it, from that number",
         Severity::kError});
  }

  const TensorAccess& form_;
  TensorMemory& memory_;
  unsigned quarter_;
  TensorCell first_;
  unsigned columns_ = 0;
  boost::container::static_vector<unsigned, 2> starts_;
};

void reduce_registers(Warp& warp, const Op& op, const TensorAccess& form) {
  const Extremum& extremum = *form.extremum;
  for (unsigned thread = 0; thread < kWarpSize; ++thread) {
    std::uint32_t best = extremum.prepare(warp.row(op.slots[0])[thread]);
    for (unsigned index = 1; index < form.registers; ++index)
      best = extremum.combine(best, extremum.prepare(warp.row(op.slots[index])[thread]));
    warp.row(op.slots[form.registers])[thread] = best;
  }
}

void load_cells(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return;
  const auto& form = op.detail<TensorAccess>();
  const WarpCells cells(warp, op);
  if (cells.is_by_rows()) {
    for (unsigned index = 0; index < form.registers; ++index)
      std::memcpy(warp.row(op.slots[index]), cells.row(index).host, kQuarterColumnBytes);
  } else {
    cells.each([&](unsigned index, unsigned thread, Place cell) {
      warp.row(op.slots[index])[thread] =
          form.packed ? load_as<std::uint16_t>(cell.host) |
                            load_as<std::uint32_t>(cell.host + kQuarterColumnBytes) << 16
                      : load_as<std::uint32_t>(cell.host);
    });
  }
  if (form.extremum) reduce_registers(warp, op, form);
  cells.announce_as(warp, op, TensorAction::kLoad);
}

void store_cells(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return;
  const auto& form = op.detail<TensorAccess>();
  const WarpCells cells(warp, op);
  if (cells.is_by_rows()) {
    for (unsigned index = 0; index < form.registers; ++index)
      std::memcpy(cells.row(index).host, warp.row(op.slots[index]), kQuarterColumnBytes);
  } else {
    cells.each([&](unsigned index, unsigned thread, Place cell) {
      const std::uint32_t value = warp.row(op.slots[index])[thread];
      store_as(cell.host, form.packed ? value & 0xFFFF : value);
      if (form.packed) store_as(cell.host + kQuarterColumnBytes, value >> 16);
    });
  }
  warp.cluster().note_activity();
  cells.announce_as(warp, op, TensorAction::kStore);
}

TensorAccess shape_of_access(const Decoder& in) {
  TensorAccess form{.shape = in.choose<TensorMove>({{"16x64b", TensorMove::k16x64b},
                                                    {"16x128b", TensorMove::k16x128b},
                                                    {"16x256b", TensorMove::k16x256b},
                                                    {"16x32bx2", TensorMove::k16x32bx2}}),
                    .packed = in.has("pack::16b") || in.has("unpack::16b")};
  const auto repeats = in.choose<unsigned>(
      {{"x2", 2}, {"x4", 4}, {"x8", 8}, {"x16", 16}, {"x32", 32}, {"x64", 64}, {"x128", 128}}, 1);
  form.registers = repeats * tensor_move_registers(form.shape);
  return form;
}

/// [address] {, split}
void decode_cells(Decoder& in, unsigned position, TensorAccess& form) {
  form.address = TensorAddress(in, position);
  if (form.shape == TensorMove::k16x32bx2)
    form.split = static_cast<std::int32_t>(in.immediate(position + 1));
}

void decode_tensor_load(Decoder& in) {
  TensorAccess form = shape_of_access(in);
  in.write_vector(0, form.registers, Type::kB32);
  if (in.has("red")) {
    form.extremum = Extremum{in.type(), in.has("max"), in.has("abs"), in.has("NaN")};
    in.write(1, Type::kB32);
  }
  decode_cells(in, form.extremum ? 2 : 1, form);
  in.emit(load_cells, form);
}

void decode_tensor_store(Decoder& in) {
  TensorAccess form = shape_of_access(in);
  in.read_vector(form.shape == TensorMove::k16x32bx2 ? 2 : 1, form.registers, Type::kB32);
  decode_cells(in, 0, form);
  in.emit(store_cells, form);
}

}  // namespace

Forms tcgen05_load_store_forms() {
  constexpr Traits kLoadsCells{.effect = Effect::kPasses, .tensor = TensorAction::kLoad};
  constexpr Traits kStoresCells{.effect = Effect::kPasses, .tensor = TensorAction::kStore};
  Forms forms;
  for (const std::string shapes :
       {" 32x32b|16x64b|16x32bx2 x1|x2|x4|x8|x16|x32|x64|x128", " 16x128b x1|x2|x4|x8|x16|x32|x64",
        " 16x256b x1|x2|x4|x8|x16|x32"}) {
    forms.push_back({"tcgen05.ld sync {aligned}" + shapes + " {pack::16b} b32", kWithTensorMemory,
                     decode_tensor_load, kLoadsCells});
    forms.push_back({"tcgen05.st sync {aligned}" + shapes + " {unpack::16b} b32", kWithTensorMemory,
                     decode_tensor_store, kStoresCells});
  }
  for (const std::string types : {" {abs} {NaN} f32", " u32|s32"}) {
    forms.push_back(
        {"tcgen05.ld.red sync aligned 32x32b|16x32bx2 x2|x4|x8|x16|x32|x64|x128 min|max" + types,
         {{101, 'f'}, {103, 'f'}, {110, 'f'}},
         decode_tensor_load,
         kLoadsCells});
  }
  return forms;
}

}  // namespace gpusim::ptx
