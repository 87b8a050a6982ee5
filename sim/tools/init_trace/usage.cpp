#include "sim/tools/init_trace/usage.h"

#include <algorithm>

#include "sim/tools/init_trace/flow.h"

namespace gpusim::init_trace {
namespace {

using ptx::Operand;
using Role = Use::Role;

class UsageReader {
 public:
  explicit UsageReader(const ptx::Program& program) : module_(*program.syntax), flow_(program) {
    usage_.parameters.resize(program.parameters.size());
  }

  Usage read() && {
    for (const Step& step : flow_.steps()) {
      note_features(step);
      note_numbers(step);
    }
    for (const Step& step : flow_.steps()) {
      note_expected_bytes(step);
      note_new_map(step);
      note_spilled(step, step.operand(1));
      for (std::size_t i = 0; i < step.instruction.operands.size(); ++i) {
        if (step.operand(i).kind == Operand::Kind::kAddress) note_address(step, i);
      }
    }
    end_stage();
    return std::move(usage_);
  }

 private:
  Use& use_of(const Origin& origin) { return usage_.parameters[origin.parameter][origin.offset]; }

  void note_features(const Step& step) {
    const Mnemonic& mnemonic = step.mnemonic;
    const std::vector<DType> types = mnemonic.number_types();
    if (mnemonic.is({"mma", "wgmma"}) && types.size() > 1 && !usage_.multiplicand) {
      usage_.multiplicand = types[1];
    }
    usage_.clusters |= mnemonic.is({"mapa"}) || mnemonic.has("multicast::cluster") ||
                       (mnemonic.is({"barrier"}) && mnemonic.has("cluster"));
    for (const Operand& operand : step.instruction.operands) note_dynamic_shared(operand);
  }

  void note_dynamic_shared(const Operand& operand) {
    for (const Operand& part : operand.parts) note_dynamic_shared(part);
    const auto found = module_.globals.variable_index.find(operand.name);
    if (found == module_.globals.variable_index.end()) return;
    const ptx::Variable& variable = module_.globals.variables[found->second];
    usage_.dynamic_shared |= variable.space == Space::kShared && variable.elements == 0;
  }

  /// Everything that is loaded from a parameter is a number, until it is used as an address.
  void note_numbers(const Step& step) {
    const Operand& result = step.operand(0);
    for (std::size_t i = 0; i < std::max<std::size_t>(result.parts.size(), 1); ++i) {
      for (const Origin& origin : flow_.loaded(step, i)) {
        const std::vector<DType> types = step.mnemonic.number_types();
        const auto computed = flow_.type(step, result.parts.empty() ? result : result.parts[i]);
        Use& use = use_of(origin);
        use.bytes = step.mnemonic.bytes();
        use.dtype = computed || types.empty() ? computed : types[0];
      }
    }
    for (const Origin& origin : flow_.origins(step, step.operand(1))) {
      if (step.mnemonic.is({"cvta"})) converted_.insert(origin);
      if (step.mnemonic.is({"mul", "mad", "shl", "shr", "div", "rem"})) scaled_.insert(origin);
      // Even if the accesses cannot be followed, as when it is passed through memory.
      if (step.mnemonic.is({"cvta"}) && !origin.by_address) cast(step, origin, Role::kPointer);
    }
  }

  /// An address may be the sum of two parameters. What is converted is the pointer; what is
  /// scaled is not.
  std::set<Origin> bases_of(const Step& step, const Operand& address) const {
    std::set<Origin> bases = flow_.origins(step, address);
    const auto converted = [&](const Origin& origin) { return converted_.contains(origin); };
    const bool any_converted = std::any_of(bases.begin(), bases.end(), converted);
    std::erase_if(bases, [&](const Origin& origin) {
      if (origin.by_address || converted(origin)) return false;
      const auto& fields = usage_.parameters[origin.parameter];
      const auto field = fields.find(origin.offset);
      return any_converted || scaled_.contains(origin) || field == fields.end() ||
             field->second.bytes != sizeof(std::uint64_t);
    });
    return bases;
  }

  Use& cast(const Step& step, const Origin& origin, Role role) {
    Use& use = use_of(origin);
    if (role > use.role) use = {.role = role, .line = step.instruction.line, .bytes = use.bytes};
    return use;
  }

