// Each lane of tensor memory computes one row of D, from what its own quarter holds. So a product
// is taken apart by block, and within a block by the parts of its Datapath.
#include "sim/isa/ptx/instructions/tcgen05/product.h"

#include <fmt/core.h>

#include <cstring>

#include "sim/core/base/bytes.h"
#include "sim/isa/ptx/program.h"
#include "sim/isa/ptx/syntax.h"
#include "sim/isa/tensor_core/dense_product.h"

namespace gpusim::ptx {
namespace {

using tensor_core::Row;

constexpr unsigned kMaxColumns = 256;
constexpr unsigned kMaxRowBytes = 128;  // With a byte for each element of 4 bits.
constexpr unsigned kMaxScales = 6;

constexpr unsigned bits_of(OperandType type, ProductKind kind) {
  if (type == OperandType::kE2m1) return 4;
  return type == OperandType::kE2m3 || type == OperandType::kE3m2 ? 6 : element_room_bits(kind);
}

InstructionDescriptor valid_descriptor(const Warp& warp, const Op& op, unsigned lane,
                                       const IssuedProduct& issued) {
  const InstructionDescriptor fields =
      decode_instruction_descriptor(issued.form.kind, issued.descriptor);
  std::optional<DescriptorFault> fault =
      instruction_descriptor_fault(issued.form, issued.descriptor);
  if (fields.k_is_96 != 0 && !program_of(warp).syntax->target.runs({103, 'a'}))
    fault = {"K is 96", 1, "0 on any target but sm_103a"};
  if (fault)
    refuse_descriptor(warp, op, lane, "the instruction descriptor", issued.descriptor, *fault);
  return fields;
}

/// The rows of one block, in one part of its datapath.
struct Part {
  Block& block;
  unsigned index_in_pair;
  unsigned number;
};

class ProductRun {
 public:
  ProductRun(Warp& warp, const Op& op, unsigned lane, const IssuedProduct& issued)
      : warp_(warp),
        op_(op),
        lane_(lane),
        issued_(issued),
        form_(issued.form),
        fields_(valid_descriptor(warp, op, lane, issued)),
        blocks_(blocks_of(warp, op, lane)),
        path_(datapath_of(fields_.m, form_.pair, form_.weight_stationary, form_.sparse)),
        rows_(datapath_rows(path_)),
        columns_(fields_.n / datapath_parts(path_)),
        depth_(product_depth(form_.kind, fields_)),
        stored_depth_(form_.sparse ? depth_ / 2 : depth_),
        room_bits_(element_room_bits(form_.kind)),
        scales_(product_scales(form_, fields_)),
        a_type_(operand_type(form_.kind, fields_.a_type).value_or(OperandType{})),
        b_type_(operand_type(form_.kind, fields_.b_type).value_or(OperandType{})),
        b_(warp, op, lane, issued.b_descriptor,
           {"the descriptor of B", static_cast<std::uint8_t>(form_.a_in_tensor_memory ? 0 : 1),
            contiguity(fields_.transpose_b), room_bits_, bits_of(b_type_, form_.kind), depth_}) {
    if (!form_.a_in_tensor_memory) {
      a_.emplace(warp, op, lane, issued.a_descriptor,
                 SharedMatrix::Format{"the descriptor of A", 0, contiguity(fields_.transpose_a),
                                      room_bits_, bits_of(a_type_, form_.kind), stored_depth_});
    }
    check_addresses();
  }

  void run() {
    read_b();
    each_part([&](const Part& part) { multiply(part); });
    if (warp_.observers().empty()) return;
    each_part([&](const Part& part) { note_cells(part); });
    operation_.result_bytes = fields_.d_type == 0 ? 2 : kCellBytes;
    operation_.accumulates = issued_.accumulates;
    operation_.accumulator = std::uint64_t{encode_tensor_address(issued_.d)} << 32 |
                             depth_ / 8 << 20 | fields_.m << 10 | fields_.n;
    operation_.each_flow = [&](const auto& visit) {
      each_part([&](const Part& part) { trace(part, visit); });
    };
    announce(warp_, op_, std::move(operation_));
  }

 private:
  using Visit = std::function<void(const TensorFlow&)>;

  static Contiguity contiguity(unsigned transposed) {
    return transposed != 0 ? Contiguity::kMnContig : Contiguity::kKContig;
  }
  template <class Body>
  void each_part(Body body) const {
    for (unsigned index = 0; index < blocks_.size(); ++index) {
      for (unsigned number = 0; number < datapath_parts(path_); ++number)
        body(Part{*blocks_[index], index, number});
    }
  }
  std::vector<TensorSpan>* reads() {
    return warp_.observers().empty() ? nullptr : &operation_.reads;
  }

