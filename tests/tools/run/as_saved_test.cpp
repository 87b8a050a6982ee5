// Files as people and other tools save them give what clean ones give.
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/helpers/trace_files.h"

namespace gpusim::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class AsSaved : public TraceFiles {
 protected:
  /// A kernel that stores 7, from line 7.
  const std::string module = module_with(
      ".param .u64 out", "ld.param.u64 %rd0, [out];\nst.global.u32 [%rd0], 7; // d\xC3\xA9j\xE0");
  const std::string trace =
      "version = 1\narch = 'sm_90a'\n[buffers.out]\n\tdtype = 'u32' # \xC3\xA9\nshape = 1\n"
      "[[launch]]\nmodule = 'un \xC3\xA9t\xC3\xA9.ptx'\nblock = 1\nargs = ['out']\n";

  std::string write(const std::string& toml, const std::string& ptx) const {
    scratch.write("un \xC3\xA9t\xC3\xA9.ptx", ptx);
    return scratch.write("my trace.toml", toml);
  }
  std::uint32_t stored(const std::string& toml, const std::string& ptx) const {
    return run(read_trace(write(toml, ptx))).buffer("out").as<std::uint32_t>()[0];
  }
  std::vector<std::uint16_t> array(const std::string& keys, const std::string& header,
                                   const std::string& data) const {
    scratch.write("A.NPY", npy_bytes(header, data, 3));
    return run_trace("[buffers.a]\ninit = 'A.NPY'\n" + keys + kIdleLaunch)
        .buffer("a")
        .as<std::uint16_t>();
  }
};

std::string from_windows(const std::string& text) {
  std::string saved = "\xEF\xBB\xBF";
  for (const char letter : text) saved += letter == '\n' ? "\r\n" : std::string(1, letter);
  return saved;
}

constexpr const char* kCuobjdumpHeading =
    "\nFatbin ptx code:\n================\narch = sm_80\ncode version = [9,0]\nhost = linux\n"
    "compile_size = 64bit\ncompressed\nidentifier = a.cu\nptxasOptions =  --generate-line-info "
    "\n\n";

TEST_F(AsSaved, LineEndsMarksAndHeadings) {
  EXPECT_EQ(stored(trace, module), 7);
  EXPECT_EQ(stored(from_windows(trace), from_windows(module)), 7);
  EXPECT_EQ(stored(trace, module + std::string("\0\n", 2)), 7);
  const std::string listing =
      kCuobjdumpHeading + module + "\nFatbin elf code:\n================\narch = sm_90\n";
  EXPECT_EQ(stored(trace, listing), 7);
  EXPECT_EQ(stored(trace, from_windows(listing)), 7);
}

TEST_F(AsSaved, WhatIsAmbiguousIsNamed) {
  EXPECT_THAT(refusal_of_file(write(trace, module + kCuobjdumpHeading + module)),
              HasSubstr("a second module starts here"));
  EXPECT_THAT(refusal_of_file(write(trace, module + "\nhost {{{\n")), HasSubstr("found 'host'"));
  EXPECT_THAT(refusal_of_file(write(trace, std::string("\xFF\xFE.\0v\0", 6))), HasSubstr("UTF-16"));
  EXPECT_THAT(refusal_of_file(write(trace, "\177ELF\2\1")), HasSubstr("a binary, not PTX"));
  EXPECT_THAT(refusal_of_file(write(trace, kCuobjdumpHeading)), HasSubstr("holds no PTX"));
}

TEST_F(AsSaved, AModuleUnderAnotherNameIsTheSameModule) {
  const std::string counter = scratch.write("a.ptx", R"(.version 8.0
    .target sm_80
    .address_size 64
    .global .u32 count;
    .visible .entry k() { red.global.add.u32 [count], 1; })");
  std::filesystem::create_hard_link(counter, scratch.path("hard.ptx"));
  std::filesystem::create_symlink(counter, scratch.path("soft.ptx"));
  std::string toml = "buffers.n = { dtype = 'u32', shape = 1, variable = 'count' }\n";
  for (const char* name : {"a", "./a", "hard", "soft"}) {
    toml.append("[[launch]]\nblock = 1\nmodule = '").append(name).append(".ptx'\n");
  }
  EXPECT_THAT(run_trace(toml).buffer("n").as<std::uint32_t>(), ElementsAre(4));
}

