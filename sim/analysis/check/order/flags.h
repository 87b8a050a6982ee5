// Synchronisation through memory: which releases a strong read of each address observes.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <unordered_set>

#include "sim/analysis/check/order/release_acquire.h"

namespace gpusim::check {

class Flags {
 public:
  /// What a strong access does with the value that it finds.
  enum class Use : std::uint8_t { kNone, kReads, kSteers };

  /// Performs a strong access's release and acquire. `resident` are the clusters that could still
  /// acquire. Returns whether the access released anything to the whole device. With
  /// `may_be_stale`, reads can return older values, so a store leaves the earlier releases in
  /// place.
  bool access(WarpOrder& warp, const Request& request, const Access& access, Use use,
              const std::unordered_set<ClusterId>& resident, bool may_be_stale);

  /// Null if the address carries no release.
  SequencePtr at(std::uint64_t address) const {
    const auto found = lines_.find(line_of(address));
    return found != lines_.end() ? (*found->second)[place_in_line(address)] : nullptr;
  }

 private:
  /// The flags of neighbouring words. One that starts within a word is in a line of such flags.
  static constexpr unsigned kLineWords = 16;
  using Line = std::array<SequencePtr, kLineWords>;
  static std::uint64_t line_of(std::uint64_t address) {
    return address & ~std::uint64_t{(kLineWords - 1) * 4};
  }
  static unsigned place_in_line(std::uint64_t address) { return address / 4 % kLineWords; }

  /// Null if its line has never held a flag, unless it `makes` that line.
  SequencePtr* find(std::uint64_t address, bool makes);
  /// The sequence of `flag`, or a new one, for a change that no other address sees.
  Releases& releases_of(SequencePtr& flag);
  void write(const Home& writer, const Publication& publication, bool continues,
             const Access& access, const std::unordered_set<ClusterId>& resident);
  void repeat_releases(WarpOrder& warp, Scope scope, const Access& access);
  /// With `only_narrower`, it skips the flags whose releases all have the access's scope or more.
  void read(WarpOrder& warp, Ordering ordering, const Access& access, Use use, bool only_narrower);

  boost::unordered_flat_map<std::uint64_t, std::unique_ptr<Line>> lines_;
  std::pair<std::uint64_t, Line*> latest_line_;
  std::uint64_t sequences_ = 0;
  Scope narrowest_ = Scope::kDevice;  // Of all releases so far.
};

}  // namespace gpusim::check
