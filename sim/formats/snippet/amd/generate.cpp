#include "sim/formats/snippet/amd/generate.h"

#include <algorithm>
#include <span>
#include <utility>

#include "gpusim/error.h"
#include "sim/core/base/bytes.h"
#include "sim/core/machine/geometry.h"
#include "sim/formats/snippet/amd/frame.h"
#include "sim/isa/amd/syntax/assembly.h"

namespace gpusim::snippet {
namespace {

/// Each thread's operands are worked out beforehand, and the frame's offsets have 32 bits.
constexpr std::uint64_t kMostThreads = 1 << 16;
/// Of each lane, if the code uses scratch.
constexpr unsigned kScratchBytes = 256;
constexpr std::string_view kKernelName = "gpusim_code";
constexpr std::string_view kEndLabel = ".Lgpusim_end";

std::string mark(const SourceLine& line = {}) {
  return fmt::format("{}{} {}\n", amd::kLineMark, line.line, line.written);
}

bool varies_in_block(const Expression& expression) {
  if (expression.kind == Expression::Kind::kCoordinate) {
    return static_cast<Coordinate>(expression.value) != Coordinate::kBlock;
  }
  return std::any_of(expression.operands.begin(), expression.operands.end(), varies_in_block);
}

class Generator {
 public:
  Generator(const Request& request, amd::Target target)
      : request_(request),
        target_(target),
        key_(key_of(request.trace, request.launch)),
        lines_(source_lines(request)),
        named_(registers_named(lines_)),
        free_(named_),
        operands_(request, free_) {}

  GeneratedKernel generate() && {
    if (request_.shape.blocks > kMostThreads / request_.shape.threads) {
      key_.unsupported(
          fmt::format("hand-written AMD code runs in at most {} threads", kMostThreads));
    }
    Frame frame = key_["code"].blame([&] { return Frame(request_, target_, free_); });
    const std::string code = body(frame);
    if (operands_.lds_bytes() > amd::hardware_of(target_).max_shared_bytes) {
      key_.fail(fmt::format("the shared buffers take {} bytes, more than {} has",
                            operands_.lds_bytes(), to_string(target_)));
    }
    std::string text = fmt::format("; {}\n{}.amdgcn_target \"amdgcn-amd-amdhsa--{}\"\n.text\n",
                                   key_.path(), mark(), to_string(target_));
    text += ".amdhsa_code_object_version 5\n";  // The first releases of ROCm 6 load no later one.
    text += fmt::format(".globl {0}\n.p2align 8\n.type {0},@function\n{0}:\n", kKernelName);
    text += prologue(frame) + code;
    text += mark() + epilogue(frame);
    out_.arguments = frame.arguments();
    out_.module_text = text + descriptor() + metadata();
    out_.shared_bytes = request_.launch.shared_bytes;
    return std::move(out_);
  }

 private:
  std::string body(Frame& frame) {
    std::string text;
    for (const SourceLine& line : lines_) {
      std::string rewritten = operands_.rewrite(line);
      if (const std::string_view end = "s_endpgm"; rewritten.ends_with(end)) {
        rewritten.replace(rewritten.size() - end.size(), end.size(), "s_branch ").append(kEndLabel);
      }
      frame.pause_after(rewritten);
      text += mark(line) + rewritten + '\n' + frame.take_text();
    }
    return text;
  }

  RegisterRange range_of(const RegisterRequest& wanted) const {
    const std::optional<RegisterRange> range = leading_registers(wanted.name);
    if (!range || range->name() != wanted.name) {
      wanted.key.fail(
          fmt::format("'{}' is no buffer, and no register such as v0, s3 or a[0:3]", wanted.name));
    }
    for (unsigned number = range->first; number < range->end(); ++number) {
      const auto holds_it = [&](const RegisterRange& any) {
        return any.file == range->file && any.first <= number && number < any.end();
      };
      if (std::any_of(named_.begin(), named_.end(), holds_it)) continue;
      wanted.key.fail(fmt::format("the code does not use {}{}", range->file, number));
    }
    return *range;
  }

  void append_values(const PreparedOperand& operand, Bytes& bytes) const {
    const LaunchShape& shape = request_.shape;
    const bool varies = varies_in_block(operand.value);
    std::vector<std::int64_t> values(shape.threads);
    for (std::int64_t block = 0; std::cmp_less(block, shape.blocks); ++block) {
      for (unsigned tid = 0; tid < shape.threads; ++tid) {
        values[tid] =
            tid == 0 || varies
                ? evaluate(operand.value, position_of(tid, block, shape.warp_size)).value_or(0)
                : values[0];
        if (operand.scalar && varies && values[tid] != values[tid - tid % shape.warp_size]) {
          throw InputError(request_.file, operand.line,
                           "this operand is a scalar, so it cannot differ between a wave's lanes");
        }
      }
      const std::span<const std::byte> row = std::as_bytes(std::span(values));
      bytes.insert(bytes.end(), row.begin(), row.end());
    }
  }

