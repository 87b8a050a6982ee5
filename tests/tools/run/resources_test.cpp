// Registers, stack and shared addresses in traces. tests/programs/cuda has them in programs.
#include <gmock/gmock.h>

#include <cstdlib>
#include <random>

#include "sim/core/base/files.h"
#include "sim/core/base/process.h"
#include "sim/isa/ptx/machine_code/cubin.h"
#include "tests/helpers/trace_files.h"
#include "tests/helpers/words.h"

namespace gpusim::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

/// 80 values that are all loaded before any is stored.
std::string greedy_body() {
  std::string loads = ".reg .b32 %v<80>; ld.param.u64 %rd0, [out];";
  std::string stores;
  for (int i = 0; i < 80; ++i) {
    const std::string number = std::to_string(i);
    loads += "ld.volatile.global.u32 %v" + number + ", [%rd0];";
    stores += "st.volatile.global.u32 [%rd0], %v" + number + ";";
  }
  return loads + stores;
}

class KernelResources : public TraceFiles {
 protected:
  void SetUp() override {
    if (find_program("ptxas").empty()) GTEST_SKIP() << "no ptxas";
  }
  void TearDown() override { setenv("PATH", path_.c_str(), 1); }

  std::string launching(const std::string& module, const std::string& keys) const {
    scratch.write("k.ptx", module);
    return "buffers.out = { dtype = \"u32\", shape = [1] }\n"
           "[[launch]]\nmodule = \"k.ptx\"\nargs = [\"out\"]\n" +
           keys;
  }
  std::string greedy(const std::string& keys) const {
    return launching(module_with(".param .u64 out", greedy_body()), keys);
  }
  /// Two warpgroups, of which the first executes `first`, on line 6, and the other `second`.
  Report specialised(const std::string& first, const std::string& second,
                     const std::string& directive = ".maxnreg 128") const {
    const std::string head = ".version 8.0\n.target sm_90a\n.address_size 64\n";
    return run_trace(launching(head + ".entry k(.param .u64 out) " + directive +
                                   "{ .reg .b32 t; .reg .pred p;\n"
                                   "mov.u32 t, %tid.x; setp.ge.u32 p, t, 128; @p bra other;\n" +
                                   first + "barrier.sync 0; ret;\nother:" + second +
                                   "barrier.sync 0; }",
                               "block = 256"));
  }

 private:
  std::string path_ = std::getenv("PATH");
};

TEST_F(KernelResources, RefuseABlockThatLacksRegisters) {
  EXPECT_THAT(refusal(greedy("block = 1024")), HasSubstr("registers for each, so at most"));
  EXPECT_TRUE(run_trace(greedy("block = 512"), kUnchecked).clean());
}

TEST_F(KernelResources, AreSaidToBeUnknownOnlyWhereTheyMatter) {
  setenv("PATH", "", 1);
  const auto unknown = Contains(HasSubstr("registers and stack are unknown"));
  EXPECT_THAT(run_trace(greedy("block = 1024"), kUnchecked).notes, unknown);
  EXPECT_THAT(run_trace(greedy("block = 256"), kUnchecked).notes, Not(unknown));
  EXPECT_THAT(run_trace(launching(module_with(".param .u64 out", ""), "block = 1024")).notes,
              Not(unknown));
}

std::string setting(const std::string& way, int registers) {
  return "setmaxnreg." + way + ".sync.aligned.u32 " + std::to_string(registers) + ";";
}

TEST_F(KernelResources, AreHandedOverBySetmaxnreg) {
  EXPECT_TRUE(specialised(setting("inc", 200), setting("dec", 56)).clean());
  EXPECT_TRUE(specialised(setting("inc", 200), "exit;").clean());
  const Report report = specialised(setting("inc", 208), setting("dec", 56));
  ASSERT_EQ(error_kinds(report), "deadlock");
  EXPECT_THAT(report.findings[0].sites,
              Contains(testing::AllOf(
                  testing::Field(&Site::line, 6),
                  testing::Field(&Site::label, HasSubstr("waits for 80 more registers")))));
}

