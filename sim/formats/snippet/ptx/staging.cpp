#include "sim/formats/snippet/ptx/staging.h"

#include <algorithm>
#include <bit>

#include "sim/core/machine/geometry.h"
#include "sim/formats/trace/validate.h"

namespace gpusim::snippet {

void Staging::copy(const Symbol& symbol, Direction direction, const Team& team) {
  const bool in = direction == Direction::kIn;
  const std::uint64_t bytes = block_bytes(*symbol.shared);
  const unsigned unit = 1U << std::min(std::countr_zero(bytes), 4);
  const std::string again = out_.new_label();
  const std::string done = out_.new_label();

  std::string global = addresses_.global(out_, in ? symbol.source : std::string(symbol.name));
  if (symbol.shared->per_block) {
    global = out_.compute(64, "mad.lo.u64", out_.coordinate(Coordinate::kBlock), bytes, global);
  } else if (!in) {
    out_.add("@{} bra {};", out_.compute(1, "setp.ne.u64", out_.coordinate(Coordinate::kBlock), 0),
             done);
  }
  const std::string shared = addresses_.shared(out_, symbol);
  const std::string offset = out_.compute(64, "mul.lo.u64", team.rank, unit);
  out_.add("{}:", again);
  out_.add("@{} bra {};", out_.compute(1, "setp.ge.u64", offset, bytes), done);
  const std::string from = out_.compute(64, "add.u64", in ? global : shared, offset);
  const std::string to = out_.compute(64, "add.u64", in ? shared : global, offset);
  std::string data = out_.new_register(64);
  if (unit == 16) data = fmt::format("{{{}, {}}}", data, out_.new_register(64));
  const std::string type = unit == 16 ? "v2.b64" : fmt::format("b{}", 8 * unit);
  out_.add("ld.{}.{} {}, [{}];", in ? "global" : "shared", type, data, from);
  out_.add("st.{}.{} [{}], {};", in ? "shared" : "global", type, to, data);
  out_.add("mad.lo.u64 {0}, {1}, {2}, {0};", offset, team.size, unit);
  out_.add("bra {};", again);
  out_.add("{}:", done);
}

void Staging::fill_shared_buffers() {
  bool filled = false;
  for (const Symbol* symbol : addresses_.shared_symbols()) {
    if (symbol->source.empty()) continue;
    copy(*symbol, Direction::kIn,
         {out_.coordinate(Coordinate::kTid), std::to_string(request_.shape.threads)});
    filled = true;
  }
  if (!filled) return;
  if (target_of(request_.trace).runs(ptx::kSm90)) out_.add("fence.proxy.async;");
  out_.add("bar.sync 0;");
  if (volume(request_.launch.cluster.value_or(Dim3{})) > 1) {
    out_.add("barrier.cluster.arrive.aligned;");
    out_.add("barrier.cluster.wait.aligned;");
  }
}

bool Staging::has_shared_results() const {
  const std::vector<const Symbol*>& symbols = addresses_.shared_symbols();
  return std::any_of(symbols.begin(), symbols.end(),
                     [](const Symbol* symbol) { return symbol->is_result; });
}

bool Staging::has_results() const { return !request_.registers.empty() || has_shared_results(); }

void Staging::store_register(const RegisterRequest& wanted, unsigned bits,
                             const std::string& thread) {
  const unsigned bytes = (bits + 7) / 8;
  const std::string value =
      bits == 1 ? out_.compute(16, "selp.b16", 1, 0, wanted.name) : wanted.name;
  const std::string buffer = addresses_.global(out_, wanted.buffer);
  out_.add("st.global.b{} [{}], {};", 8 * bytes,
           out_.compute(64, "mad.lo.u64", thread, bytes, buffer), value);
}

// Lanes that finish together add their number to the block's counter. That releases their writes,
// and those who complete the count have acquired everyone's.
Staging::Team Staging::find_last_lanes(const std::string& skip) {
  const std::string counters = addresses_.global(out_, request_.counters);
  const std::string counter =
      out_.compute(64, "mad.lo.u64", out_.coordinate(Coordinate::kBlock), 4, counters);
  const std::string lanes = out_.compute(32, "activemask.b32");
  const std::string count = out_.compute(32, "popc.b32", lanes);
  const std::string leader = out_.compute(32, "bfind.u32", lanes);
  const std::string leads =
      out_.compute(1, "setp.eq.u32", leader, out_.compute(32, "mov.u32", "%laneid"));
  const std::string earlier = out_.compute(32, "mov.u32", 0);
  out_.add("bar.warp.sync {};", lanes);
  out_.add("@{} atom.acq_rel.cta.global.add.u32 {}, [{}], {};", leads, earlier, counter, count);
  out_.add("bar.warp.sync {};", lanes);
  const std::string finished = out_.compute(
      32, "add.u32", out_.compute(32, "shfl.sync.idx.b32", earlier, leader, 31, lanes), count);
  out_.add("@{} bra {};", out_.compute(1, "setp.ne.u32", finished, request_.shape.threads), skip);
  const std::string below =
      out_.compute(32, "and.b32", lanes, out_.compute(32, "mov.u32", "%lanemask_lt"));
  return {out_.compute(64, "cvt.u64.u32", out_.compute(32, "popc.b32", below)),
          out_.compute(64, "cvt.u64.u32", count)};
}

void Staging::store_results(const Registers& registers) {
  if (!request_.registers.empty()) {
    const std::string block = out_.coordinate(Coordinate::kBlock);
    const std::string thread = out_.compute(64, "mad.lo.u64", block, request_.shape.threads,
                                            out_.coordinate(Coordinate::kTid));
    for (const RegisterRequest& wanted : request_.registers) {
      store_register(wanted, bit_width(registers.at(wanted.name).type), thread);
    }
  }
  if (!has_shared_results()) return;
  const std::string done = out_.new_label();
  const Team team = find_last_lanes(done);
  for (const Symbol* symbol : addresses_.shared_symbols()) {
    if (symbol->is_result) copy(*symbol, Direction::kOut, team);
  }
  out_.add("{}:", done);
}

}  // namespace gpusim::snippet
