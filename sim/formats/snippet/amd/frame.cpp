#include "sim/formats/snippet/amd/frame.h"

#include <algorithm>
#include <array>

#include "sim/core/base/bytes.h"

namespace gpusim::snippet {

Frame::Frame(const Request& request, amd::Target target, FreeRegisters& free)
    : request_(request), target_(target), vector_add_(spell("v_add_u32", "v_add_nc_u32")) {
  for (std::string* pair : {&kernel_arguments_, &pointer_}) *pair = free.take('s', 2).name();
  all_lanes_ = free.take('s', amd::wave_size(target) / 32).name();
  for (std::string* word : {&block_, &counter_, &scalar_}) *word = free.take('s', 1).name();
  for (std::string* row : {&tid_, &thread_, &offset_, &place_, &data_}) {
    *row = free.take('v', 1).name();
  }
}

void Frame::set_exec(std::string_view mask) {
  add("{}, {}", spell("s_mov_b64 exec", "s_mov_b32 exec_lo"), mask);
}

void Frame::find_block() {
  const Dim3 grid = request_.launch.grid;
  if (target_ == amd::kGfx1250) {
    add("s_mov_b32 s2, ttmp9\ns_and_b32 s3, ttmp7, 0xffff\ns_lshr_b32 s4, ttmp7, 16");
    // Those count clusters, and ttmp6 has four bits for each axis of the place in one.
    const Dim3 cluster = request_.launch.cluster.value_or(Dim3{});
    for (const unsigned axis : {0, 1, 2}) {
      const unsigned blocks = std::array{cluster.x, cluster.y, cluster.z}[axis];
      if (blocks == 1) continue;
      add("s_bfe_u32 {}, ttmp6, {:#x}", scalar_, 4 << 16 | 4 * axis);
      add("s_mul_i32 s{0}, s{0}, {1}\ns_add_u32 s{0}, s{0}, {2}", 2 + axis, blocks, scalar_);
    }
  }
  add("s_mov_b32 {}, 0", block_);
  // An axis of one block may have no register.
  if (grid.z > 1) add("s_mul_i32 {}, s4, {}", block_, grid.y);
  if (grid.y > 1) add("s_add_u32 {0}, {0}, s3", block_);
  add("s_mul_i32 {0}, {0}, {1}\ns_add_u32 {0}, {0}, s2", block_, grid.x);
}

void Frame::start() {
  const Dim3 block = request_.launch.block;
  add("s_mov_b64 {}, s[0:1]", kernel_arguments_);
  add("{} {}, {}", spell("s_mov_b64", "s_mov_b32"), all_lanes_, spell("exec", "exec_lo"));
  find_block();
  add("v_and_b32 {}, 0x3ff, v0", tid_);
  for (const unsigned axis : {1, 2}) {
    add("v_bfe_u32 {}, v0, {}, 10", data_, 10 * axis);
    add("v_mul_u32_u24 {0}, {1}, {0}", data_, axis == 1 ? block.x : block.x * block.y);
    add("{0} {1}, {2}, {1}", vector_add_, tid_, data_);
  }
  add("s_mul_i32 {}, {}, {}", scalar_, block_, request_.shape.threads);
  add("{} {}, {}, {}", vector_add_, thread_, scalar_, tid_);
}

void Frame::load_address(const std::string& buffer) {
  const std::size_t index =
      std::find(arguments_.begin(), arguments_.end(), buffer) - arguments_.begin();
  if (index == arguments_.size()) arguments_.push_back(buffer);
  add("{} {}, {}, {}", spell("s_load_dwordx2", "s_load_b64"), pointer_, kernel_arguments_,
      8 * index);
  add("{}", spell("s_waitcnt lgkmcnt(0)", "s_wait_kmcnt 0"));
}

void Frame::load_operand(const PreparedOperand& operand, const std::string& table,
                         std::size_t row) {
  load_address(table);
  add("{} {}, {}, {}", vector_add_, offset_, row * request_.shape.blocks * request_.shape.threads,
      thread_);
  add("v_lshlrev_b32 {0}, 3, {0}", offset_);
  add("{} {}, {}, {}", spell("global_load_dwordx2", "global_load_b64"), operand.vector.name(),
      offset_, pointer_);
  add("{}", spell("s_waitcnt vmcnt(0)", "s_wait_loadcnt 0"));
  if (!operand.buffer.empty()) {
    load_address(operand.buffer);
    add("v_lshl_add_u64 {0}, {0}, 0, {1}", operand.vector.name(), pointer_);
  }
  if (operand.scalar) pause();
  for (unsigned i = 0; operand.scalar && i < 2; ++i) {
    add("v_readfirstlane_b32 {}, {}", (*operand.scalar)[i].name(), operand.vector[i].name());
  }
}

void Frame::fill_register(RegisterRange range) {
  constexpr std::uint32_t kFiller = 0x01010101U * kUninitializedByte;
  add("v_mov_b32 {}, {:#x}", data_, kFiller);
  if (range.file == 's') pause();
  const std::string_view move = range.file == 's'   ? "v_readfirstlane_b32"
                                : range.file == 'a' ? "v_accvgpr_write_b32"
                                                    : "v_mov_b32";
  for (unsigned i = 0; i < range.count; ++i) add("{} {}, {}", move, range[i].name(), data_);
}

void Frame::pause() {
  if (target_ != amd::kGfx1250) add("s_nop 4");
}

void Frame::settle() {
  add("{}", spell("s_waitcnt vmcnt(0) lgkmcnt(0)",
                  "s_wait_loadcnt 0\ns_wait_storecnt 0\ns_wait_dscnt 0\ns_wait_kmcnt 0\n"
                  "s_wait_asynccnt 0\ns_wait_tensorcnt 0"));
  set_exec(all_lanes_);
}

void Frame::barrier() { add("{}", spell("s_barrier", "s_barrier_signal -1\ns_barrier_wait -1")); }

/// Compilers count these wait states; here each kind of instruction gets the most that it may need.
void Frame::pause_after(std::string_view instruction) {
  const auto has = [&](std::string_view part) {
    return instruction.find(part) != std::string_view::npos;
  };
  const bool is_vector = instruction.starts_with("v_") || has(" v_");
  if (target_ == amd::kGfx1250) {
    for (unsigned left = has("v_wmma") ? 9 : is_vector ? 1 : 0; left != 0; --left) add("v_nop");
  } else if (has("v_mfma")) {
    add("s_nop 7\ns_nop 7\ns_nop 7");
  } else if (is_vector || has("m0") || has("s_setreg") || has("_store_dwordx") ||
             has("cmpswap_x2")) {
    add("s_nop 4");
  }
}

void Frame::store_register(RegisterRange range, const std::string& buffer) {
  load_address(buffer);
  add("s_mov_b32 {}, {}", scalar_, 4 * range.count);
  add("v_mul_lo_u32 {}, {}, {}", offset_, thread_, scalar_);
  for (unsigned i = 0; i < range.count; ++i) {
    if (range.file == 's') add("v_mov_b32 {}, {}", data_, range[i].name());
    add("{} {}, {}, {} offset:{}", spell("global_store_dword", "global_store_b32"), offset_,
        range.file == 's' ? data_ : range[i].name(), pointer_, 4 * i);
  }
}

void Frame::copy(const Symbol& symbol, std::uint64_t address, bool into_lds) {
  const std::uint64_t bytes = block_bytes(*symbol.shared);
  const bool words = bytes % 4 == 0;
  const unsigned label = labels_++;
  load_address(into_lds ? symbol.source : std::string(symbol.name));
  if (!into_lds && !symbol.shared->per_block) {
    add("s_cmp_lg_u32 {}, 0\ns_cbranch_scc1 .Lgpusim_done{}", block_, label);
  }
  add("s_mul_i32 {}, {}, {}", scalar_, block_, symbol.shared->per_block ? bytes : 0);
  add("s_mov_b32 {}, 0\n.Lgpusim_again{}:", counter_, label);
  add("v_lshl_add_u32 {}, {}, {}, {}", offset_, tid_, words ? 2 : 0, counter_);
  add("v_cmp_gt_u32 {}, {}, {}", spell("vcc", "vcc_lo"), bytes, offset_);
  set_exec(spell("vcc", "vcc_lo"));
  add("{} {}, {}, {}", vector_add_, place_, address, offset_);
  add("{0} {1}, {2}, {1}", vector_add_, offset_, scalar_);
  if (into_lds) {
    add("global_load_{} {}, {}, {}", words ? spell("dword", "b32") : spell("ubyte", "u8"), data_,
        offset_, pointer_);
    add("{}", spell("s_waitcnt vmcnt(0)", "s_wait_loadcnt 0"));
    add("ds_{}_b{} {}, {}", spell("write", "store"), words ? 32 : 8, place_, data_);
  } else {
    add("ds_{}_{} {}, {}", spell("read", "load"), words ? "b32" : "u8", data_, place_);
    add("{}", spell("s_waitcnt lgkmcnt(0)", "s_wait_dscnt 0"));
    add("global_store_{} {}, {}, {}", words ? spell("dword", "b32") : spell("byte", "b8"), offset_,
        data_, pointer_);
  }
  settle();
  add("s_add_u32 {0}, {0}, {1}", counter_, request_.shape.threads * (words ? 4 : 1));
  add("s_cmp_lt_u32 {}, {}", counter_, bytes);
  add("s_cbranch_scc1 .Lgpusim_again{0}\n.Lgpusim_done{0}:", label);
}

}  // namespace gpusim::snippet
