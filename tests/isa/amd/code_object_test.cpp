// What needs LLVM's tools: code objects, and the names in the table of forms.
#include <gmock/gmock.h>

#include <cstdlib>
#include <set>

#include "gpusim/run.h"
#include "sim/core/base/files.h"
#include "sim/core/base/process.h"
#include "sim/formats/snippet/expand.h"
#include "sim/isa/amd/form.h"
#include "sim/isa/amd/llvm_tools.h"
#include "sim/tools/init_trace/init_trace.h"
#include "sim/tools/support_table/support.h"
#include "tests/helpers/scratch.h"

namespace gpusim {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// out[lane] = 2 * table[lane % 4], through a call, a branch and a relocated pointer.
constexpr const char* kCallsAndData = R"(
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.text
.type twice,@function
twice:
  v_add_u32 v1, v1, v1
  s_setpc_b64 s[30:31]
.globl look_up
.p2align 8
.type look_up,@function
look_up:
  s_load_dwordx2 s[0:1], s[0:1], 0
  s_getpc_b64 s[4:5]
  s_add_u32 s4, s4, pointer@rel32@lo+4
  s_addc_u32 s5, s5, pointer@rel32@hi+12
  s_load_dwordx2 s[4:5], s[4:5], 0
  v_lshlrev_b32 v0, 2, v0
  v_and_b32 v1, 12, v0
  s_branch .Lload
.Lcall:
  s_getpc_b64 s[6:7]
  s_add_u32 s6, s6, twice@rel32@lo+4
  s_addc_u32 s7, s7, twice@rel32@hi+12
  s_swappc_b64 s[30:31], s[6:7]
  global_store_dword v0, v1, s[0:1]
  s_endpgm
.Lload:
  s_waitcnt lgkmcnt(0)
  global_load_dword v1, v1, s[4:5]
  s_waitcnt vmcnt(0)
  s_branch .Lcall
.data
.p2align 3
pointer: .quad table
.rodata
table: .long 3, 5, 7, 11
.p2align 6
.amdhsa_kernel look_up
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 4
  .amdhsa_next_free_sgpr 32
  .amdhsa_accum_offset 4
.end_amdhsa_kernel
.amdgpu_metadata
---
amdhsa.kernels:
  - { .name: look_up, .symbol: look_up.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8,
      .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,
      .sgpr_count: 32, .vgpr_count: 4, .max_flat_workgroup_size: 64,
      .args: [{ .offset: 0, .size: 8, .value_kind: global_buffer }] }
amdhsa.target: amdgcn-amd-amdhsa--gfx942
amdhsa.version: [1, 2]
...
.end_amdgpu_metadata
)";

Report look_up(const std::string& module, const std::string& arch = "gfx942") {
  return run({.arch = arch,
              .buffers = {{.name = "out", .dtype = DType::kU32, .shape = {5}}},
              .launches = {{.module = "k", .module_text = module, .block = {5}, .args = {"out"}}}});
}

std::string bundle_of(const std::string& name, const std::string& object) {
  const std::array<std::uint64_t, 4> header{1, 56 + name.size(), object.size(), name.size()};
  return "__CLANG_OFFLOAD_BUNDLE__" +
         std::string(reinterpret_cast<const char*>(header.data()), sizeof header) + name + object;
}

class WithLlvm : public testing::Test {
 protected:
  void SetUp() override {
    if (amd::find_llvm_tool("ld.lld", amd::kGfx1250).empty()) GTEST_SKIP() << "it needs LLVM 22";
  }
};

TEST_F(WithLlvm, ACodeObjectFindsItsFunctionsAndData) {
  const std::string object = amd::assemble(kCallsAndData, amd::kGfx942);
  for (const std::string& module :
       {std::string(kCallsAndData), object, bundle_of("hipv4-amdgcn-amd-amdhsa--gfx942", object)}) {
    const Report report = look_up(module);
    EXPECT_TRUE(report.clean()) << to_text(report);
    EXPECT_THAT(report.buffer("out").as<std::uint32_t>(), testing::ElementsAre(6, 10, 14, 22, 6));
  }
}