  // Where things are.
  unsigned lane_of(const Part& part, unsigned row) const {
    return datapath_lane(path_, row, part.number) + issued_.d.lane;
  }
  /// The lanes of a quarter that the part works in.
  std::uint32_t lanes_in(const Part& part, unsigned quarter) const {
    if (path_ == Datapath::kHalf) return 0xFFFFU << issued_.d.lane;
    return quarter * kQuarterLanes / rows_ == part.number ? kFullWarp : 0;
  }
  std::uint32_t lanes_written(const Part& part, unsigned quarter) const {
    return lanes_in(part, quarter) &
           ~issued_.disabled[part.index_in_pair * kTensorQuarters + quarter];
  }
  static Place place_of(const Part& part, TensorBits bits, TensorCell base) {
    return part.block.tensor_memory().place({bits.cell.lane, base.column + bits.cell.column}) +
           bits.bit / 8;
  }
  unsigned a_columns() const { return stored_depth_ * room_bits_ / 32; }
  bool has_narrow_metadata() const { return room_bits_ <= 8; }
  unsigned metadata_groups() const { return has_narrow_metadata() ? 16 : 8; }
  TensorBits metadata_bits(const Part& part, unsigned row, unsigned group) const {
    TensorBits bits = sparse_metadata_bits(has_narrow_metadata(), lane_of(part, row), group);
    if (!has_narrow_metadata()) bits.cell.column += fields_.sparsity_selector;
    return bits;
  }
  TensorBits a_scale_bits(const Part& part, unsigned row, unsigned scale) const {
    return scale_bits(lane_of(part, row) / kQuarterLanes, row, fields_.a_scale_id + scale);
  }
  TensorBits b_scale_bits(unsigned quarter, unsigned column, unsigned scale) const {
    return scale_bits(quarter, column, fields_.b_scale_id + scale, fields_.n > 128 ? 8 : 4);
  }
  /// The block whose shared memory has a column of B, and its row there.
  std::pair<Block*, unsigned> source_of(unsigned column) const {
    const unsigned each = fields_.n / blocks_.size();
    return {blocks_[column / each], column % each + zero_column_shift(issued_.zero_columns)};
  }

  void require(std::string_view what, unsigned first, unsigned columns) const {
    for (const Block* block : blocks_)
      block->tensor_memory().require(warp_, op_, lane_bit(lane_), what, first, columns);
  }

  void require_operand(std::string_view what, unsigned first, unsigned columns) const {
    require(what, first, columns);
    const unsigned shared = std::max(first, issued_.d.column);
    if (shared >= std::min(first + columns, issued_.d.column + columns_)) return;
    warp_.fault(FindingKind::kTensorMemory, op_, lane_bit(lane_),
                fmt::format("column {} of tensor memory holds both {} and the accumulator, which "
                            "takes columns {} to {}",
                            shared, what, issued_.d.column, issued_.d.column + columns_ - 1));
  }

  void require_lane(std::string_view what, unsigned lane, unsigned wanted) const {
    if (lane == wanted) return;
    warp_.fault(
        FindingKind::kTensorMemory, op_, lane_bit(lane_),
        fmt::format(
            "{} starts at lane {} of tensor memory, but for M = {} it must start at {}", what, lane,
            fields_.m,
            path_ == Datapath::kHalf ? "lane 0 or 16, as all the operands there do" : "lane 0"));
  }

  void check_addresses() const {
    const unsigned lane = path_ == Datapath::kHalf ? issued_.d.lane & 16 : 0;
    require_lane("the accumulator", issued_.d.lane, lane);
    require("the accumulator", issued_.d.column, columns_);
    if (form_.a_in_tensor_memory) {
      require_lane("A", issued_.a.lane, lane);
      require_operand("A", issued_.a.column, a_columns());
    }
    const Part first{*blocks_[0], 0, 0};
    if (form_.sparse) {
      require_lane("the sparsity metadata", issued_.metadata.lane, lane);
      require_operand("the sparsity metadata",
                      issued_.metadata.column + metadata_bits(first, 0, 0).cell.column,
                      metadata_groups() / 8);
      if (path_ == Datapath::kHalf || fields_.sparsity_selector > 1)
        warn_unverified(warp_, op_, lane_bit(lane_),
                        "where this product has its sparsity metadata is inferred");
    }
    if (scales_ != 0) {
      require_operand("the scales of A", issued_.a_scales.column,
                      a_scale_bits(first, rows_ - 1, scales_ - 1).cell.column + 1);
      require_operand("the scales of B", issued_.b_scales.column,
                      b_scale_bits(0, columns_ - 1, scales_ - 1).cell.column + 1);
    }
    if (issued_.zero_columns != 0)
      warn_unverified(warp_, op_, lane_bit(lane_),
                      "which columns a zero-column mask leaves out is inferred");
  }

