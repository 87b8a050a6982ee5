#include "tests/properties/cases/kernel.h"

#include <array>

namespace gpusim::cases {
namespace {

using ref::Memory;
using ref::Space;

std::string_view space_qualifier(Space space) {
  constexpr std::array kNames{".global", ".shared", ".shared::cluster",
                              ".local",  ".const",  ".param"};
  return kNames.at(static_cast<std::size_t>(space));
}

std::string_view start_of(Space space) {
  constexpr std::array kNames{"%global", "window", "window", "frame", "constants", "argument"};
  return kNames.at(static_cast<std::size_t>(space));
}

std::vector<Memory> noise_for_each(Dice& dice, unsigned count, std::size_t bytes) {
  std::vector<Memory> memories(count);
  for (Memory& memory : memories) memory = noise(dice, bytes);
  return memories;
}

Buffer joined(std::string name, const std::vector<Memory>& memories) {
  Memory all;
  for (const Memory& memory : memories) all.insert(all.end(), memory.begin(), memory.end());
  return test::holding(std::move(name), all);
}

void split(const BufferContents& buffer, std::vector<Memory>& memories) {
  const std::byte* next = buffer.bytes.data();
  for (Memory& memory : memories) {
    std::memcpy(memory.data(), next, memory.size());
    next += memory.size();
  }
}

std::string declarations(const ref::State& state) {
  std::string values;
  for (const unsigned byte : state.constants)
    values += fmt::format("{}{}", values.empty() ? "" : ",", byte);
  return fmt::format(
      ".shared .align 1024 .b8 window[{}]; .shared .align 8 .b64 mbar; .const .align 16 .b8 "
      "constants[{}] = {{{}}};",
      state.shared[0].size(), kConstantBytes, values);
}

/// A Snippet's parameters are all addresses, so this one goes in afterwards.
void prepend_argument(const Memory& bytes, Launch& launch) {
  Struct argument{.size = bytes.size()};
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    argument.fields.push_back({at, Number{std::int64_t{bytes[at]}}, DType::kU8});
  }
  launch.args.insert(launch.args.begin(), argument);
  std::string text = launch.module_text.value_or("");
  launch.module_text = text.insert(
      text.find('(') + 1, fmt::format(".param .align 16 .b8 argument[{}], ", bytes.size()));
}

}  // namespace

ref::State random_state(Dice& dice, const Shape& shape) {
  Dice data = dice.fork();
  const unsigned threads = shape.blocks * shape.threads;
  return {.global = noise(data, shape.global_bytes),
          .constants = noise(data, kConstantBytes),
          .shared = noise_for_each(data, shape.blocks, shape.shared_bytes),
          .local = noise_for_each(data, threads, kLocalBytes),
          .registers = noise_for_each(data, threads, kRegisterBytes)};
}

void fill_with_edges(Dice& dice, ref::Type type, ref::State& state) {
  constexpr std::size_t kOperandBytes = 32;
  Dice data = dice.fork();
  fill_with_edges(data, type, state.global);
  for (Memory& shared : state.shared) fill_with_edges(data, type, shared);
  for (Memory& registers : state.registers) {
    Memory operands(kOperandBytes);
    fill_with_edges(data, type, operands);
    std::memcpy(registers.data(), operands.data(), operands.size());
  }
}

ref::State final_state(const ref::State& initial, const Report& report) {
  ref::State state = initial;
  state.global = report.buffer("global").as<std::uint8_t>();
  split(report.buffer("shared_image"), state.shared);
  split(report.buffer("local_image"), state.local);
  split(report.buffer("register_image"), state.registers);
  return state;
}

std::string_view Addressing::qualifier() const {
  return route == kGeneric ? "" : space_qualifier(space);
}

Addressing random_addressing(Dice& dice, Space space, unsigned blocks) {
  const auto route =
      dice.pick({Addressing::kDirect, Addressing::kGeneric, Addressing::kThroughGeneric});
  const bool may_be_narrow =
      route != Addressing::kGeneric && (space == Space::kShared || space == Space::kCluster);
  return {space, route, static_cast<unsigned>(dice.below(blocks)), may_be_narrow && dice.one_in(2)};
}

std::string Registers::braced() const {
  std::string list;
  for (const std::string& name : names) list.append(list.empty() ? "{" : ", ").append(name);
  return list + '}';
}

std::string vector_qualifier(unsigned count) {
  return count == 1 ? "" : fmt::format(".v{}", count);
}

ref::Type register_type(unsigned bits) {
  return bits <= 16 ? ref::kB16 : bits == 32 ? ref::kB32 : bits == 64 ? ref::kB64 : ref::kB128;
}

Kernel::Kernel(const ref::State& initial) : initial_(initial), table_(1) {
  const auto blocks = static_cast<std::uint32_t>(initial.shared.size());
  snippet_.grid = {blocks};
  snippet_.cluster = Dim3{blocks};
  snippet_.block = {static_cast<std::uint32_t>(initial.registers.size() / blocks)};
  emit(".local .align 16 .b8 frame[{}];", kLocalBytes);
  emit(".reg .b32 %rank, %shared, %mbar, %id; .reg .b64 %registers, %column; .reg .pred %leader;");
  emit("mov.u32 %rank, %cluster_ctarank; mov.u32 %shared, window; mov.u32 %mbar, mbar;");
  emit("mad.lo.u32 %id, %rank, {}, %thread; setp.eq.u32 %leader, %thread, 0;", snippet_.block.x);
  emit("mad.wide.u32 %registers, %id, {}, %register_image;", kRegisterBytes);
  emit("mad.wide.u32 %column, %id, 4, %table;");
  emit("@%leader mbarrier.init.shared.b64 [%mbar], {};", snippet_.block.x);
  move_state(true);
  emit("fence.proxy.async;");
  sync_cluster();
  emit("// The case starts here.");
}