TEST_F(WithLlvm, ExamplesGiveTheSameAsCodeObjects) {
  for (const auto& file : find_traces(GPUSIM_SOURCE_DIR "/traces/amd")) {
    if (file.parent_path().filename() == "probes") continue;
    Trace trace = expand_code(read_trace(file));
    const Report assembly = run(trace);
    for (Launch& launch : trace.launches) {
      launch.module_text =
          amd::assemble(launch.module_text ? *launch.module_text : read_file(launch.module),
                        amd::parse_target(trace.arch).value());
    }
    const Report object = run(trace);
    EXPECT_EQ(object.has_errors(), assembly.has_errors()) << file << to_text(object);
    for (const BufferContents& buffer : assembly.buffers) {
      EXPECT_EQ(object.buffer(buffer.name).as<std::uint8_t>(), buffer.as<std::uint8_t>()) << file;
    }
  }
}

TEST_F(WithLlvm, ABadCodeObjectIsRefused) {
  const std::string object = amd::assemble(kCallsAndData, amd::kGfx942);
  const auto refuses = [](const std::string& module, const char* arch, const char* why) {
    EXPECT_THAT([&] { look_up(module, arch); }, ThrowsMessage<InputError>(HasSubstr(why)));
  };
  refuses(object, "gfx950", "the module is for gfx942");
  refuses(object.substr(0, object.size() / 2), "gfx942", "cut short");
  refuses(bundle_of("hip-amdgcn-amd-amdhsa--gfx90a", object), "gfx942", "gfx942, only gfx90a");
  refuses(std::string(object).replace(16, 1, "\1"), "gfx942", "has not been linked");

  setenv("GPUSIM_LLVM", "/nowhere", 1);
  EXPECT_THAT([&] { look_up(object); }, ThrowsMessage<UnsupportedError>(HasSubstr("install")));
  unsetenv("GPUSIM_LLVM");
}

TEST_F(WithLlvm, InitWritesATraceThatRuns) {
  const test::Scratch scratch;
  for (const std::string& module :
       {std::string(kCallsAndData), amd::assemble(kCallsAndData, amd::kGfx942)}) {
    const Starter starter = starter_trace(scratch.write("k", module), "", scratch.path(""));
    const Report report = run(read_trace(scratch.write("t.toml", starter.toml)));
    EXPECT_TRUE(report.clean()) << to_text(report);
    EXPECT_EQ(report.buffer("arg0").as<std::uint32_t>()[63], 22);
  }
}

/// Given a name with no operands, the assembler says whether it is the name that it objects to.
TEST_F(WithLlvm, EachFormExistsOnItsTargets) {
  for (const amd::Target target : {amd::kGfx942, amd::kGfx950, amd::kGfx1250}) {
    std::string names;
    for (const amd::Form& form : amd::all_forms()) {
      for (const std::string_view name : names_of(form)) names.append(name) += '\n';
    }
    const std::string errors =
        run_process({amd::find_llvm_tool("llvm-mc", target), "-triple=amdgcn-amd-amdhsa",
                     "-mcpu=" + std::string(to_string(target)),
                     target == amd::kGfx1250 ? "-mattr=+real-true16" : "-mattr="},
                    names)
            .err;
    std::set<std::string> unknown;
    std::istringstream lines(errors);
    for (std::string line, name; std::getline(lines, line);) {
      const bool objects = line.find("not supported on this GPU") != std::string::npos ||
                           line.find("invalid instruction") != std::string::npos;
      if (objects && std::getline(lines, name)) unknown.insert(name);
    }
    ASSERT_EQ(unknown.erase("v_bitop2_b32"), 1);  // It is only ever half of a dual instruction.
    for (const amd::Form& form : amd::all_forms()) {
      const auto all = names_of(form);
      const auto exists = [&](auto name) { return !unknown.contains(std::string(name)); };
      EXPECT_TRUE((form.targets & target) == 0 || std::any_of(all.begin(), all.end(), exists))
          << form.names << " on " << to_string(target);
    }
  }
}

TEST(AmdSupport, ClaimsNoHardware) {
  for (const FormSupport& each : find_amd_support("")) {
    EXPECT_THAT(each.level, testing::AnyOf("manual", "cross-checked")) << each.form;
  }
  EXPECT_THAT(support_text(find_support("ds_read_b64_tr_b16")),
              HasSubstr("needs gfx950; cross-checked"));
  EXPECT_THAT(support_text(find_support("v_mov_b32_e32")), HasSubstr("gfx1250; manual"));
}

}  // namespace
}  // namespace gpusim
