#include "sim/formats/snippet/ptx/generate.h"

#include <array>
#include <bit>

#include "gpusim/error.h"
#include "sim/core/base/bytes.h"
#include "sim/formats/snippet/ptx/staging.h"
#include "sim/formats/snippet/ptx/values.h"
#include "sim/formats/trace/validate.h"

namespace gpusim::snippet {
namespace {

using ptx::Definition;
using ptx::Type;

constexpr std::string_view kEndLabel = "$$end";

ptx::Fragment parse_code(const Request& request) {
  return ptx::parse_fragment(
      *request.launch.code,
      {.file = request.file,
       .target = target_of(request.trace),
       .line_at = [&](std::size_t offset) { return request.lines.line_at(offset); },
       .is_external = [&](std::string_view name) { return request.symbols.contains(name); }});
}

std::string module_header(const Request& request) {
  // The comment keeps launches with equal code from sharing one module's variables.
  return fmt::format("// {}\n.version 9.0\n.target {}\n.address_size 64\n",
                     key_of(request.trace, request.launch).path(), request.trace.arch);
}

bool ends_thread(const Statement& statement, bool in_kernel) {
  const std::string& mnemonic = statement.mnemonic;
  return mnemonic == "exit" || (in_kernel && (mnemonic == "ret" || mnemonic == "ret.uni"));
}

RegisterType buffer_type_of(Type type) {
  if (type == Type::kB128) return {DType::kU64, 2};
  if (type == Type::kF16) return {DType::kF16};
  if (type == Type::kBf16) return {DType::kBf16};
  if (type == Type::kF32 || type == Type::kTf32) return {DType::kF32};
  if (type == Type::kF64) return {DType::kF64};
  constexpr std::array kUnsigned{DType::kU8, DType::kU16, DType::kU32, DType::kU64};
  constexpr std::array kSigned{DType::kI8, DType::kI16, DType::kI32, DType::kI64};
  const bool is_signed = ptx::is_signed(type) && type != Type::kS16x2;
  return {(is_signed ? kSigned : kUnsigned)[std::countr_zero((bit_width(type) + 7) / 8)]};
}

/// Gives a register what it holds on the simulator before it is written, and on a GPU would not.
void fill_register(Assembly& out, const std::string& name, unsigned bits) {
  constexpr std::uint64_t kFiller = ~std::uint64_t{0} / 0xFF * kUninitializedByte;
  if (bits == 1) return out.add("mov.pred {}, 0;", name);
  if (bits == 8) return out.add("cvt.u8.u32 {}, {:#x};", name, kUninitializedByte);
  if (bits == 128)
    return out.add("mov.b128 {0}, {{{1}, {1}}};", name, out.compute(64, "mov.b64", kFiller));
  out.add("mov.b{} {}, {:#x};", bits, name, kFiller >> (64 - bits));
}

class Generator {
 public:
  explicit Generator(const Request& request)
      : request_(request),
        fragment_(parse_code(request)),
        inferred_(infer_types(request, fragment_)),
        addresses_(request, inferred_),
        kernel_(request.launch),
        staging_(request, kernel_, addresses_) {}

  GeneratedKernel generate() && {
    std::string text =
        module_header(request_) + generated_mark() + addresses_.shared_declarations();
    for (const Definition& definition : fragment_.definitions) {
      text += marked(definition.head);
      if (!definition.function.empty()) text += "{\n" + function_body(definition) + "}\n";
    }
    const std::string body = kernel_body();
    // Without a bound the assembler may use more registers than a large block has.
    text += fmt::format("{}.visible .entry {}({})\n.maxntid {}\n{{\n{}}}\n", generated_mark(),
                        kernel_name(), addresses_.parameter_list(), request_.shape.threads, body);
    GeneratedKernel generated{std::move(text), addresses_.arguments(), addresses_.dynamic_bytes()};
    for (const RegisterRequest& wanted : request_.registers) {
      generated.registers.push_back(buffer_type_of(inferred_.registers[""][wanted.name].type));
    }
    return generated;
  }

 private:
  std::string_view kernel_name() const {
    return request_.launch.code->find("code") == std::string::npos ? "code" : "$$code";
  }

  void declare(Assembly& out, const Registers& registers) {
    for (const auto& entry : registers) {
      const unsigned bits = bit_width(entry.second.type);
      if (!entry.second.declared) out.add(".reg .{} {};", register_type(bits), entry.first);
      if (entry.second.may_be_unwritten) fill_register(out, entry.first, bits);
    }
  }

  std::string kernel_body() {
    std::string declarations;
    for (const Statement& statement : fragment_.declarations) {
      declarations += marked(statement);
    }
    Registers& registers = inferred_.registers[""];
    for (const RegisterRequest& wanted : request_.registers) {
      registers[wanted.name].may_be_unwritten = true;
    }
    declare(kernel_, registers);
    staging_.fill_shared_buffers();
    for (const Statement& statement : fragment_.body) add(kernel_, statement);
    kernel_.attribute_to(nullptr);
    kernel_.add("{}:", kEndLabel);
    staging_.store_results(registers);
    return declarations + kernel_.finish();
  }

  std::string function_body(const Definition& definition) {
    Assembly out(request_.launch);
    declare(out, inferred_.registers[definition.function]);
    for (const Statement& statement : definition.body) {
      check_in_function(statement);
      add(out, statement);
    }
    return out.finish();
  }

  void check_in_function(const Statement& statement) const {
    if (ends_thread(statement, false) && staging_.has_results()) {
      throw UnsupportedError(request_.file, statement.line,
                             "registers and shared buffers cannot be shown or expected where a "
                             "thread may exit inside a function");
    }
    for (const ptx::Sum* sum : statement.sums) {
      for (const AddendType& addend : inferred_.sums.at(sum).addends) {
        if (addend.symbol == nullptr || addend.symbol->shared != nullptr) continue;
        throw InputError(request_.file, statement.line,
                         fmt::format("only the kernel knows the address of '{}'; pass it to the "
                                     "function as an argument",
                                     addend.symbol->name));
      }
    }
  }

  void add(Assembly& out, const Statement& statement) {
    out.attribute_to(&statement);
    std::vector<std::string> operands;
    try {
      for (const ptx::Sum* sum : statement.sums) {
        operands.push_back(compute_sum(out, addresses_, *sum, inferred_.sums.at(sum)));
      }
    } catch (const InputError& error) {
      if (!error.file().empty()) throw;
      throw InputError(request_.file, statement.line, error.cause());
    }
    std::string text = statement.written_with(operands);
    if (ends_thread(statement, &out == &kernel_) && staging_.has_results()) {
      const std::size_t opcode = text.rfind(statement.mnemonic.starts_with("ret") ? "ret" : "exit");
      text = fmt::format("{}bra {};", text.substr(0, opcode), kEndLabel);
    }
    out.add_line(text);
  }

  const Request& request_;
  ptx::Fragment fragment_;
  Inferred inferred_;
  Addresses addresses_;
  Assembly kernel_;
  Staging staging_;
};

}  // namespace

GeneratedKernel generate_ptx(const Request& request) { return Generator(request).generate(); }

}  // namespace gpusim::snippet