  void load_operands(Frame& frame) {
    const std::vector<PreparedOperand>& prepared = operands_.prepared();
    if (prepared.empty()) return;
    const std::string table = key_.path() + " (operands)";
    Bytes bytes;
    for (std::size_t row = 0; row < prepared.size(); ++row) {
      append_values(prepared[row], bytes);
      frame.load_operand(prepared[row], table, row);
    }
    const std::uint64_t count = bytes.size() / sizeof(std::int64_t);
    out_.tables.push_back({table, DType::kI64, {count}, Values{std::move(bytes)}});
  }

  std::string prologue(Frame& frame) {
    frame.start();
    load_operands(frame);
    bool filled = false;
    for (const auto& [symbol, address] : operands_.shared()) {
      if (symbol->source.empty()) continue;
      frame.fill_lds(*symbol, address);
      filled = true;
    }
    if (filled) frame.barrier();
    for (const RegisterRequest& wanted : request_.registers) frame.fill_register(range_of(wanted));
    frame.pause();
    return frame.take_text();
  }

  std::string epilogue(Frame& frame) {
    frame.settle();
    for (const RegisterRequest& wanted : request_.registers) {
      const RegisterRange range = range_of(wanted);
      frame.store_register(range, wanted.buffer);
      out_.registers.push_back({DType::kU32, range.count});
    }
    bool has_met = false;
    for (const auto& [symbol, address] : operands_.shared()) {
      if (!symbol->is_result) continue;
      if (!std::exchange(has_met, true)) frame.barrier();
      frame.store_lds(*symbol, address);
    }
    return fmt::format("{}:\n{}s_endpgm\n", kEndLabel, frame.take_text());
  }

  unsigned scratch_bytes() const {
    const auto uses_scratch = [](const SourceLine& line) {
      return line.written.find("scratch_") != std::string_view::npos ||
             line.written.find("src_private_") != std::string_view::npos;
    };
    return std::any_of(lines_.begin(), lines_.end(), uses_scratch) ? kScratchBytes : 0;
  }

  std::string cluster_metadata() const {
    const Dim3 cluster = request_.launch.cluster.value_or(Dim3{});
    if (volume(cluster) == 1) return "";
    return fmt::format("    .cluster_dims: [{}, {}, {}]\n", cluster.x, cluster.y, cluster.z);
  }

  std::string descriptor() const {
    const unsigned vgprs = round_up(free_.end_of('v'), 4);
    std::string text = fmt::format(".rodata\n.p2align 6\n.amdhsa_kernel {}\n", kKernelName);
    const auto field = [&](std::string_view name, std::uint64_t value) {
      text += fmt::format(".amdhsa_{} {}\n", name, value);
    };
    field("group_segment_fixed_size", operands_.lds_bytes());
    field("private_segment_fixed_size", scratch_bytes());
    field("enable_private_segment", scratch_bytes() != 0);
    field("kernarg_size", 8 * out_.arguments.size());
    field("user_sgpr_kernarg_segment_ptr", 1);
    field("system_sgpr_workgroup_id_y", 1);
    field("system_sgpr_workgroup_id_z", 1);
    field("system_vgpr_workitem_id", 2);
    field("float_denorm_mode_32", 3);
    field("next_free_vgpr", vgprs + free_.end_of('a'));
    field("next_free_sgpr", free_.end_of('s'));
    target_ == amd::kGfx1250 ? field("wavefront_size32", 1) : field("accum_offset", vgprs);
    return text + ".end_amdhsa_kernel\n";
  }

  std::string metadata() const {
    std::string arguments;
    for (std::size_t i = 0; i < out_.arguments.size(); ++i) {
      arguments += fmt::format(
          "{}{{.offset: {}, .size: 8, .value_kind: global_buffer, .address_space: global}}",
          i == 0 ? "" : ", ", 8 * i);
    }
    return fmt::format(
        ".amdgpu_metadata\n---\namdhsa.version: [1, 2]\namdhsa.kernels:\n"
        "  - .name: {0}\n    .symbol: {0}.kd\n    .args: [{1}]\n"
        "    .kernarg_segment_size: {2}\n    .kernarg_segment_align: 8\n"
        "    .group_segment_fixed_size: {3}\n    .private_segment_fixed_size: {8}\n"
        "    .wavefront_size: {4}\n    .sgpr_count: {5}\n    .vgpr_count: {6}\n"
        "    .max_flat_workgroup_size: {7}\n{9}...\n.end_amdgpu_metadata\n",
        kKernelName, arguments, 8 * out_.arguments.size(), operands_.lds_bytes(),
        request_.shape.warp_size, free_.end_of('s'), free_.end_of('v'), request_.shape.threads,
        scratch_bytes(), cluster_metadata());
  }

  const Request& request_;
  amd::Target target_;
  Key key_;
  std::vector<SourceLine> lines_;
  std::vector<RegisterRange> named_;
  FreeRegisters free_;
  Operands operands_;
  GeneratedKernel out_;
};

}  // namespace

GeneratedKernel generate_amdgcn(const Request& request, amd::Target target) {
  return Generator(request, target).generate();
}

}  // namespace gpusim::snippet
