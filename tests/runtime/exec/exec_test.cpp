// What of `gpusim exec` can be tried without CUDA. The rest is in tests/programs/cuda.
#include <gmock/gmock.h>
#include <lz4.h>
#include <zstd.h>

#include <filesystem>
#include <random>

#include "gpusim/error.h"
#include "sim/core/base/bytes.h"
#include "sim/core/base/files.h"
#include "sim/core/base/symbols.h"
#include "sim/runtime/cuda/fat_binary.h"
#include "sim/runtime/session/kernel_names.h"
#include "tests/helpers/process.h"
#include "tests/helpers/scratch.h"
#include "tests/runtime/exec/call_driver.h"

namespace gpusim::test {
namespace {

using testing::HasSubstr;

// ---- Fat binaries ----

constexpr std::uint64_t kLz4Flag = 0x2000;
constexpr std::uint64_t kZstdFlag = 0x8000;
constexpr std::uint64_t kThisChipFlag = 0x100000;

class FatBinary {
 public:
  FatBinary& add(bool is_ptx, std::uint32_t sm, std::uint64_t flags, const std::string& text) {
    std::string packed(text.size() + 64, '\0');
    if ((flags & kLz4Flag) != 0) {
      packed.resize(LZ4_compress_default(text.data(), packed.data(), text.size(), packed.size()));
    } else if ((flags & kZstdFlag) != 0) {
      packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
    } else {
      packed = text;
    }
    const std::size_t at = bytes.size();
    const std::uint64_t padded = round_up(packed.size(), 8);
    bytes.resize(at + 80 + padded);
    store_as<std::uint16_t>(&bytes[at], is_ptx ? 1 : 2);
    store_as<std::uint32_t>(&bytes[at + 4], 80);
    store_as(&bytes[at + 8], padded);
    store_as<std::uint32_t>(&bytes[at + 16], packed.size());
    store_as(&bytes[at + 28], sm);
    store_as(&bytes[at + 40], flags);
    store_as(&bytes[at + 56], text.size());
    std::memcpy(&bytes[at + 80], packed.data(), packed.size());
    store_as<std::uint64_t>(&bytes[0], 0x0010'0001'BA55'ED50);
    store_as(&bytes[8], bytes.size() - 16);
    return *this;
  }

  std::string ptx_for(ptx::Target gpu) const {
    const std::vector<cuda::FatImage> images = cuda::read_fat_binary(bytes);
    const cuda::FatImage* best = cuda::best_ptx(images, gpu);
    return best != nullptr ? cuda::unpack_ptx(*best) : "none";
  }

  std::vector<std::byte> bytes = std::vector<std::byte>(16);
};

const std::string kLongText(40'000, 'z');

FatBinary binary_for_three_targets() {
  return FatBinary()
      .add(true, 80, 0, "plain")
      .add(true, 90, kZstdFlag | kThisChipFlag, kLongText)
      .add(true, 90, kLz4Flag, "lz4 lz4 lz4 lz4 lz4 lz4 lz4 lz4")
      .add(false, 75, 0, "machine code");
}

TEST(FatBinaries, GiveTheBestPtxHoweverItIsPacked) {
  const FatBinary binary = binary_for_three_targets();
  EXPECT_EQ(binary.ptx_for(ptx::kSm75), "none");
  EXPECT_EQ(binary.ptx_for(ptx::kSm89), "plain");
  EXPECT_EQ(binary.ptx_for(ptx::kSm90a), kLongText);
  EXPECT_EQ(binary.ptx_for({100, 'a'}), "lz4 lz4 lz4 lz4 lz4 lz4 lz4 lz4");
}

TEST(FatBinaries, AreRefusedWhenCutShortOrDamaged) {
  const FatBinary whole = binary_for_three_targets();
  for (FatBinary cut = whole; !cut.bytes.empty();) {
    cut.bytes.pop_back();
    EXPECT_THROW(cut.ptx_for(ptx::kSm90a), InputError);
  }
  std::mt19937 random(1);
  int refused = 0;
  for (int i = 0; i < 3000; ++i) {
    FatBinary damaged = whole;
    damaged.bytes[random() % whole.bytes.size()] = static_cast<std::byte>(random());
    try {
      EXPECT_LE(damaged.ptx_for(i % 2 == 0 ? ptx::kSm90a : ptx::kSm90).size(), kLongText.size());
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST(KernelNames, AreBrief) {
  EXPECT_EQ(brief_kernel_name("plain"), "plain");
  EXPECT_EQ(brief_kernel_name("_ZN2my5scaleILi4EEEvPFvvE"), "my::scale<4>");
  EXPECT_EQ(brief_kernel_name("_ZN2my4gemmI" + std::string(5000, 'i') + "EEvv"), "my::gemm<...>");
}

// ---- The command ----

ProcessResult run_exec(std::vector<std::string> words, std::string_view input = {}) {
  words.insert(words.begin(), {built_program("gpusim"), "exec"});
  return run_process(words, input);
}

TEST(Exec, LeavesAProgramItsArgumentsStreamsAndStatus) {
  const ProcessResult result =
      run_exec({"--", "sh", "-c", R"(cat; printf '<%s>' "$@"; echo own >&2; exit 5)", "sh", "",
                "--help", "[a,b]", "--"},
               "in");
  EXPECT_EQ(result.out, "in<><--help><[a,b]><-->");
  EXPECT_EQ(result.err, "own\n");
  EXPECT_EQ(result.status, 5);
  EXPECT_EQ(run_exec({"echo", "a", "--", "--b"}).out, "a --b\n");
  EXPECT_EQ(run_exec({"--arch", "SM80", "echo", "a"}).out, "a\n");
}

TEST(Exec, PassesOnASignalAndStillReports) {
  const Scratch scratch;
  const ProcessResult result =
      run_exec({"--report", scratch.path("r.json"), "--", "sh", "-c", "kill $PPID; exec sleep 30"});
  EXPECT_EQ(result.status, 128 + 15);
  EXPECT_THAT(read_file(scratch.path("r.json")), HasSubstr("signal 15"));
}

TEST(Exec, FindsBadUsageBeforeItStartsTheProgram) {
  const std::vector<std::array<std::string, 3>> cases{
      {"--arch", "sm_91", "unknown target"},
      {"--kernel", "(", "no regular expression"},
      {"--allow", "dat-race", "data-race"},
      {"--report", "/dev/null/r.json", "cannot write"},
      {"--capture", "/dev/null/c", "cannot make"},
      {"--", "no-such-program", "cannot run 'no-such-program'"}};
  for (const auto& [option, value, said] : cases) {
    const ProcessResult result = run_exec({option, value, "--", "echo", "started"});
    EXPECT_EQ(result.status, 2) << option;
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, HasSubstr(said));
  }
  EXPECT_EQ(run_exec({"--"}).status, 2);
}

// The program for the next test.
TEST(Exec, DISABLED_RacesThroughTheDriver) {
  const FatBinary binary = FatBinary().add(true, 80, kZstdFlag, R"(.version 8.0
.target sm_80
.address_size 64
.global .u32 word;
.entry race() { .reg .u32 t; mov.u32 t, %tid.x; st.global.u32 [word], t; })");
  void* handle = nullptr;
  call_driver("cuInit", 0);
  call_driver("cuCtxCreate_v2", &handle, 0, 0);
  call_driver("cuModuleLoadData", &handle, binary.bytes.data());
  call_driver("cuModuleGetFunction", &handle, handle, "race");
  call_driver("cuLaunchKernel", handle, 1, 1, 1, 64, 1, 1, 0, nullptr, nullptr, nullptr);
  call_driver("cuTexObjectCreate");
}

TEST(Exec, ReportsOnADriverProgram) {
  std::vector<std::string> words{"--", std::filesystem::read_symlink("/proc/self/exe"),
                                 "--gtest_also_run_disabled_tests",
                                 "--gtest_filter=*DISABLED_Races*"};
  const ProcessResult checked = run_exec(words);
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.err, HasSubstr("exec_tests#1.ptx:5"));
  words.insert(words.begin(), "--no-check");
  const ProcessResult unchecked = run_exec(words);
  EXPECT_EQ(unchecked.status, 3);
  EXPECT_THAT(unchecked.err, HasSubstr("unsupported: the program calls cuTexObjectCreate"));
}

}  // namespace
}  // namespace gpusim::test
