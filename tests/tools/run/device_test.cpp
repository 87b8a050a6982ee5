// The persistent device, and the traces that are captured from it.
#include "sim/runtime/device/device.h"

#include <gmock/gmock.h>

#include <cstring>
#include <numeric>

#include "sim/core/base/bytes.h"
#include "sim/isa/tensor_map/encode.h"
#include "sim/runtime/device/capture.h"
#include "tests/helpers/scratch.h"
#include "tests/helpers/snippet.h"

namespace gpusim::test {
namespace {

using testing::Each;
using testing::HasSubstr;

// Each thread does to[t] = from[t] + step + table[1], on words or on bytes, and counts itself.
// `indirect` finds `from` at byte 16 of what byte 136 of its parameter points to.
constexpr const char* kDeviceModule = R"(.version 8.0
.target sm_90
.address_size 64
.global .u32 step = 1;
.global .u32 threads;
.global .u32 untouched = 5;
.global .u64 to_untouched = generic(untouched);
.const .u32 first;
.const .u32 table[2];
.func add(.reg .u64 to, .reg .u64 from) {
  .reg .u32 t, v, s;
  mov.u32 t, %tid.x;
  mad.wide.u32 to, t, 4, to;
  mad.wide.u32 from, t, 4, from;
  ld.u32 v, [from];
  ld.global.u32 s, [step];
  add.u32 v, v, s;
  ld.const.u32 s, [table+4];
  add.u32 v, v, s;
  st.u32 [to], v;
  red.global.add.u32 [threads], 1;
}
.entry words(.param .u64 p, .param .u64 q) {
  .reg .u64 to, from;
  ld.param.u64 to, [p];
  ld.param.u64 from, [q];
  call add, (to, from);
}
.entry indirect(.param .align 64 .b8 p[192]) {
  .reg .u64 to, from;
  ld.param.u64 to, [p+128];
  ld.param.u64 from, [p+136];
  ld.u64 from, [from+16];
  call add, (to, from);
}
.entry bytes(.param .u64 p, .param .u64 q) {
  .reg .u64 to, from;
  .reg .u32 t, v;
  mov.u32 t, %tid.x;
  ld.param.u64 to, [p];
  ld.param.u64 from, [q];
  mad.wide.u32 to, t, 1, to;
  mad.wide.u32 from, t, 1, from;
  ld.u8 v, [from];
  add.u32 v, v, 1;
  st.u8 [to], v;
})";

class DeviceTest : public testing::Test {
 protected:
  static constexpr std::uint64_t kBytes = 128;

  std::uint64_t allocate(Contents contents = Contents::kFiller) {
    return device.allocate("buffer 'x'", kBytes, contents).address;
  }
  static LaunchConfig config_for(const std::vector<std::uint64_t>& words, unsigned threads = 32) {
    const auto bytes = std::as_bytes(std::span(words));
    return {.block = {threads}, .parameters = {bytes.begin(), bytes.end()}};
  }
  Report launch(std::uint64_t to, std::uint64_t from, const RunOptions& options = {},
                const std::string& kernel = "words", unsigned threads = 32) {
    return device.launch(module.kernel(kernel), config_for({to, from}, threads), options);
  }
  /// The errors from computing with all of `from`, and copying the result to the host.
  std::string errors_using(std::uint64_t from) {
    const std::uint64_t to = allocate();
    EXPECT_TRUE(launch(to, from).findings.empty());
    return error_kinds({.findings = device.check_copy_to_host(to, kBytes)});
  }
  std::uint64_t variable(const std::string& name) const {
    for (const ModuleVariable& each : module.code->variables()) {
      if (each.name == name) return each.address;
    }
    throw std::out_of_range(name);
  }