TEST_F(AsSaved, AnAccentIsNoBlank) {
  EXPECT_THAT(refusal("about =\xC3\xA9 'a'"), HasSubstr("t.toml:3: malformed TOML"));
  const std::string continued = "about = \"\"\"\\\n  \xC3\xA9t\xC3\xA9\"\"\"";
  EXPECT_EQ(read_trace(write_trace(continued + kIdleLaunch)).about, "\xC3\xA9t\xC3\xA9");
}

TEST_F(AsSaved, NamesOfOtherTools) {
  using enum DType;
  const std::vector<std::pair<std::string, DType>> names{{"F16", kF16},
                                                         {"fp16", kF16},
                                                         {"float16", kF16},
                                                         {"half", kF16},
                                                         {"BFloat16", kBf16},
                                                         {"float", kF32},
                                                         {"double", kF64},
                                                         {"uint8", kU8},
                                                         {"<f2", kF16},
                                                         {"<u2", kU16},
                                                         {"<u8", kU64},
                                                         {"|u1", kU8},
                                                         {"int64_t", kI64},
                                                         {".s32", kI32},
                                                         {"tl.float8e5", kE5m2},
                                                         {"torch.float8_e4m3fn", kE4m3},
                                                         {"__half", kF16},
                                                         {"unsigned", kU32},
                                                         {"__nv_bfloat16", kBf16},
                                                         {"__nv_fp8_e5m2", kE5m2},
                                                         {"cutlass::half_t", kF16}};
  for (const auto& [name, dtype] : names) {
    const std::string file =
        write_trace("[buffers.a]\nshape = 1\ndtype = '" + name + "'" + kIdleLaunch);
    EXPECT_EQ(read_trace(file).buffers[0].dtype, dtype) << name;
  }
  const Trace loud = read_trace(scratch.write("t.toml", R"(version = 1
    arch = "SM90A"
    buffers.a = { dtype = "U8", shape = 128, init = "Iota", space = "GLOBAL" }
    tensor_maps.m = { buffer = "a", dims = 128, box = 128, swizzle = "128b", oob_fill = "NaN" }
    expect.findings = ["Out_Of_Bounds"])"));
  EXPECT_EQ(loud.arch, "sm_90a");
  EXPECT_TRUE(std::holds_alternative<Iota>(loud.buffers[0].init));
  EXPECT_EQ(loud.tensor_maps[0].spec.swizzle, Swizzle::k128B);
  EXPECT_EQ(loud.tensor_maps[0].spec.oob_fill, OobFill::kNan);
  EXPECT_THAT(loud.expected_findings, ElementsAre(FindingKind::kOutOfBounds));
}

TEST_F(AsSaved, ArraysInAnyOrder) {
  // np.asfortranarray(np.arange(12).reshape(2, 3, 2)).astype('>u2')
  std::string data;
  for (const char element : {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11}) data += {'\0', element};
  for (const std::string shape : {"[2, 3, 2]", "12"}) {
    EXPECT_THAT(array("dtype = 'u16'\nshape = " + shape,
                      "{'descr': '>u2', 'fortran_order': True, 'shape': (2, 3, 2)}", data),
                ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
  }
  EXPECT_THAT(array("dtype = 'bf16'\nshape = 1",
                    "{'descr': '<V2', 'fortran_order': False, 'shape': (1L,)}", "\x80\x3F"),
              ElementsAre(0x3F80));
}

TEST_F(AsSaved, LoopsMayNestToAnyDepth) {
  std::string body = "ld.param.u64 %rd0, [out]; mov.u32 %r0, 0; setp.eq.u32 %p0, 0, 1;\n";
  for (int i = 0; i < 2000; ++i) {
    body += "L" + std::to_string(i) + ": add.u32 %r0, %r0, 1; @%p0 bra L" + std::to_string(i / 2) +
            ";\n";
  }
  EXPECT_EQ(stored(trace, module_with(".param .u64 out", body + "st.global.u32 [%rd0], %r0;")),
            2000);
}

TEST_F(AsSaved, WhatIsTooLargeIsRefusedAtOnce) {
  EXPECT_THAT(refusal_of_file(write(trace + "grid = [2147483647, 65535, 65535]", module)),
              HasSubstr("gpusim runs at most 268435456 of this size"));
  const std::string file = write(trace, module);
  std::filesystem::resize_file(scratch.path("un \xC3\xA9t\xC3\xA9.ptx"), std::uint64_t{1} << 32);
  EXPECT_THAT(refusal_of_file(file), HasSubstr("too large; the most is 256 MiB"));
  std::filesystem::resize_file(file, std::uint64_t{1} << 32);
  EXPECT_THAT(refusal_of_file(file), HasSubstr("too large; the most is 64 MiB"));
}

}  // namespace
}  // namespace gpusim::test
