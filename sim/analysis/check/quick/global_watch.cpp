#include "sim/analysis/check/quick/global_watch.h"

namespace gpusim::check {
namespace {

constexpr std::size_t kRunsToWatch = 1 << 12;

Own own_of(const Cell& cell) {
  return cell.exclusive != 0 ? Own::kWritten : cell.common != 0 ? Own::kRead : Own::kNothing;
}

/// How many cells from the first on have the same own_of().
std::size_t alike_in(std::span<const Cell> cells) {
  const Own first = own_of(cells[0]);
  return std::ranges::find_if(cells, [&](const Cell& cell) { return own_of(cell) != first; }) -
         cells.begin();
}

}  // namespace

GlobalWatch::GlobalWatch(const LaunchContext& launch, const Plan& plan, Claims& claims,
                         bool notes_inputs)
    : launch_(launch),
      graph_(CodeGraph::of(launch.kernel)),
      plan_(plan),
      claims_(claims),
      notes_inputs_(notes_inputs) {}

GlobalWatch::Watched& GlobalWatch::find(const Allocation& allocation) {
  Watched*& watched = by_allocation_[&allocation];
  if (watched == nullptr) {
    const Care care = plan_.care_of(allocation.address);
    // Stamps know nothing of a cluster's other blocks.
    const bool has_stamps =
        care != Care::kHistories && !allocation.read_only && volume(launch_.cluster) == 1;
    watched = watched_
                  .emplace_back(std::make_unique<Watched>(
                      Watched{claims_.of(allocation), watched_.size(), care, has_stamps}))
                  .get();
  }
  return *(recent_[slot_of(allocation)] = watched);
}

void GlobalWatch::stop_stamping(Watched& watched) {
  if (watched.care > Care::kClaims || watched.needs_stamps || !watched.has_stamps) return;
  watched.claims.note_guess();
  watched.has_stamps = false;
  if (watched.care == Care::kGuess && watched.claims.claim_as_input())
    watched.input.emplace(watched.claims);
}

void GlobalWatch::hand_in() {
  for (const std::unique_ptr<Watched>& watched : watched_) {
    watched->claims.add_sorts(watched->sorts);
    if (watched->input) watched->input->hand_in();
  }
}

void GlobalWatch::block_finished(GlobalStamps& stamps) {
  for (std::size_t number = 0; number < stamps.lines_.size(); ++number) {
    GlobalStamps::Lines& lines = stamps.lines_[number];
    if (lines.places.empty()) continue;
    stop_stamping(*watched_[number]);
    lines.places.clear();
    lines.cells.clear();
  }
}

void GlobalWatch::claim_bytes(Watched& watched, GlobalStamps& stamps, BlockTime& time,
                              const Warp& warp, const Op& op, const Request& request,
                              const Access& access) {
  const bool is_read = request.kind == AccessKind::kRead;
  const bool is_atomic = request.kind == AccessKind::kAtomic;
  AllocationClaims& claims = watched.claims;
  const Own own = watched.care == Care::kHistories ? Own::kUnchecked : Own::kUnknown;
  // A narrower atomic races with those of other blocks.
  if (is_atomic && request.ordering.scope < Scope::kDevice && own != Own::kUnchecked)
    throw Setback{Setback::Remedy::kAllocationHistories, claims.allocation().address};
  const Note note = note_for(op, request.kind, is_atomic);
  if (watched.has_stamps && !is_atomic) {
    const Traits& traits = launch_.kernel.traits_of(op);
    const Mode mode = !is_read                ? Mode::kWrite
                      : traits.is_noncoherent ? Mode::kNoncoherent
                                              : Mode::kRead;
    GlobalStamps::Lines& lines = stamps.in(watched.number);
    stamp(watched, lines, Stamper(time, warp, mode, traits.collective), request, access, note);
    // Blocks that signal are likely to share what they write, which a guess would only put off.
    watched.needs_stamps |= !is_read && launch_.kernel.may_signal();
    if (watched.stamped_runs > kRunsToWatch) stop_stamping(watched);
    return;
  }
  if (is_read && own == Own::kUnknown && access.is_scattered())
    return claims.read_lanes(access, request.bytes, note);
  const std::uint64_t base = access.base.address - claims.origin();
  access.each_run([&](LaneRun run) {
    const std::uint64_t offset = base + access.offsets[run.first];
    if (is_read) return claims.read(offset, run.bytes(request.bytes), note, own);
    if (run.is_broadcast && !is_atomic && own != Own::kUnchecked)
      throw Setback{Setback::Remedy::kAllocationHistories, claims.allocation().address};
    claims.write(offset, run.bytes(request.bytes), note, own);
  });
}

[[gnu::noinline]] void GlobalWatch::stamp(Watched& watched, GlobalStamps::Lines& lines,
                                          const Stamper& stamper, const Request& request,
                                          const Access& access, Note note) {
  constexpr std::uint64_t kLineBytes = GlobalStamps::kLineBytes;
  AllocationClaims& claims = watched.claims;
  const bool is_read = request.kind == AccessKind::kRead;
  lines.cells.suit(request, access);
  const unsigned shift = lines.cells.shift();
  access.each_run([&](LaneRun run) {
    ++watched.stamped_runs;
    const std::uint64_t start = access.base.address + access.offsets[run.first];
    const std::uint64_t end = start + run.bytes(request.bytes);
    for (std::uint64_t address = start; address != end;) {
      const auto [line, is_new] =
          lines.places.try_emplace(address / kLineBytes, lines.places.size() * kLineBytes);
      if (is_new) lines.cells.cover(line->second + kLineBytes);
      std::span<Cell> cells =
          lines.cells.of(line->second + address % kLineBytes,
                         std::min(end - address, kLineBytes - address % kLineBytes));
      const Own own = own_of(cells[0]);
      if (!is_new) cells = cells.first(alike_in(cells));
      if (!stamper.touch(cells, run, request.bytes >> shift, (address - start) >> shift))
        throw Setback{Setback::Remedy::kAllocationHistories, claims.allocation().address};
      watched.needs_stamps |= own == Own::kWritten || (own == Own::kRead && !is_read);
      const std::uint64_t offset = address - claims.origin();
      const std::uint64_t bytes = cells.size() << shift;
      // The note of a plain store stands for the loads after it, but that of a strong one does not.
      const bool needs_note = own == Own::kWritten && (watched.sorts & kStrongSort) != 0;
      is_read ? claims.read(offset, bytes, note, needs_note ? Own::kUnchecked : own)
              : claims.write(offset, bytes, note, own);
      address += bytes;
    }
  });
}

void GlobalWatch::claim(const Op& op, AccessKind kind, const Allocation& allocation,
                        std::uint64_t address, std::uint64_t bytes) {
  Watched& watched = of(allocation);
  watched.sorts |= (kind == AccessKind::kAtomic ? kStrongSort : kPlainSort) |
                   ((address | bytes) % kWordBytes != 0 ? kPartOfWordSort : 0);
  const Own own = watched.care == Care::kHistories ? Own::kUnchecked : Own::kUnknown;
  const Note note = note_for(op, kind, kind == AccessKind::kAtomic);
  const std::uint64_t offset = address - watched.claims.origin();
  kind == AccessKind::kRead ? watched.claims.read(offset, bytes, note, own)
                            : watched.claims.write(offset, bytes, note, own);
}

}  // namespace gpusim::check