  // The operands.
  std::size_t b_row_bytes() const { return std::size_t{depth_} * b_.element_bytes(); }

  void read_b() {
    const unsigned each = fields_.n / blocks_.size();
    for (unsigned first = 0; first < fields_.n; first += each) {
      const auto [block, row] = source_of(first);
      b_.read(*block, row, each, &b_elements_[first * b_row_bytes()], reads());
    }
    for (unsigned column = 0; issued_.zero_columns != 0 && column < fields_.n; ++column) {
      if (is_zero_column(issued_.zero_columns, column / columns_, column % columns_))
        std::fill_n(&b_elements_[column * b_row_bytes()], b_row_bytes(), std::byte{});
    }
  }

  void read_a(const Part& part) {
    if (a_) {
      if (part.number == 0) a_->read(part.block, 0, rows_, a_elements_.data(), reads());
      return;
    }
    const std::size_t cell_bytes = room_bits_ == 4 ? 2 * kCellBytes : kCellBytes;
    std::byte* to = a_elements_.data();
    for (unsigned row = 0; row < rows_; ++row) {
      for (unsigned column = 0; column < a_columns(); ++column, to += cell_bytes) {
        const std::byte* cell = place_of(part, {{lane_of(part, row), column}}, issued_.a).host;
        if (room_bits_ == 4) {
          spread_elements(cell, 4, cell_bytes, to);
        } else {
          // An e2m1 that has a byte to itself lies in bits 2 to 5.
          store_as(to, load_as<std::uint32_t>(cell) >> (a_type_ == OperandType::kE2m1 ? 2 : 0));
        }
      }
    }
  }

  /// A group of metadata holds two positions among four. tf32 has one element for both, and the
  /// 4-bit kinds a pair of elements for each.
  void read_metadata(const Part& part) {
    constexpr unsigned kValidGroups =
        1 << 4 | 1 << 6 | 1 << 8 | 1 << 9 | 1 << 12 | 1 << 13 | 1 << 14;
    constexpr unsigned kValidForTf32 = 1 << 4 | 1 << 14;
    std::uint8_t* to = selected_.data();
    for (unsigned row = 0; row < rows_; ++row) {
      for (unsigned group = 0; group < metadata_groups(); ++group) {
        const TensorBits bits = metadata_bits(part, row, group);
        const unsigned code =
            load_as<std::uint8_t>(place_of(part, bits, issued_.metadata).host) >> bits.bit % 8 & 15;
        has_odd_metadata_ |= !has_lane(room_bits_ == 32 ? kValidForTf32 : kValidGroups, code);
        if (room_bits_ == 32) {
          *to++ = 2 * group + code / 2 % 2;
          continue;
        }
        const unsigned together = room_bits_ == 4 ? 2 : 1;
        for (const unsigned position : {code % 4, code / 4}) {
          for (unsigned i = 0; i < together; ++i) *to++ = (4 * group + position) * together + i;
        }
      }
    }
  }

  template <class BitsOf>
  void read_scales(const Part& part, TensorCell base, unsigned count, std::uint8_t* to,
                   BitsOf bits_of) const {
    for (unsigned i = 0; i < count; ++i) {
      for (unsigned scale = 0; scale < scales_; ++scale)
        *to++ = load_as<std::uint8_t>(place_of(part, bits_of(i, scale), base).host);
    }
  }

  // The arithmetic.
  tensor_core::MatrixProduct arithmetic(const Part& part) const {
    using tensor_core::ScaleFormat;
    return {.a_type = a_type_,
            .b_type = b_type_,
            .sum = static_cast<tensor_core::Sum>(fields_.d_type),
            .negate_a = fields_.negate_a != 0,
            .negate_b = fields_.negate_b != 0,
            .saturate = fields_.saturate != 0,
            .accumulates = issued_.accumulates,
            .addend_shift = issued_.addend_shift,
            .is_four_bit_kind = packs_nibbles(form_.kind),
            .m = rows_,
            .n = columns_,
            .k = depth_,
            .a = a_elements_.data(),
            .b = &b_elements_[std::size_t{part.number} * columns_ * b_row_bytes()],
            .selected = form_.sparse ? selected_.data() : nullptr,
            .scale_format = scales_ == 0              ? ScaleFormat::kNone
                            : fields_.scale_type == 0 ? ScaleFormat::kUe4m3
                                                      : ScaleFormat::kUe8m0,
            .scales = scales_,
            .a_scales = a_scales_.data(),
            .b_scales = b_scales_[0].data()};
  }

