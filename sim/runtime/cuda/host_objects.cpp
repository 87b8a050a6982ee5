#include "sim/runtime/cuda/host_objects.h"

#include <ar.h>

#include <algorithm>
#include <charconv>
#include <iterator>

#include "gpusim/error.h"
#include "sim/core/base/bytes.h"
#include "sim/isa/ptx/machine_code/cubin.h"
#include "sim/isa/ptx/machine_code/cubin_file.h"
#include "sim/runtime/cuda/fat_binary.h"

namespace gpusim::cuda {
namespace {

std::vector<std::string_view> members_of(std::string_view archive) {
  std::vector<std::string_view> members;
  for (std::uint64_t at = SARMAG; at < archive.size();) {
    const auto header = ptx::field_at<ar_hdr>(archive, at);
    std::uint64_t size = 0;
    std::from_chars(std::begin(header.ar_size), std::end(header.ar_size), size);
    members.push_back(ptx::part_of(archive, at + sizeof header, size));
    at += sizeof header + round_up(size, 2);
  }
  return members;
}

/// An object that `ld -r` has made of others has several, with zeros between them.
void add_binaries_of(std::string_view object, std::vector<std::string_view>& binaries) {
  std::string_view rest = ptx::CubinFile(object).contents("__nv_relfatbin");
  while (is_fat_binary(std::as_bytes(std::span(rest)))) {
    binaries.push_back(ptx::part_of(rest, 0, fat_binary_size(std::as_bytes(std::span(rest)))));
    rest.remove_prefix(std::min(rest.find_first_not_of('\0', binaries.back().size()), rest.size()));
  }
}

}  // namespace

bool is_archive(std::string_view bytes) { return bytes.starts_with(ARMAG); }

bool is_host_code(std::string_view bytes) {
  return is_archive(bytes) || (bytes.starts_with(ELFMAG) && !ptx::sm_of_cubin(bytes));
}

std::vector<std::string_view> linkable_binaries_in(std::string_view host_code) {
  std::vector<std::string_view> binaries;
  try {
    for (const std::string_view object :
         is_archive(host_code) ? members_of(host_code) : std::vector{host_code}) {
      if (object.starts_with(ELFMAG)) add_binaries_of(object, binaries);
    }
  } catch (const ptx::DamagedCubin&) {
    throw InputError("an object file, cubin or archive that the program links is damaged");
  }
  return binaries;
}

}  // namespace gpusim::cuda