  Device device{"sm_90a"};
  LoadedModule& module = device.load(kDeviceModule, "device.ptx");
};

TEST_F(DeviceTest, ReportsOnEachLaunchAlone) {
  const std::uint64_t zeros = allocate(Contents::kWritten);
  EXPECT_EQ(errors_using(allocate()), "uninitialized");
  EXPECT_EQ(error_kinds(launch(allocate(), zeros + 4)), "out-of-bounds");
  const Report report = launch(allocate(), zeros, {.profile = true});
  EXPECT_TRUE(report.findings.empty());
  EXPECT_FALSE(report.profile->empty());
  EXPECT_EQ(launch(allocate(), zeros).stats.warp_instructions, report.stats.warp_instructions);
  const std::uint64_t mapped = device.allocate_mapped("buffer 'y'", kBytes).address;
  EXPECT_EQ(error_kinds(launch(mapped, allocate())), "uninitialized");
  EXPECT_TRUE(launch(mapped, allocate(), {.allow = {"uninitialized-use"}}).clean());
}

TEST_F(DeviceTest, FollowsUnwrittenBytesThroughTheHostsWritesAndCopies) {
  const std::uint64_t x = allocate();
  device.writable(x, kBytes - 1);
  EXPECT_EQ(errors_using(x), "uninitialized");
  const std::uint64_t y = allocate(Contents::kWritten);
  device.copy(y, x, kBytes - 1);
  EXPECT_EQ(errors_using(y), "");
  device.copy(y, x, kBytes);
  EXPECT_EQ(errors_using(y), "uninitialized");
  device.writable(y + kBytes - 1, 1);
  EXPECT_EQ(errors_using(y), "");
  EXPECT_THROW(device.writable(y + 1, kBytes), InputError);
}

TEST_F(DeviceTest, LearnsWhatAnUncheckedLaunchWrote) {
  const std::uint64_t whole = allocate();
  const std::uint64_t half = allocate();
  const std::uint64_t from = allocate(Contents::kWritten);
  store_as(device.writable(from, 4).data(), 0xCDCDCDCCU);  // Its result looks like filler.
  launch(whole, from, {.check = false});
  launch(half, from, {.check = false}, "words", 16);
  EXPECT_EQ(errors_using(whole), "");
  EXPECT_EQ(errors_using(half), "uninitialized");
}

TEST_F(DeviceTest, WarnsOfUnwrittenBytesThatAreCopiedToTheHost) {
  const std::uint64_t x = allocate();
  launch(x, allocate(Contents::kWritten), {}, "words", 24);
  EXPECT_TRUE(device.check_copy_to_host(x, 96).empty());
  const std::vector<Finding> findings = device.check_copy_to_host(x, kBytes);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].severity, Severity::kWarning);
  EXPECT_THAT(findings[0].message, HasSubstr("32 bytes from byte 96 of buffer 'x' on"));
}

TEST_F(DeviceTest, TakesMappedMemoryForUnwrittenUntilTheHostWritesIt) {
  const Allocation& mapped = device.allocate_mapped("buffer 'y'", kBytes);
  std::memset(mapped.bytes.data(), kUninitializedByte, kBytes / 2);
  EXPECT_EQ(errors_using(mapped.address), "uninitialized");
  std::memset(mapped.bytes.data(), kUninitializedByte, kBytes - 4);
  EXPECT_EQ(errors_using(mapped.address), "uninitialized");
  std::memset(mapped.bytes.data(), kUninitializedByte, kBytes);
  EXPECT_EQ(errors_using(mapped.address), "");
}

TEST_F(DeviceTest, ReportsWhatAnUncheckedLaunchMayGoOnToUse) {
  const std::uint64_t x = allocate();
  EXPECT_TRUE(launch(x, allocate()).findings.empty());
  EXPECT_EQ(error_kinds(launch(allocate(), x, {.check = false})), "uninitialized");
}

TEST_F(DeviceTest, SaysThatMemoryWasFreed) {
  const std::uint64_t x = allocate();
  device.free(x);
  EXPECT_THAT(launch(allocate(), x).findings.at(0).message, HasSubstr("it has been freed"));
  EXPECT_THROW(device.free(x), InputError);
}

TEST_F(DeviceTest, KeepsItsAddressesAwayFromTheHostsAndApart) {
  const std::uint64_t kept = allocate(Contents::kWritten);
  const std::size_t before = device.memory().allocations().size();
  for (int i = 0; i < 10'000; ++i) {
    const std::uint64_t x = allocate();
    ASSERT_LT(x, GlobalMemory::kEndAddress);
    ASSERT_GT(std::max(x, kept) - std::min(x, kept), 1U << 19);
    device.free(x);
  }
  device.unload(device.load(kDeviceModule, "again.ptx"));
  EXPECT_EQ(device.memory().allocations().size(), before);
}