  /// Each quarter has its own copy of B's scales, and they almost always agree.
  void multiply_with_scales(const Part& part, tensor_core::MatrixProduct product) {
    const unsigned quarters = rows_ / kQuarterLanes;
    read_scales(part, issued_.a_scales, rows_, a_scales_.data(),
                [&](unsigned row, unsigned scale) { return a_scale_bits(part, row, scale); });
    bool agree = true;
    for (unsigned i = 0; i < quarters; ++i) {
      read_scales(part, issued_.b_scales, columns_, b_scales_[i].data(),
                  [&](unsigned column, unsigned scale) {
                    return b_scale_bits(part.number * quarters + i, column, scale);
                  });
      agree &= std::memcmp(b_scales_[i].data(), b_scales_[0].data(),
                           std::size_t{columns_} * scales_) == 0;
    }
    if (agree) return tensor_core::multiply(product);
    product.m = kQuarterLanes;
    for (unsigned i = 0; i < quarters; ++i) {
      product.d[0] = product.d[i];
      product.b_scales = b_scales_[i].data();
      tensor_core::multiply(product);
      product.a += std::size_t{kQuarterLanes} * stored_depth_;
      product.a_scales += std::size_t{kQuarterLanes} * scales_;
      if (product.selected != nullptr)
        product.selected += std::size_t{kQuarterLanes} * stored_depth_;
    }
  }

  void multiply(const Part& part) {
    read_a(part);
    if (form_.sparse) read_metadata(part);
    if (std::exchange(has_odd_metadata_, false))
      warn_unverified(warp_, op_, lane_bit(lane_),
                      "the sparsity metadata has a group that the manual leaves undefined");
    tensor_core::MatrixProduct product = arithmetic(part);
    const auto cell = [&](unsigned row, unsigned column) {
      return place_of(part, {{lane_of(part, row), column}}, issued_.d).host;
    };
    // D is computed where it lies, unless some lanes of its quarters have no part in it.
    const bool in_place =
        path_ != Datapath::kHalf && issued_.disabled == decltype(issued_.disabled){};
    std::vector<Row> gathered(in_place ? 0 : std::size_t{rows_} / kQuarterLanes * columns_);
    for (unsigned i = 0; i < rows_ / kQuarterLanes; ++i) {
      product.d[i] = in_place ? reinterpret_cast<Row*>(cell(i * kQuarterLanes, 0))
                              : &gathered[std::size_t{i} * columns_];
    }
    constexpr unsigned kRun = 16;  // So many rows always lie side by side.
    for (unsigned row = 0; !in_place && row < rows_; row += kRun) {
      for (unsigned column = 0; column < columns_; ++column)
        std::memcpy(&product.element(row, column), cell(row, column),
                    std::size_t{kRun} * kCellBytes);
    }
    bool floor_decided = false;
    product.floor_decided = &floor_decided;
    scales_ != 0 ? multiply_with_scales(part, product) : tensor_core::multiply(product);
    if (floor_decided)
      warn_unverified(warp_, op_, lane_bit(lane_),
                      "the last bit of a tiny sum depends on whether its alignment has a floor");
    for (unsigned row = 0; !in_place && row < rows_; ++row) {
      for (unsigned column = 0; is_written(part, row) && column < columns_; ++column)
        store_as(cell(row, column), product.element(row, column));
    }
  }

  // For the observers.
  bool is_written(const Part& part, unsigned row) const {
    const unsigned lane = lane_of(part, row);
    return has_lane(lanes_written(part, lane / kQuarterLanes), lane % kQuarterLanes);
  }

  void note_cells(const Part& part) {
    TensorMemory& memory = part.block.tensor_memory();
    for (unsigned quarter = 0; quarter < kTensorQuarters; ++quarter) {
      const std::uint32_t lanes = lanes_in(part, quarter);
      if (lanes == 0) continue;
      const auto read = [&](std::uint32_t some, unsigned first, unsigned columns) {
        memory.add_spans(operation_.reads, quarter, some, first, columns);
      };
      memory.add_spans(operation_.writes, quarter, lanes_written(part, quarter), issued_.d.column,
                       columns_);
      if (!a_) read(lanes, issued_.a.column, a_columns());
      if (form_.sparse)
        read(lanes, issued_.metadata.column + metadata_bits(part, 0, 0).cell.column,
             metadata_groups() / 8);
      for (unsigned scale = 0; scale < scales_; ++scale) {
        const unsigned row = quarter * kQuarterLanes % rows_;
        read(lanes, issued_.a_scales.column + a_scale_bits(part, row, scale).cell.column, 1);
        for (unsigned column = 0; column < columns_; column += kQuarterLanes) {
          read(first_lanes(std::min(columns_ - column, kQuarterLanes)),
               issued_.b_scales.column + b_scale_bits(quarter, column, scale).cell.column, 1);
        }
      }
    }
  }