TEST_F(KernelResources, StayPutWherePtxasDropsSetmaxnreg) {
  EXPECT_TRUE(specialised(setting("inc", 208), setting("dec", 56), "").clean());
}

TEST_F(KernelResources, LimitRecursionToTheStack) {
  const std::string module = R"(.version 8.0
      .target sm_90a
      .address_size 64
      .func down(.param .b32 depth) { .reg .b32 n; .reg .pred p;
        ld.param.b32 n, [depth]; setp.eq.u32 p, n, 0; @p ret; sub.u32 n, n, 1;
        { .param .b32 less; st.param.b32 [less], n; call down, (less); }
        nanosleep.u32 n; }
      .entry k(.param .u64 out) { .param .b32 all; st.param.b32 [all], 200; call down, (all); })";
  const Report report = run_trace(launching(module, "block = 1"));
  ASSERT_EQ(error_kinds(report), "trap");
  EXPECT_EQ(report.findings[0].sites.at(0).line, 6);
  EXPECT_TRUE(run_trace(launching(module, "block = 1\nstack_bytes = 8192")).clean());
}

TEST_F(KernelResources, ComeFromACubinUnlessItIsDamaged) {
  const std::string source = scratch.write("k.ptx", module_with(".param .u64 out", greedy_body()));
  run_process({find_program("ptxas"), "-arch=sm_90a", "-maxrregcount=48", source, "-o",
               scratch.path("k.cubin")});
  const std::string cubin = read_file(scratch.path("k.cubin"));
  const std::optional<Resources> found = ptx::resources_in_cubin(cubin, "k");
  ASSERT_TRUE(found);
  EXPECT_EQ(found->registers, 48);
  EXPECT_GT(found->stack_bytes, 0);
  EXPECT_FALSE(ptx::resources_in_cubin(cubin, "other"));
  EXPECT_FALSE(ptx::resources_in_cubin(cubin.substr(0, cubin.size() / 2), "k"));
  std::mt19937 random(1);
  for (int i = 0; i < 3000; ++i) {
    std::string damaged = cubin;
    damaged[random() % cubin.size()] = static_cast<char>(random());
    EXPECT_LE(ptx::resources_in_cubin(damaged, "k").value_or(Resources{}).registers, 256);
  }
}

// As read from the machine code of ptxas 12.8.
TEST(DynamicShared, StartsAtARunningAddressThatEachDeclarationAligns) {
  const std::string loose = ".extern .shared .align 4 .b8 loose[];";
  const std::string strict = ".extern .shared .align 64 .b8 strict[];";
  const auto offset = [](const std::string& name, const std::string& declarations) {
    return r0_of(".shared .b8 first[3]; mov.u32 %r1, first; mov.u32 %r0, " + name +
                     "; sub.u32 %r0, %r0, %r1;",
                 1, declarations)[0];
  };
  EXPECT_EQ(offset("loose", loose + strict), 16);
  EXPECT_EQ(offset("strict", loose + strict), 64);
  EXPECT_EQ(offset("loose", strict + loose), 64);
}

TEST(DynamicShared, MayBeMisalignedForATensorCopy) {
  const auto copying_to = [](const std::string& alignment) {
    return run_snippet(
        {.body = R"(.shared .b64 full;
        mbarrier.init.shared.b64 [full], 1; fence.proxy.async;
        mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
        cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%map, {0}], [full];
        wait: mbarrier.try_wait.parity.shared.b64 %p0, [full], 0; @!%p0 bra wait;)",
         .buffers = {zeros<std::uint32_t>("in", 4)},
         .tensor_maps = {{"map", "in", {.dtype = TensorType::kU32, .dims = {4}, .box = {4}}}},
         .declarations = ".extern .shared .align " + alignment + " .b8 tile[];",
         .block = {1},
         .shared_bytes = 16});
  };
  const Report report = copying_to("16");
  ASSERT_EQ(error_kinds(report), "misaligned");
  EXPECT_EQ(report.findings.back().sites.at(0).line, 4);
  EXPECT_EQ(error_kinds(copying_to("128")), "");
}

}  // namespace
}  // namespace gpusim::test
