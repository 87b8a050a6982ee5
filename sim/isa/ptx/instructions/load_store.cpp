// ld, ldu and st.
#include <array>
#include <string>
#include <utility>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/gather.h"
#include "sim/isa/ptx/function_scope.h"
#include "sim/isa/ptx/instructions/elements.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/instructions/multimem.h"

namespace gpusim::ptx {
namespace {

static_assert(kGatherLanes == kWarpSize);

struct Transaction {
  AddressOperand address;
  Request request;
  Elements data;
  std::uint8_t register_rows = 1;  // More than the type fills, if the registers are wider.
  bool is_signed = false;
};

RowPart part_of(const Transaction& transaction, unsigned offset, unsigned size) {
  return {static_cast<std::uint8_t>(transaction.request.bytes), static_cast<std::uint8_t>(offset),
          static_cast<std::uint8_t>(size), transaction.is_signed};
}

void extend_to_registers(Warp& warp, const Op& op, const Transaction& load, LaneMask lanes) {
  const unsigned filled = (load.data.bytes + 3) / 4;
  for (unsigned element = 0; element < load.data.count; ++element) {
    std::uint32_t* top = warp.row(op.slots[load.data.first + element]) + (filled - 1) * kWarpSize;
    for (unsigned extra = 1; extra <= load.register_rows - filled; ++extra) {
      for (const unsigned lane : EachLane(lanes)) {
        top[extra * kWarpSize + lane] = load.is_signed && top[lane] >> 31 != 0 ? ~0U : 0;
      }
    }
  }
}

// A load in a loop goes a fixed step further on each trip. The host cannot see that pattern through
// the interpreter, and would wait for its caches every time.
inline void prefetch_next_trip(const Warp& warp, const Op& op, const Access& access) {
  if (access.space != Space::kGlobal) return;
  thread_local std::array<std::uintptr_t, 2048> previous{};
  const auto address = [&](unsigned lane) {
    return reinterpret_cast<std::uintptr_t>(access.host(lane));
  };
  const std::size_t key = reinterpret_cast<std::uintptr_t>(&op) / sizeof op * 33 + warp.index();
  const std::uintptr_t step =
      address(0) - std::exchange(previous[key % previous.size()], address(0));
  for (const unsigned lane : {0U, kWarpSize - 1}) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a guess, which need not point anywhere.
    __builtin_prefetch(reinterpret_cast<const void*>(address(lane) + step));
  }
}

void load(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& load = op.detail<Transaction>();
  const auto read = [&](const Access& access) {
    load.data.for_each_row(warp, op, [&](std::uint32_t* row, unsigned offset, unsigned size) {
      kLoadRow(access, part_of(load, offset, size), row);
    });
    if (load.request.ordering.semantics != Semantics::kWeak) {
      note_poll(warp, op, access, load.request.bytes);
    }
  };
  access_memory(warp, op, load.address.of(warp, op), lanes, load.request, read);
  if (load.register_rows > (load.data.bytes + 3) / 4) extend_to_registers(warp, op, load, lanes);
}

// The commonest load by far, without the loops that other widths need.
void load_word(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& load = op.detail<Transaction>();
  access_memory(warp, op, load.address.of(warp, op), lanes, load.request,
                [&](const Access& access) {
                  prefetch_next_trip(warp, op, access);
                  kLoadRow(access, {4, 0, 4}, warp.row(op.slots[load.data.first]));
                });
}

// What the inner loop of a tiled kernel consists of.
void load_shared_word(Warp& warp, const Op& op, LaneMask lanes) {
  kLoadSharedWords(warp, op, lanes, op.detail<Transaction>().address.offset, load_word);
}

void store(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& store = op.detail<Transaction>();
  const auto write = [&](const Access& access) {
    store.data.for_each_row(warp, op,
                            [&](const std::uint32_t* row, unsigned offset, unsigned size) {
                              kStoreRow(access, part_of(store, offset, size), row);
                            });
  };
  write_to_all(warp, op, store.address.of(warp, op), lanes, store.request, write);
}

Routes transaction_routes(const Op& op) {
  const auto& transaction = op.detail<Transaction>();
  Routes routes = transaction.data.routes();
  // A signed byte or short also fills the rest of its word.
  const unsigned bits = 8 * transaction.data.bytes;
  for (std::size_t i = 0, count = transaction.is_signed ? routes.size() : 0; i < count; ++i) {
    for (Route sign = routes[i]; sign.shift + 8U >= bits && sign.shift < 24;) {
      sign.shift += 8;
      routes.push_back(sign);
    }
  }
  return routes;
}

Transaction decode_access(Decoder& in, AccessKind kind, Elements data, unsigned address_position) {
  if (data.total_bytes() > sizeof(ValueBytes)) {
    if (in.target().sm >= 100) in.emit_unsupported();
    in.reject("a vector of more than 128 bits needs sm_100");
  }
  AddressOperand address = in.address(address_position, in.space());
  // A function's parameters lie in its frame, so their address in a register is a local one.
  const bool own_parameters = !in.scope().function().is_kernel && !in.has("param::entry");
  if (address.space == Space::kParameter && (own_parameters || in.has("param::func"))) {
    address.space = Space::kLocal;
  }
  in.traits().space = address.space;
  in.traits().skips_cache =
      kind == AccessKind::kRead && (in.has("cg") || in.has("cv")) && !in.has("nc");
  in.scope().linker().program().has_strong_loads |=
      in.traits().skips_cache ||
      (kind == AccessKind::kRead && (in.has("volatile") || in.has("relaxed")));
  in.scope().linker().program().may_poll |=
      in.scope().linker().program().has_strong_loads || in.has("acquire");
  in.skip_cache_policy();
  const Ordering implied{in.has("volatile") ? Semantics::kRelaxed : Semantics::kWeak,
                         Scope::kSystem};
  const Ordering ordering = in.ordering(implied);
  in.traits().is_strong = ordering.semantics != Semantics::kWeak && address.space != Space::kLocal;
  return {address, {address.space, kind, ordering, data.total_bytes(), data.total_bytes()}, data};
}

void decode_load(Decoder& in) {
  const unsigned type_bits = bit_width(in.type());
  const unsigned register_bits = std::max(in.register_bits(0), type_bits);
  const Width width = register_bits > 32 ? Width::kExact : Width::kAtLeast;
  const unsigned count = in.vector_length();
  const Type held = register_bits == type_bits ? in.type() : bits_type(register_bits);
  const Elements data{static_cast<std::uint8_t>(in.write_vector(0, count, held, width)),
                      static_cast<std::uint8_t>(count), static_cast<std::uint8_t>(type_bits / 8)};
  Transaction transaction = decode_access(in, AccessKind::kRead, data, 1);
  transaction.register_rows = (register_bits + 31) / 32;
  transaction.is_signed = is_signed(in.type());
  const bool plain_word = count == 1 && type_bits == 32 && register_bits == 32 &&
                          transaction.request.ordering.semantics == Semantics::kWeak;
  const bool shared = transaction.address.space == Space::kShared;
  in.emit(!plain_word ? load : shared ? load_shared_word : load_word, transaction);
}

void decode_store(Decoder& in) {
  const Elements data = bind_elements(in, 1, Use::kRead, Width::kAtLeast);
  in.emit(store, decode_access(in, AccessKind::kWrite, data, 0));
}

}  // namespace