  void trace_row(const Part& part, unsigned row, const Visit& visit) const {
    const std::uint64_t to = place_of(part, {{lane_of(part, row), 0}}, issued_.d).address;
    const auto from = [&](std::uint64_t address, std::uint32_t bytes) {
      visit({address, bytes, to, columns_, kQuarterColumnBytes});
    };
    if (a_) a_->each_part(part.block, row, from);
    for (unsigned column = 0; !a_ && column < a_columns(); ++column)
      from(place_of(part, {{lane_of(part, row), column}}, issued_.a).address, kCellBytes);
    for (unsigned group = 0; form_.sparse && group < metadata_groups(); group += 2)
      from(place_of(part, metadata_bits(part, row, group), issued_.metadata).address, 1);
    for (unsigned scale = 0; scale < scales_; ++scale)
      from(place_of(part, a_scale_bits(part, row, scale), issued_.a_scales).address, 1);
  }

  /// `cells` are some of the column's, side by side in one quarter.
  void trace_column(const Part& part, unsigned column, const TensorSpan& cells,
                    const Visit& visit) const {
    const auto from = [&](std::uint64_t address, std::uint32_t bytes) {
      visit({address, bytes, cells.start.address, cells.bytes / kCellBytes, kCellBytes});
    };
    const auto [block, row] = source_of(part.number * columns_ + column);
    if (!is_zero_column(issued_.zero_columns, part.number, column)) b_.each_part(*block, row, from);
    const unsigned quarter = cell_at(cells.start.address).lane / kQuarterLanes;
    for (unsigned scale = 0; scale < scales_; ++scale)
      from(place_of(part, b_scale_bits(quarter, column, scale), issued_.b_scales).address, 1);
  }

  void trace(const Part& part, const Visit& visit) const {
    for (unsigned row = 0; row < rows_; ++row) {
      if (is_written(part, row)) trace_row(part, row, visit);
    }
    std::vector<TensorSpan> spans;
    for (unsigned column = 0; column < columns_; ++column, spans.clear()) {
      for (unsigned quarter = 0; quarter < kTensorQuarters; ++quarter) {
        part.block.tensor_memory().add_spans(spans, quarter, lanes_written(part, quarter),
                                             issued_.d.column + column, 1);
      }
      for (const TensorSpan& cells : spans) trace_column(part, column, cells, visit);
    }
  }

  Warp& warp_;
  const Op& op_;
  unsigned lane_;
  const IssuedProduct& issued_;
  const ProductForm& form_;
  InstructionDescriptor fields_;
  boost::container::static_vector<Block*, 2> blocks_;
  Datapath path_;
  unsigned rows_;     // Of a part.
  unsigned columns_;  // Of a part.
  unsigned depth_;
  unsigned stored_depth_;  // Of A.
  unsigned room_bits_;
  unsigned scales_;
  OperandType a_type_;
  OperandType b_type_;
  SharedMatrix b_;
  std::optional<SharedMatrix> a_;
  TensorOperation operation_{.action = TensorAction::kProduct, .lanes = lane_bit(lane_)};
  bool has_odd_metadata_ = false;
  alignas(64) std::array<std::byte, std::size_t{kTensorLanes} * kMaxRowBytes> a_elements_;
  alignas(64) std::array<std::byte, std::size_t{kMaxColumns} * kMaxRowBytes> b_elements_;
  std::array<std::uint8_t, std::size_t{kTensorLanes} * kMaxRowBytes / 2> selected_;
  std::array<std::uint8_t, std::size_t{kTensorLanes} * kMaxScales> a_scales_;
  std::array<std::array<std::uint8_t, std::size_t{kMaxColumns} * kMaxScales>, kTensorQuarters>
      b_scales_;
};

}  // namespace

void run_product(Warp& warp, const Op& op, unsigned lane, const IssuedProduct& issued) {
  ProductRun(warp, op, lane, issued).run();
}

}  // namespace gpusim::ptx
