// ld, ldu and st.
#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <utility>

#include "sim/core/machine/cluster.h"
#include "sim/isa/ptx/function_scope.h"
#include "sim/isa/ptx/instructions/elements.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/instructions/multimem.h"
#include "sim/isa/ptx/instructions/row_access.h"

namespace gpusim::ptx {
namespace {

constexpr std::uint32_t kWideBytes = 32;

struct Transaction {
  AddressOperand address;
  Request request;
  Elements data;
  std::uint8_t register_rows = 1;  // More than the type fills, if the registers are wider.
  bool is_signed = false;
  std::uint8_t sinks = 0;  // A bit for each element of a 256-bit vector that is left out.

  /// Calls `visit(transaction, offset)` for each run of elements between the sinks.
  template <class Visit>
  void for_each_run(Visit visit) const {
    Transaction run = *this;
    for (unsigned rest = first_lanes(data.count) & ~sinks; rest != 0; ++run.request.part) {
      const unsigned skipped = std::countr_zero(rest);
      run.data.first = data.first + skipped;
      run.data.count = std::countr_one(rest >> skipped);
      run.request.bytes = run.data.total_bytes();
      run.request.alignment = data.bytes;
      visit(run, skipped * data.bytes);
      rest &= ~0U << (skipped + run.data.count);
    }
  }
};

/// Calls `use` with a value of the type of 1, 2 or 4 bytes.
template <class Use>
auto with_value_type(unsigned bytes, bool is_signed, Use use) {
  if (bytes == 4) return use(std::uint32_t{});
  if (bytes == 2) return is_signed ? use(std::int16_t{}) : use(std::uint16_t{});
  return is_signed ? use(std::int8_t{}) : use(std::uint8_t{});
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

void load_from(Warp& warp, const Op& op, LaneMask lanes, const Transaction& load,
               const LaneAddresses& addresses) {
  const auto read = [&](const Access& access) {
    load.data.for_each_row(warp, op, [&](std::uint32_t* row, unsigned offset, unsigned size) {
      with_value_type(size, load.is_signed, [&](auto value) {
        load_row<decltype(value)>(access, load.request.bytes, offset, row);
      });
    });
    if (load.request.ordering.semantics != Semantics::kWeak) {
      note_poll(warp, op, access, load.request.bytes);
    }
  };
  access_memory(warp, op, addresses, lanes, load.request, read);
  if (load.register_rows > (load.data.bytes + 3) / 4) extend_to_registers(warp, op, load, lanes);
}

void store_to(Warp& warp, const Op& op, LaneMask lanes, const Transaction& store,
              const LaneAddresses& addresses) {
  const auto write = [&](const Access& access) {
    store.data.for_each_row(warp, op,
                            [&](const std::uint32_t* row, unsigned offset, unsigned size) {
                              with_value_type(size, false, [&](auto value) {
                                store_row<std::make_unsigned_t<decltype(value)>>(
                                    access, store.request.bytes, offset, row);
                              });
                            });
  };
  write_to_all(warp, op, addresses, lanes, store.request, write);
}

template <AccessKind kKind>
constexpr auto kTransact = kKind == AccessKind::kRead ? load_from : store_to;

template <AccessKind kKind>
void transact(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& transaction = op.detail<Transaction>();
  kTransact<kKind>(warp, op, lanes, transaction, transaction.address.of(warp, op));
}

/// The machine code has a mask of words, so the bytes of a sink are neither read nor written.
template <AccessKind kKind>
void transact_around_sinks(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& transaction = op.detail<Transaction>();
  const LaneAddresses given = transaction.address.of(warp, op);
  // A load may overwrite its own address.
  Row low;
  Row high{};
  std::copy_n(given.low, kWarpSize, low.data());
  if (given.high != nullptr) std::copy_n(given.high, kWarpSize, high.data());
  for (const unsigned lane : EachLane(lanes)) {
    if (given[lane] % kWideBytes != 0) locate(warp, op, lane, given[lane], transaction.request);
  }
  transaction.for_each_run([&](const Transaction& run, unsigned offset) {
    kTransact<kKind>(warp, op, lanes, run, {low.data(), high.data(), given.offset + offset});
  });
}

// Nearly all loads and stores are weak, and move one value of up to 32 bits, or several whole
// words. With `kRows` of 2, 4 or 8, `T` is a word.
template <AccessKind kKind, class T, unsigned kRows>
class Plain {
 public:
  static Handler handler_for(const AddressOperand& address) {
    return address.space == Space::kShared && !address.wide ? widest<run<true>>()
                                                            : widest<run<false>>();
  }

 private:
  static void move(Warp& warp, const Op& op, const Access& access) {
    const Elements data = op.detail<Transaction>().data;
    if constexpr (kRows != 1) {
      Rows rows;
      for (unsigned word = 0; word < kRows; ++word) {
        rows[word] = data.bytes == 4 ? warp.row(op.slots[data.first + word])
                     : data.bytes == 8
                         ? warp.row(op.slots[data.first + word / 2]) + word % 2 * kWarpSize
                         : warp.row(op.slots[data.first]) + word * kWarpSize;
      }
      (kKind == AccessKind::kRead ? kLoadRows : kStoreRows)(access, kRows, rows);
    } else if constexpr (kKind == AccessKind::kRead) {
      load_row<T>(access, sizeof(T), 0, warp.row(op.slots[data.first]));
    } else {
      store_row<T>(access, sizeof(T), 0, warp.row(op.slots[data.first]));
    }
  }

  static void run_in_full(Warp& warp, const Op& op, LaneMask lanes, const Access* recalled) {
    const auto& transaction = op.detail<Transaction>();
    const LaneAddresses addresses = transaction.address.of(warp, op);
    if (kKind == AccessKind::kWrite && recalled == nullptr &&
        is_virtual(addresses[lowest_lane(lanes)]))
      return widest<transact<kKind>>()(warp, op, lanes);
    access_memory(warp, op, addresses, lanes, transaction.request, recalled,
                  [&](const Access& access) { move(warp, op, access); });
    warp.go_on(op, lanes);
  }
  static inline const auto kRunInFull = widest<run_in_full>();

  template <bool kInShared>
  static void run(Warp& warp, const Op& op, LaneMask lanes) {
    const auto& transaction = op.detail<Transaction>();
    LaneAddresses addresses = transaction.address.of(warp, op);
    if (kInShared) addresses.high = nullptr;
    const Access* access =
        warp.patterns().recall(warp, op, addresses, lanes & kFullWarp, transaction.request,
                               kInShared ? Space::kShared : transaction.request.space);
    if (access == nullptr || !warp.observers().empty()) return kRunInFull(warp, op, lanes, access);
    if (kKind == AccessKind::kWrite) warp.cluster().note_write(access->space);
    move(warp, op, *access);
    warp.go_on(op, lanes);
  }
};

template <AccessKind kKind>
Handler handler_for(const Transaction& transaction) {
  const Elements data = transaction.data;
  const AddressOperand& address = transaction.address;
  if (transaction.sinks != 0) return transact_around_sinks<kKind>;
  if (transaction.request.ordering.semantics != Semantics::kWeak ||
      transaction.register_rows > (data.bytes + 3) / 4 || (data.count > 1 && data.bytes < 4))
    return widest<transact<kKind>>();
  if (data.total_bytes() == kWideBytes) return Plain<kKind, std::uint32_t, 8>::handler_for(address);
  if (data.total_bytes() == 16) return Plain<kKind, std::uint32_t, 4>::handler_for(address);
  if (data.total_bytes() == 8) return Plain<kKind, std::uint32_t, 2>::handler_for(address);
  return with_value_type(data.bytes, transaction.is_signed, [&](auto value) {
    using Value = decltype(value);
    return Plain<kKind,
                 std::conditional_t<kKind == AccessKind::kRead, Value, std::make_unsigned_t<Value>>,
                 1>::handler_for(address);
  });
}

Routes transaction_routes(const Op& op) {
  const auto& transaction = op.detail<Transaction>();
  Routes routes;
  transaction.for_each_run([&](const Transaction& run, unsigned /*offset*/) {
    for (const Route& route : run.data.routes()) routes.emplace_back(route).part = run.request.part;
  });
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

bool is_wide(const Decoder& in) {
  const unsigned bits = bit_width(in.type());
  return bits <= 64 && in.vector_length() * bits == 8 * kWideBytes;
}

/// A generic address counts as a global one where nothing else is allowed, as in the machine code.
Space space_of_access(const Decoder& in, Elements data) {
  if (data.total_bytes() > sizeof(ValueBytes)) {
    if (!is_wide(in)) in.reject("only .v8 of 32 bits and .v4 of 64 bits may exceed 128 bits");
    in.require(kSm100, "a vector of 256 bits");
    if (in.space() != Space::kGeneric && in.space() != Space::kGlobal)
      in.reject("a vector of 256 bits must be in global memory");
    return Space::kGlobal;
  }
  if (in.has("L2::evict_normal") || in.has("L2::evict_first") || in.has("L2::evict_last"))
    in.reject("an L2 eviction priority needs a vector of 256 bits");
  return in.has("async") ? Space::kGlobal : in.space();
}

std::uint8_t sinks_in(Decoder& in, unsigned position) {
  std::uint8_t sinks = 0;
  const std::vector<Operand>& elements = in.operand(position).parts;
  for (unsigned i = 0; is_wide(in) && i < std::min<std::size_t>(elements.size(), 8); ++i)
    sinks |= elements[i].kind == Operand::Kind::kSink ? 1U << i : 0;
  return sinks;
}

Elements bind_stored(Decoder& in) {
  if (sinks_in(in, 1) == 0 || in.length(1) != in.vector_length())
    return bind_elements(in, 1, Use::kRead, Width::kAtLeast);
  Elements data{.count = static_cast<std::uint8_t>(in.vector_length()),
                .bytes = static_cast<std::uint8_t>(bit_width(in.type()) / 8)};
  unsigned last = 0;
  for (const Operand& element : in.operand(1).parts) {
    last = element.kind == Operand::Kind::kSink ? in.read_constant(0, in.type())
                                                : in.bind_read(element, in.type(), Width::kAtLeast);
  }
  data.first = last + 1 - data.count;
  return data;
}

Transaction decode_access(Decoder& in, AccessKind kind, Elements data, unsigned address_position) {
  AddressOperand address = in.address(address_position, space_of_access(in, data));
  // A function's parameters lie in its frame, so their address in a register is a local one.
  const bool own_parameters = !in.scope().function().is_kernel && !in.has("param::entry");
  if (address.space == Space::kParameter && (own_parameters || in.has("param::func"))) {
    address.space = Space::kLocal;
  }
  in.traits().space = address.space;
  in.traits().skips_cache = (in.has("cg") || in.has("cv") || in.has("wt")) && !in.has("nc");
  in.scope().linker().program().has_strong_loads |=
      kind == AccessKind::kRead &&
      (in.traits().skips_cache || in.has("volatile") || in.has("relaxed"));
  in.scope().linker().program().may_poll |=
      in.scope().linker().program().has_strong_loads || in.has("acquire");
  in.skip_cache_policy();
  const Ordering implied{in.has("volatile") ? Semantics::kRelaxed : Semantics::kWeak,
                         Scope::kSystem};
  const Ordering ordering = in.ordering(implied);
  in.traits().is_strong = ordering.semantics != Semantics::kWeak && address.space != Space::kLocal;
  return {.address = address,
          .request = {address.space, kind, ordering, data.total_bytes(), data.total_bytes()},
          .data = data,
          .sinks = sinks_in(in, 1 - address_position)};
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
  in.emit(handler_for<AccessKind::kRead>(transaction), transaction);
}

void decode_uniform_load(Decoder& in) {
  if (is_wide(in)) in.reject("ldu takes no vector of more than 128 bits");
  decode_load(in);
}

void decode_store(Decoder& in) {
  const Transaction transaction = decode_access(in, AccessKind::kWrite, bind_stored(in), 0);
  in.emit(handler_for<AccessKind::kWrite>(transaction), transaction);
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
  const std::string wide =
      " L2::evict_normal|L2::evict_first|L2::evict_last v4|v8 b32|b64|u32|u64|s32|s64|f32|f64";
  const std::string scoped_global = " cta|cluster|gpu|sys {global} {" + eviction + "}" + hint;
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
      {"ldu {global} {v2|v4}" + types, kSm75, decode_uniform_load, kLoadsConstants},
      {"st {weak} {" + coherent + "|local|param|param::func} {wb|cg|cs|wt|" + eviction + "}" +
           hint + data,
       kSm75, decode_store, kStores},
      {"st volatile {" + coherent + "|local}" + data, kSm75, decode_store, kStores},
      {"st relaxed|release" + scoped + data, kSm75, decode_store, kStores},
      {"st mmio relaxed sys {global}" + types, kSm75, decode_store, kStores},

      {"ld {weak} {global} {ca|cg|cs|lu|cv|" + eviction + "}" + hint + prefetch + wide, kSm100,
       decode_load, kLoads},
      {"ld global nc {ca|cg|cs|" + eviction + "}" + hint + prefetch + wide, kSm100, decode_load,
       kLoadsConstants},
      {"ld relaxed|acquire" + scoped_global + prefetch + wide, kSm100, decode_load, kLoads},
      {"st {weak} {global} {wb|cg|cs|wt|" + eviction + "}" + hint + wide, kSm100, decode_store,
       kStores},
      {"st relaxed|release" + scoped_global + wide, kSm100, decode_store, kStores},
      // Nothing can wait for it, and the earliest that it may land is at once.
      {"st.async {mmio} release gpu|sys {global} "
       "b8|b16|b32|b64|u8|u16|u32|u64|s8|s16|s32|s64|f32|f64",
       kSm100, decode_store, kStores},
  };
}

}  // namespace gpusim::ptx
