// Numbers of the wrong kind for parameters that declare one.
#include <gmock/gmock.h>

#include "sim/core/base/bytes.h"
#include "sim/runtime/device/capture.h"
#include "tests/helpers/trace_files.h"

namespace gpusim::test {
namespace {

using testing::HasSubstr;

/// Its kernel copies a parameter of 32 bits to `out`.
std::string copying_module(const std::string& type) {
  return module_with(".param .u64 out, .param ." + type + " value",
                     "ld.param.u64 %rd0, [out]; ld.param.b32 %r0, [value];"
                     "st.global.b32 [%rd0], %r0;");
}

class NumberKinds : public TraceFiles {
 protected:
  std::string trace_for(const std::string& type, const std::string& number) const {
    scratch.write("module.ptx", copying_module(type));
    return "buffers.out = { dtype = \"u32\", shape = [1] }\n"
           "launch = [{ module = \"module.ptx\", block = 1, args = [\"out\", " +
           number + "] }]";
  }
  std::uint32_t bits_in(const std::string& trace) const {
    return run_trace(trace).buffer("out").as<std::uint32_t>()[0];
  }
};

TEST_F(NumberKinds, AreConvertedExactly) {
  EXPECT_EQ(bits_in(trace_for("f32", "-3")), 0xC0400000);
  EXPECT_EQ(bits_in(trace_for("u32", "4.0")), 4);
  EXPECT_EQ(bits_in(trace_for("s32", "-1.0")), 0xFFFFFFFF);
}

TEST_F(NumberKinds, AreRefusedOtherwise) {
  for (const char* number : {"0.5", "1e10", "nan", "inf"}) {
    EXPECT_THAT(refusal(trace_for("u32", number)), HasSubstr("'value' is an integer")) << number;
  }
  for (const char* number : {"16777217", "0x40000000"}) {
    EXPECT_THAT(refusal(trace_for("f32", number)), HasSubstr("'value' is a float")) << number;
  }
}

TEST_F(NumberKinds, AreLeftAloneForUntypedBits) {
  EXPECT_EQ(bits_in(trace_for("b32", "2")), 2);
  EXPECT_EQ(bits_in(trace_for("b32", "2.0")), 0x40000000);
}

TEST_F(NumberKinds, AreBitsInAnOldCapture) {
  scratch.write("module.ptx", copying_module("f32"));
  for (const std::int32_t bits : {2, 0x40000000, -1}) {
    EXPECT_EQ(bits_in("[buffers.out]\ndtype = \"u8\"\nshape = [4]\n"
                      "[[launch]]\nmodule = \"module.ptx\"\nkernel = \"k\"\nblock = [1]\n"
                      "args = [{ buffer = \"out\" }, " +
                      std::to_string(bits) + "]"),
              static_cast<std::uint32_t>(bits));
  }
}

TEST_F(NumberKinds, KeepTheirBitsThroughACapture) {
  for (const std::uint32_t bits : {2U, 0x3DCCCCCDU, 0x80000000U, 0xFF800000U, 0x7F800001U}) {
    Device device("sm_90a");
    const LoadedModule& module = device.load(copying_module("f32"), "m.ptx");
    LaunchConfig config{.parameters = Bytes(12)};
    store_as(&config.parameters[0], device.allocate("out", 4, Contents::kWritten).address);
    store_as(&config.parameters[8], bits);
    const Capture capture(device, module, module.kernel("k"), config, scratch.path("captured"));
    const Report report = run(read_trace(scratch.path("captured/trace.toml")), {});
    EXPECT_EQ(report.buffer("out").as<std::uint32_t>()[0], bits);
  }
}

}  // namespace
}  // namespace gpusim::test
