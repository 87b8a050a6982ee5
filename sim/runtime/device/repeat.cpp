#include "sim/runtime/device/repeat.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace gpusim {
namespace {

bool map_over(std::span<std::byte> pages, int file) {
  const int flags = MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE | (file < 0 ? MAP_ANONYMOUS : 0);
  return mmap(pages.data(), pages.size(), PROT_READ | PROT_WRITE, flags, file, 0) != MAP_FAILED;
}

/// Makes as many pieces of `pages` as it can private copies of `piece`. Returns the rest.
std::span<std::byte> map_copies(std::span<const std::byte> piece, std::span<std::byte> pages) {
  if (piece[0] == std::byte{0} && std::memcmp(piece.data(), &piece[1], piece.size() - 1) == 0) {
    const std::span whole = pages.first(pages.size() / piece.size() * piece.size());
    if (!map_over(whole, -1)) return pages;
    madvise(whole.data(), whole.size(), MADV_NOHUGEPAGE);
    return pages.subspan(whole.size());
  }
  const int file = memfd_create("gpusim pattern", MFD_CLOEXEC);
  if (file < 0) return pages;
  const bool is_ready = write(file, piece.data(), piece.size()) == std::ssize(piece);
  while (is_ready && pages.size() >= piece.size() && map_over(pages.first(piece.size()), file))
    pages = pages.subspan(piece.size());
  close(file);
  return pages;
}

}  // namespace

void repeat(std::span<std::byte> bytes, std::size_t period) {
  for (std::size_t done = period; done < bytes.size(); done *= 2)
    std::memcpy(&bytes[done], bytes.data(), std::min(done, bytes.size() - done));
}

void repeat_lazily(std::span<std::byte> bytes, std::size_t period) {
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(bytes.data()) % getpagesize();
  const std::size_t eager = lead + kLongestPattern;
  if (bytes.size() < eager + kLongestPattern) return repeat(bytes, period);
  repeat(bytes.first(eager), period);
  const std::span piece = bytes.subspan(lead, kLongestPattern);
  const std::span rest = map_copies(piece, bytes.subspan(eager));
  std::copy_n(piece.begin(), std::min(piece.size(), rest.size()), rest.begin());
  repeat(rest, piece.size());
}

}  // namespace gpusim