  void note_address(const Step& step, std::size_t index) {
    const Mnemonic& mnemonic = step.mnemonic;
    if (mnemonic.has("param") || mnemonic.has("local")) return;
    const Operand& address = step.operand(index);
    const bool is_map =
        mnemonic.has("tensor") ? address.parts.size() > 1 : mnemonic.has("tensormap");
    for (const Origin& origin : bases_of(step, address)) {
      if (mnemonic.is({"tensormap"}) && mnemonic.has("cp_fenceproxy")) built_.insert(origin);
      if (is_map && !built_.contains(origin)) {
        note_map(step, cast(step, origin, Role::kTensorMap), index);
      } else if (!origin.by_address) {
        note_access(step, cast(step, origin, Role::kPointer), index);
      }
    }
  }

  void note_access(const Step& step, Use& use, std::size_t index) const {
    const Mnemonic& mnemonic = step.mnemonic;
    if (mnemonic.is({"prefetch", "fence"}) || mnemonic.has("prefetch")) return;
    (index == 0 ? use.written : use.read) = true;
    use.atomic |= mnemonic.is({"atom", "red"});
    if (mnemonic.is({"ld", "st", "atom", "red"})) {
      use.access_bytes = std::min(mnemonic.bytes(), use.access_bytes == 0 ? ~0U : use.access_bytes);
    }
    if (use.dtype) return;
    // Compilers move floats as integers, so what is computed with the data says more.
    use.dtype = flow_.type(step, step.operand(index == 0 ? 1 : 0));
    const std::vector<DType> types = mnemonic.number_types();
    if (!types.empty() && (!use.dtype || mnemonic.bytes() == 1)) use.dtype = types.back();
  }

  void note_map(const Step& step, Use& use, std::size_t index) {
    if (!step.mnemonic.has("tensor")) return;
    use.rank = step.mnemonic.rank();
    use.wide = step.mnemonic.has("im2col::w")        ? "w"
               : step.mnemonic.has("im2col::w::128") ? "w128"
                                                     : "";
    use.moves_four_rows = step.mnemonic.has("tile::gather4") || step.mnemonic.has("tile::scatter4");
    use.im2col =
        !use.wide.empty() || step.mnemonic.has("im2col") || step.mnemonic.has("im2col_no_offs");
    (index == 0 ? use.written : use.read) = true;
    if (index != 1) return;
    loads_.push_back(&use);
    (loads_.front() == &use ? stage_.leading_boxes : stage_.other_boxes) +=
        flow_.issuing_warps(step);
  }

  /// Compilers pass addresses through shared and local memory, where they cannot be followed.
  void note_spilled(const Step& step, const Operand& value) {
    const Mnemonic& mnemonic = step.mnemonic;
    if (!mnemonic.is({"st"}) ||
        !(mnemonic.has("shared") || mnemonic.has("shared::cta") || mnemonic.has("local")))
      return;
    for (const Operand& part : value.parts) note_spilled(step, part);
    for (const Origin& origin : bases_of(step, value)) {
      if (!origin.by_address) cast(step, origin, Role::kPointer);
    }
  }

  /// The kernel makes a map of its own, of the tensor at this address.
  void note_new_map(const Step& step) {
    if (!step.mnemonic.has("global_address")) return;
    for (const Origin& origin : bases_of(step, step.operand(1))) {
      if (!origin.by_address) cast(step, origin, Role::kPointer).read = true;
    }
  }

  void note_expected_bytes(const Step& step) {
    if (!step.mnemonic.has("expect_tx")) return;
    end_stage();
    const std::size_t last = step.instruction.operands.size() - 1;
    stage_.bytes = flow_.constant(step, step.operand(last)).value_or(0);
  }

  void end_stage() {
    for (Use* load : loads_) {
      if (load->stage || stage_.bytes == 0) continue;
      load->stage = stage_;
      load->leads_stage = load == loads_.front();
    }
    loads_.clear();
    stage_ = {};
  }

  const ptx::ModuleSyntax& module_;
  Flow flow_;
  Usage usage_;
  std::set<Origin> converted_;
  std::set<Origin> scaled_;
  std::set<Origin> built_;  // Memory in which the kernel makes tensor maps of its own.
  Stage stage_;
  std::vector<Use*> loads_;
};

}  // namespace

Usage usage_of(const ptx::Program& program) { return UsageReader(program).read(); }

}  // namespace gpusim::init_trace