Forms load_store_forms() {
  constexpr Traits kLoads{.effect = Effect::kLoads, .routes = transaction_routes};
  constexpr Traits kLoadsVolatile{
      .effect = Effect::kLoads, .is_volatile = true, .routes = transaction_routes};
  constexpr Traits kLoadsConstants{
      .effect = Effect::kLoads, .is_noncoherent = true, .routes = transaction_routes};
  constexpr Traits kStores{.effect = Effect::kStores, .routes = transaction_routes};
  const std::string types = " b8|b16|b32|b64|b128|u8|u16|u32|u64|s8|s16|s32|s64|f32|f64";
  const std::string data = " {v2|v4|v8}" + types;
  const std::string coherent = "global|shared|shared::cta|shared::cluster@90";
  const std::string eviction =
      "L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate";
  const std::string hint = " {L2::cache_hint@80}";
  const std::string prefetch = " {L2::64B|L2::128B|L2::256B@80}";
  const std::string scoped = " cta|cluster@90|gpu|sys {" + coherent + "} {" + eviction + "}" + hint;
  return {
      {"ld {weak} {" + coherent + "|local|const|param|param::entry|param::func} {ca|cg|cs|lu|cv|" +
           eviction + "}" + hint + prefetch + data,
       kSm75, decode_load, kLoads},
      {"ld global nc {ca|cg|cs|" + eviction + "}" + hint + prefetch + data, kSm75, decode_load,
       kLoadsConstants},
      {"ld volatile {" + coherent + "|local}" + prefetch + data, kSm75, decode_load,
       kLoadsVolatile},
      {"ld relaxed|acquire" + scoped + prefetch + data, kSm75, decode_load, kLoads},
      {"ld mmio relaxed sys {global}" + types, kSm75, decode_load, kLoads},
      {"ldu {global} {v2|v4}" + types, kSm75, decode_load, kLoadsConstants},
      {"st {weak} {" + coherent + "|local|param|param::func} {wb|cg|cs|wt|" + eviction + "}" +
           hint + data,
       kSm75, decode_store, kStores},
      {"st volatile {" + coherent + "|local}" + data, kSm75, decode_store, kStores},
      {"st relaxed|release" + scoped + data, kSm75, decode_store, kStores},
      {"st mmio relaxed sys {global}" + types, kSm75, decode_store, kStores},
  };
}

}  // namespace gpusim::ptx