void Kernel::move_state(bool in) {
  const auto move = [&](std::string_view space, const std::string& place,
                        const std::string& image) {
    if (in) {
      emit("ld.global.v2.b64 {{%rd1, %rd2}}, [{}]; st.{}.v2.b64 [{}], {{%rd1, %rd2}};", image,
           space, place);
    } else {
      emit("ld.{}.v2.b64 {{%rd1, %rd2}}, [{}]; st.global.v2.b64 [{}], {{%rd1, %rd2}};", space,
           place, image);
    }
  };
  emit("mad.wide.u32 %rd0, %id, {}, %local_image;", kLocalBytes);
  for (unsigned at = 0; at < kLocalBytes; at += 16) {
    move("local", fmt::format("frame+{}", at), fmt::format("%rd0+{}", at));
  }
  const std::size_t bytes = initial_.shared[0].size();
  const std::string_view label = in ? "IN" : "OUT";
  emit("mul.lo.u32 %r0, %thread, 16;");
  emit("{0}: setp.ge.u32 %p0, %r0, {1}; @%p0 bra {0}_DONE;", label, bytes);
  emit("mad.lo.u32 %r1, %rank, {}, %r0; mad.wide.u32 %rd0, %r1, 1, %shared_image;", bytes);
  emit("add.u32 %r1, %shared, %r0;");
  move("shared", "%r1", "%rd0");
  emit("add.u32 %r0, %r0, {1}; bra {0}; {0}_DONE:", label, 16 * snippet_.block.x);
}

std::string Kernel::declare(std::string_view type) {
  std::string name = fmt::format("%v{}", names_++);
  emit(".reg .{} {};", type, name);
  return name;
}

std::string Kernel::per_thread(const std::vector<unsigned>& values) {
  std::string name = declare("b32");
  std::string listed;
  for (const unsigned value : values) listed += fmt::format(" {}", value);
  emit("ld.global.b32 {}, [%column+{}];  //{}", name, 4 * table_.size(), listed);
  table_.insert(table_.end(), values.begin(), values.end());
  return name;
}

std::string Kernel::predicate(const std::vector<unsigned>& mask) {
  const std::string flag = per_thread(mask);
  std::string name = declare("pred");
  emit("setp.ne.u32 {}, {}, 0;", name, flag);
  return name;
}

std::string Kernel::in_block(unsigned block, bool leader_only) {
  std::string name = declare("pred");
  emit("setp.eq.u32 {}, %rank, {};", name, block);
  if (leader_only) emit("and.pred {0}, {0}, %leader;", name);
  return name;
}

std::string Kernel::address(const Addressing& addressing, const std::vector<unsigned>& offsets) {
  const auto& [space, route, peer, narrow] = addressing;
  const bool generic = route != Addressing::kDirect;
  std::string name = declare("b64");
  emit("mov.u64 {}, {};", name, start_of(space));
  if (generic)
    emit("cvta{1}.u64 {0}, {0};", name,
         space_qualifier(space == Space::kCluster ? Space::kShared : space));
  if (space == Space::kCluster)
    emit("mapa{1}.u64 {0}, {0}, {2};", name, generic ? "" : ".shared::cluster", peer);
  if (!offsets.empty()) emit("mad.wide.u32 {0}, {1}, 1, {0};", name, per_thread(offsets));
  if (route == Addressing::kThroughGeneric)
    emit("cvta.to{1}.u64 {0}, {0};", name, space_qualifier(space));
  if (!narrow) return name;
  std::string low_half = declare("b32");
  emit("cvt.u32.u64 {}, {};", low_half, name);
  return low_half;
}

std::string Kernel::peer_mbar(unsigned peer) {
  std::string name = declare("b32");
  emit("mapa.shared::cluster.u32 {}, %mbar, {};", name, peer);
  return name;
}

Registers Kernel::load(ref::Type type, unsigned count, std::size_t offset) {
  Registers registers{type, offset};
  for (unsigned i = 0; i < count; ++i) {
    registers.names.push_back(declare(type.name));
    emit("ld.global.{} {}, [%registers+{}];", type.name, registers.names[i],
         offset + i * type.bytes());
  }
  return registers;
}

void Kernel::save(const Registers& registers) {
  const auto& [type, offset, names] = registers;
  for (std::size_t i = 0; i < names.size(); ++i) {
    emit("st.global.{} [%registers+{}], {};", type.name, offset + i * type.bytes(), names[i]);
  }
}

void Kernel::sync_cluster() { emit("barrier.cluster.arrive; barrier.cluster.wait;"); }

void Kernel::receive(const std::vector<unsigned>& bytes) {
  std::vector<unsigned> expected(initial_.registers.size());
  for (std::size_t block = 0; block < bytes.size(); ++block)
    expected[block * snippet_.block.x] = bytes[block];
  emit("mbarrier.arrive.expect_tx.shared.b64 _, [%mbar], {};", per_thread(expected));
  wait_for_mbar();
}

void Kernel::wait_for_mbar() {
  emit(
      "WAIT: mbarrier.try_wait.parity.acquire.cluster.shared.b64 %p0, [%mbar], 0; @!%p0 bra WAIT;");
}

Trace Kernel::finish() {
  emit("// The case ends here.");
  sync_cluster();
  move_state(false);
  snippet_.declarations = declarations(initial_);
  snippet_.buffers = {test::holding("global", initial_.global), test::holding("table", table_),
                      joined("shared_image", initial_.shared),
                      joined("local_image", initial_.local),
                      joined("register_image", initial_.registers)};
  Trace trace = test::to_trace(snippet_);
  prepend_argument(initial_.constants, trace.launches[0]);
  return trace;
}

}  // namespace gpusim::cases
