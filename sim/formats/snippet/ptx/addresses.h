// Where a generated kernel finds the trace's buffers and tensor maps.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/formats/snippet/ptx/assembly.h"
#include "sim/formats/snippet/ptx/inference.h"

namespace gpusim::snippet {

class Addresses {
 public:
  /// Makes room for the shared buffers that the code names. Throws InputError if there is none.
  Addresses(const Request& request, const Inferred& inferred);

  /// Each returns a new 64-bit register. The first adds a parameter to the kernel, if need be.
  std::string global(Assembly& out, const std::string& name);
  std::string shared(Assembly& out, const Symbol& symbol) const;

  /// In the order of the trace.
  const std::vector<const Symbol*>& shared_symbols() const { return shared_symbols_; }
  std::string shared_declarations() const;
  std::uint64_t dynamic_bytes() const { return dynamic_bytes_; }
  const std::vector<std::string>& arguments() const { return arguments_; }
  std::string parameter_list() const;

 private:
  void place_shared();

  const Request& request_;
  std::vector<const Symbol*> shared_symbols_;
  std::map<const Symbol*, std::uint64_t> dynamic_offsets_;  // Of those that cannot be static.
  std::uint64_t dynamic_bytes_;
  std::vector<std::string> arguments_;
  std::map<std::string, std::size_t> parameters_;
};

}  // namespace gpusim::snippet
