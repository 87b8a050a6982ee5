#include "tests/analysis/mutation/machine_code.h"

#include <elf.h>

#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "tests/helpers/process.h"
#include "tests/helpers/scratch.h"

namespace gpusim::test {
namespace {

template <class Header>
Header header_at(const std::string& file, std::size_t offset) {
  Header header{};
  std::memcpy(&header, file.substr(offset, sizeof header).data(), sizeof header);
  return header;
}

// The rest of a cubin may hold the text of its PTX.
std::string executable_sections(const std::string& cubin) {
  const auto file = header_at<Elf64_Ehdr>(cubin, 0);
  std::string code;
  for (std::size_t i = 0; i < file.e_shnum; ++i) {
    const auto section = header_at<Elf64_Shdr>(cubin, file.e_shoff + i * file.e_shentsize);
    if ((section.sh_flags & SHF_EXECINSTR) != 0)
      code += cubin.substr(section.sh_offset, section.sh_size);
  }
  return code;
}

}  // namespace

bool has_assembler() { return !find_program("ptxas").empty(); }

std::string machine_code_of(const std::string& module, const std::string& arch) {
  const Scratch scratch;
  const ProcessResult result =
      run_process({find_program("ptxas"), "-arch=" + arch, "-o", scratch.path("module.cubin"),
                   scratch.write("module.ptx", module)});
  if (result.status != 0) throw std::runtime_error(result.err);
  return executable_sections(
      (std::ostringstream() << std::ifstream(scratch.path("module.cubin")).rdbuf()).str());
}

}  // namespace gpusim::test
