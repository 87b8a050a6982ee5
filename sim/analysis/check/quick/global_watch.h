// Makes one host thread's claims to global memory, and shows the accesses that a block repeats to
// be ordered, by stamps.
//
// Most allocations are only read, or have each byte written once, and need no stamps. So they get
// them only until a block has finished, or made many, without having a use for any.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <optional>

#include "sim/analysis/check/quick/input_reads.h"
#include "sim/analysis/check/quick/stamps.h"
#include "sim/core/machine/code_graph.h"
#include "sim/core/machine/launch_context.h"

namespace gpusim::check {

/// One block's stamps in global memory.
class GlobalStamps {
 public:
  static constexpr std::uint64_t kLineBytes = 128;

  /// Those in one allocation. Lines get their place among the cells when they are first touched.
  struct Lines {
    boost::unordered_flat_map<std::uint64_t, std::size_t> places;
    Cells cells;
  };

  Lines& in(std::size_t allocation) {
    if (allocation >= lines_.size()) lines_.resize(allocation + 1);
    return lines_[allocation];
  }
  void age() {
    for (Lines& lines : lines_) lines.cells.age();
  }

 private:
  friend class GlobalWatch;

  std::vector<Lines> lines_;
};

class GlobalWatch {
 public:
  struct Watched {
    AllocationClaims& claims;
    std::size_t number;  ///< In GlobalStamps.
    Care care;
    bool has_stamps;
    bool needs_stamps = false;
    unsigned stamped_runs = 0;
    unsigned sorts = 0;
    std::optional<InputReads> input;  ///< Set once it is claimed as one.
  };

  /// Unless it `notes_inputs`, the claims need not show what was read of those.
  GlobalWatch(const LaunchContext& launch, const Plan& plan, Claims& claims, bool notes_inputs);

  Watched& of(const Allocation& allocation) {
    Watched* recent = recent_[slot_of(allocation)];
    return recent != nullptr && &recent->claims.allocation() == &allocation ? *recent
                                                                            : find(allocation);
  }

  /// Comes before the access.
  void claim(Watched& watched, GlobalStamps& stamps, BlockTime& time, const Warp& warp,
             const Op& op, const Request& request, const Access& access) {
    watched.sorts |= (is_strong(request) ? kStrongSort : kPlainSort) |
                     (request.bytes < kWordBytes ? kPartOfWordSort : 0);
    if (watched.input && request.kind == AccessKind::kRead &&
        (!notes_inputs_ ||
         watched.input->add(request, access, note_for(op, AccessKind::kRead, false))))
      return;
    claim_bytes(watched, stamps, time, warp, op, request, access);
  }
  /// For one side of a copy's piece.
  void claim(const Op& op, AccessKind kind, const Allocation& allocation, std::uint64_t address,
             std::uint64_t bytes);

  void block_finished(GlobalStamps& stamps);
  /// Brings the claims up to date.
  void hand_in();

 private:
  static std::size_t slot_of(const Allocation& allocation) {
    return allocation.address * 0x9E37'79B9'7F4A'7C15 >> 58;
  }

  Watched& find(const Allocation& allocation);
  void claim_bytes(Watched& watched, GlobalStamps& stamps, BlockTime& time, const Warp& warp,
                   const Op& op, const Request& request, const Access& access);
  Note note_for(const Op& op, AccessKind kind, bool is_atomic) const {
    const std::uint32_t number =
        graph_.access_number(launch_.kernel.pc_of(op), kind != AccessKind::kRead);
    if (number - 1 >= kAccessNumber) throw Setback{};
    return number | (is_atomic ? kNoteFlag : 0);
  }
  static void stop_stamping(Watched& watched);
  static void stamp(Watched& watched, GlobalStamps::Lines& lines, const Stamper& stamper,
                    const Request& request, const Access& access, Note note);

  const LaunchContext& launch_;
  const CodeGraph& graph_;
  const Plan& plan_;
  Claims& claims_;
  bool notes_inputs_;
  std::vector<std::unique_ptr<Watched>> watched_;
  boost::unordered_flat_map<const Allocation*, Watched*> by_allocation_;
  std::array<Watched*, 64> recent_{};
};

}  // namespace gpusim::check
