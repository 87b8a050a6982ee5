// What a generated kernel does before and after the code: it fills the shared buffers, and copies
// results out to global memory.
#pragma once

#include "sim/formats/snippet/ptx/addresses.h"
#include "sim/formats/snippet/ptx/inference.h"

namespace gpusim::snippet {

class Staging {
 public:
  Staging(const Request& request, Assembly& out, Addresses& addresses)
      : request_(request), out_(out), addresses_(addresses) {}

  /// Ends with whatever lets every thread, proxy and block of the cluster use the contents.
  void fill_shared_buffers();
  bool has_results() const;
  /// For the end of every thread. It waits for no other, so it cannot disturb the code's barriers.
  void store_results(const Registers& registers);

 private:
  enum class Direction : std::uint8_t { kIn, kOut };

  /// The threads that share a copy. Each is a 64-bit register or a constant.
  struct Team {
    std::string rank;
    std::string size;
  };

  bool has_shared_results() const;
  void copy(const Symbol& symbol, Direction direction, const Team& team);
  void store_register(const RegisterRequest& wanted, unsigned bits, const std::string& thread);
  /// Sends all but the last lanes of the block to finish to `skip`.
  Team find_last_lanes(const std::string& skip);

  const Request& request_;
  Assembly& out_;
  Addresses& addresses_;
};

}  // namespace gpusim::snippet
