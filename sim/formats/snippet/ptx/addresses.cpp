#include "sim/formats/snippet/ptx/addresses.h"

#include "sim/core/base/bytes.h"
#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/validate.h"

namespace gpusim::snippet {
namespace {

constexpr std::uint64_t kPortableStaticBytes = 48 << 10;
constexpr std::size_t kMaxParameters = 4095;

/// A tile that is large enough to be swizzled starts where the widest swizzle does.
std::uint64_t alignment_of(const Buffer& buffer) {
  return block_bytes(buffer) >= 1024 ? 1024 : 128;
}

}  // namespace

Addresses::Addresses(const Request& request, const Inferred& inferred)
    : request_(request), dynamic_bytes_(request.launch.shared_bytes) {
  std::map<const Buffer*, const Symbol*> named;
  for (const auto& entry : inferred.sums) {
    for (const AddendType& addend : entry.second.addends) {
      if (addend.symbol && addend.symbol->shared) named[addend.symbol->shared] = addend.symbol;
    }
  }
  for (const auto& entry : named) {
    const Buffer& buffer = *entry.first;
    if (buffer.per_block && buffer.shape.front() != request.shape.blocks) {
      key_of(request.trace, buffer)["shape"].fail(fmt::format(
          "with 'per_block' the first extent counts the blocks, of which {} has {}, not {}",
          key_of(request.trace, request.launch).path(), request.shape.blocks,
          buffer.shape.front()));
    }
    shared_symbols_.push_back(entry.second);
  }
  place_shared();
}

void Addresses::place_shared() {
  const ptx::Target target = target_of(request_.trace);
  const std::uint64_t limit = ptx::hardware_of(target).max_shared_bytes;
  const std::uint64_t static_limit = target.suffix == 'a' ? limit : kPortableStaticBytes;
  std::uint64_t static_bytes = 0;
  for (const Symbol* symbol : shared_symbols_) {
    const Buffer& buffer = *symbol->shared;
    const std::uint64_t end = round_up(static_bytes, alignment_of(buffer)) + block_bytes(buffer);
    if (end <= static_limit) {
      static_bytes = end;
    } else {
      dynamic_offsets_[symbol] = round_up(dynamic_bytes_, alignment_of(buffer));
      dynamic_bytes_ = dynamic_offsets_[symbol] + block_bytes(buffer);
    }
    if (static_bytes + dynamic_bytes_ > limit) {
      key_of(request_.trace, buffer)["shape"].fail(
          fmt::format("with this buffer a block needs {} bytes of shared memory, but {} has {}",
                      static_bytes + dynamic_bytes_, target.name(), limit));
    }
  }
}

std::string Addresses::global(Assembly& out, const std::string& name) {
  const auto entry = parameters_.try_emplace(name, arguments_.size());
  if (entry.second) arguments_.push_back(name);
  if (arguments_.size() > kMaxParameters) {
    key_of(request_.trace, request_.launch)["code"].fail(fmt::format(
        "a launch can name or show at most {} buffers, tensor maps and registers", kMaxParameters));
  }
  const Statement* const statement = out.statement();
  out.attribute_to(nullptr);
  std::string address =
      out.compute(64, "ld.param.u64", fmt::format("[$$argument{}]", entry.first->second));
  out.attribute_to(statement);
  return address;
}

std::string Addresses::shared(Assembly& out, const Symbol& symbol) const {
  const auto dynamic = dynamic_offsets_.find(&symbol);
  if (dynamic == dynamic_offsets_.end()) return out.compute(64, "mov.u64", symbol.name);
  return out.compute(64, "add.u64", out.compute(64, "mov.u64", "$$dynamic"), dynamic->second);
}

std::string Addresses::shared_declarations() const {
  std::string text =
      dynamic_offsets_.empty() ? "" : ".extern .shared .align 1024 .b8 $$dynamic[];\n";
  for (const Symbol* symbol : shared_symbols_) {
    if (dynamic_offsets_.contains(symbol)) continue;
    text += fmt::format(".shared .align {} .b8 {}[{}];\n", alignment_of(*symbol->shared),
                        symbol->name, block_bytes(*symbol->shared));
  }
  return text;
}

std::string Addresses::parameter_list() const {
  std::string text;
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    text += fmt::format("{}\n.param .u64 $$argument{}", i == 0 ? "" : ",", i);
  }
  return text;
}

}  // namespace gpusim::snippet
