#include "sim/runtime/queue/detours.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <map>
#include <span>
#include <utility>

namespace gpusim {
namespace {

/// One of the program's loaded files.
class LoadedObject {
 public:
  explicit LoadedObject(const dl_phdr_info& info)
      : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {
    for (const ElfW(Phdr) & segment : segments_) {
      if (segment.p_type != PT_DYNAMIC) continue;
      for (const auto* entry = at<ElfW(Dyn)>(segment.p_vaddr); entry->d_tag != DT_NULL; ++entry)
        dynamic_[entry->d_tag] = entry->d_un.d_val;
    }
  }

  void redirect(DetourFor detour_for) {
    if (holds(PT_LOAD, reinterpret_cast<std::uintptr_t>(detour_for) - base_)) return;
    for (const auto& [table, size] :
         {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
      if (!dynamic_.contains(table)) continue;
      for (const ElfW(Rela) & entry :
           std::span(listed<ElfW(Rela)>(table), dynamic_[size] / sizeof(ElfW(Rela)))) {
        if (ELF64_R_SYM(entry.r_info) != 0 && entry.r_addend == 0) redirect_slot(entry, detour_for);
      }
    }
  }

 private:
  template <class T>
  T* at(std::uintptr_t offset) const {
    return reinterpret_cast<T*>(base_ + offset);  // NOLINT(performance-no-int-to-ptr)
  }

  // The dynamic linker has mostly added the base to these entries.
  template <class T>
  const T* listed(ElfW(Sxword) tag) {
    return at<T>(dynamic_[tag] - (dynamic_[tag] >= base_ ? base_ : 0));
  }

  bool holds(ElfW(Word) type, std::uintptr_t offset, ElfW(Word) flags = 0) const {
    for (const ElfW(Phdr) & segment : segments_) {
      if (segment.p_type == type && (segment.p_flags & flags) == flags &&
          offset - segment.p_vaddr < segment.p_memsz) {
        return true;
      }
    }
    return false;
  }

  void redirect_slot(const ElfW(Rela) & entry, DetourFor detour_for) {
    const ElfW(Sym)& symbol = listed<ElfW(Sym)>(DT_SYMTAB)[ELF64_R_SYM(entry.r_info)];
    if (symbol.st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) return;
    void* const detour = detour_for(listed<char>(DT_STRTAB) + symbol.st_name);
    void*& slot = *at<void*>(entry.r_offset);
    if (detour == nullptr || slot == detour || !holds(PT_LOAD, entry.r_offset, PF_W)) return;
    // Only the whole pages of this segment are made read-only.
    const std::uint64_t page_bytes = getpagesize();
    const std::uintptr_t page = entry.r_offset - entry.r_offset % page_bytes;
    const bool is_sealed = holds(PT_GNU_RELRO, page + page_bytes - 1);
    if (is_sealed && mprotect(at<void>(page), page_bytes, PROT_READ | PROT_WRITE) != 0) return;
    slot = detour;
    if (is_sealed) mprotect(at<void>(page), page_bytes, PROT_READ);
  }

  std::uintptr_t base_;
  std::span<const ElfW(Phdr)> segments_;
  std::map<ElfW(Sxword), std::uintptr_t> dynamic_;
};

}  // namespace

void install_detours(DetourFor detour_for) {
  static std::uint64_t objects_seen = 0;
  struct Walk {
    DetourFor detour_for;
    bool is_first = true;
  } walk{detour_for};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
        auto& [finder, is_first] = *static_cast<Walk*>(data);
        const bool is_news = !std::exchange(is_first, false) ||
                             std::exchange(objects_seen, info->dlpi_adds) != info->dlpi_adds;
        if (is_news) LoadedObject(*info).redirect(finder);
        return is_news ? 0 : 1;
      },
      &walk);
}

}  // namespace gpusim