TEST_F(DeviceTest, WorksOnTheCallersMemoryAtAnyAlignment) {
  std::vector<std::uint8_t> host(80, 7);
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(host));
  const std::uint64_t to = device.wrap("to", bytes.subspan(1, 32));
  const std::uint64_t from = device.wrap("from", bytes.subspan(35, 32));
  EXPECT_TRUE(launch(to, from, {}, "bytes").clean());
  EXPECT_THAT(std::span(host).subspan(1, 32), Each(8));
  EXPECT_EQ(error_kinds(launch(to + 1, from, {}, "bytes")), "out-of-bounds");

  device.wrap("view", bytes.subspan(30, 10));
  EXPECT_EQ(launch(to + 1, to, {}, "bytes").findings.at(0).code, "warp-synchronous");
  device.unwrap(bytes.subspan(30, 10));
  EXPECT_EQ(error_kinds(launch(to + 1, from, {}, "bytes")), "out-of-bounds");
}

TEST_F(DeviceTest, KeepsKernelsFromWritingConstantMemory) {
  std::vector<std::uint32_t> host(32, 7);
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(host));
  const std::uint64_t x = device.wrap("x", bytes, Contents::kConstant);
  EXPECT_TRUE(launch(allocate(), x).clean());
  EXPECT_EQ(error_kinds(launch(x, x)), "out-of-bounds");
  EXPECT_THAT(host, Each(7));
  device.wrap("a writable view", bytes.first(4));
  EXPECT_TRUE(launch(x, x).clean());
}

TEST_F(DeviceTest, TakesFillerInTheCallersMemoryForUnwritten) {
  std::vector<std::uint32_t> host(32, 0xCDCDCDCD);
  const std::uint64_t x =
      device.wrap("x", std::as_writable_bytes(std::span(host)), Contents::kFiller);
  EXPECT_EQ(errors_using(x), "uninitialized");
  std::iota(host.begin(), host.end(), 0);
  EXPECT_EQ(errors_using(x), "");
}

TEST_F(DeviceTest, CapturesPointersMapsAndVariables) {
  std::vector<std::uint32_t> host(40);
  std::iota(host.begin(), host.end(), 0x2000);
  const std::uint64_t from =
      device.wrap("from", std::as_writable_bytes(std::span(host).subspan(1)));
  const std::uint64_t node = allocate(Contents::kWritten);
  store_as(device.writable(node + 16, 8).data(), from + 8);
  store_as(device.writable(variable("step"), 4).data(), 100);
  store_as(device.writable(variable("table") + 4, 4).data(), 20);
  allocate();  // Nothing leads to this one.
  const std::uint64_t to = allocate();
  std::vector<std::uint64_t> words(24);
  store_as(reinterpret_cast<std::byte*>(words.data()),
           tensor_map::encode({.address = node + 32, .dims = {32}, .box = {16}}));
  words[16] = to;
  words[17] = node;
  words[18] = 0x2000'0000'0040;  // Two sizes.

  const Scratch scratch;
  const Kernel& kernel = module.kernel("indirect");
  Capture capture(device, module, kernel, config_for(words), scratch.path("launch"));
  ASSERT_TRUE(device.launch(kernel, config_for(words), {}).clean());
  capture.expect_results();

  const Trace trace = read_trace(scratch.path("launch/trace.toml"));
  std::vector<std::string> names;
  for (const Buffer& buffer : trace.buffers)
    names.push_back(buffer.name + (buffer.expect ? "!" : ""));
  EXPECT_THAT(names,
              testing::UnorderedElementsAre("x", "x_2!", "from", "step", "table", "threads!"));
  EXPECT_EQ(trace.tensor_maps.at(0).spec.address, 32);
  const Report report = run(trace);
  EXPECT_TRUE(report.clean()) << to_text(report);
  EXPECT_EQ(report.buffer("x_2").as<std::uint32_t>()[5], 0x2000 + 3 + 5 + 100 + 20);
  EXPECT_EQ(report.buffer("threads").as<std::uint32_t>()[0], 32);
}

TEST(VariableBuffer, MustMatchAVariable) {
  const auto run_with = [](const std::string& variable, std::uint64_t size) {
    run({.arch = "sm_90",
         .buffers = {{.name = "v", .shape = {size}, .variable = variable}},
         .launches = {{.module_text = kDeviceModule, .kernel = "words", .args = {"v", "v"}}}});
  };
  EXPECT_THAT([&] { run_with("step", 8); },
              testing::ThrowsMessage<InputError>(HasSubstr("has 4 bytes, but the buffer has 8")));
  EXPECT_THAT([&] { run_with("stride", 4); },
              testing::ThrowsMessage<InputError>(HasSubstr("variable 'stride'")));
}

}  // namespace
}  // namespace gpusim::test
