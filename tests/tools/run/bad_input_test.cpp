// Each mistake in a trace, and exactly what gpusim says about it.
#include <gmock/gmock.h>

#include "tests/helpers/repeated.h"
#include "tests/helpers/trace_files.h"

namespace gpusim::test {
namespace {

using testing::StartsWith;
using BadInput = TraceFiles;

/// Lines 3 to 5.
constexpr const char* kBuffer = "[buffers.a]\ndtype = \"u8\"\nshape = [16]\n";

struct Case {
  std::string text;
  std::string message;
};

TEST_F(BadInput, TheFileItself) {
  EXPECT_EQ(refusal_of_file(scratch.path("none.toml")),
            "error: none.toml: cannot read the file: No such file or directory");
  EXPECT_EQ(refusal_of_file("/dev/null"),
            "error: /dev/null: cannot read the file: it is not a regular file");
  // It opens, but the read fails.
  EXPECT_THAT(refusal_of_file("/proc/self/mem"),
              StartsWith("error: /proc/self/mem: cannot read the file: "));
  EXPECT_THAT(refusal("\nabout = [1,,]"), StartsWith("error: t.toml:4: malformed TOML: "));
  EXPECT_THAT(refusal("[=]"), StartsWith("error: t.toml:3: malformed TOML: "));
}

TEST_F(BadInput, AKeyWithoutEnd) {
  const std::string endless = repeated("a.", 100'000) + "a = 1";
  const std::vector<std::string> lines{
      endless, repeated("',#'.", 100'000) + "a = 1", repeated(R"("\",".)", 100'000) + "a = 1",
      R"(a = { b = """x"""", c = '\', d = "", )" + endless + " }",
      "a = " + repeated("{ x = [1], " + repeated("a.", 900) + "a = ", 200) + "1" +
          repeated("}", 200)};
  for (const std::string& line : lines) {
    EXPECT_EQ(refusal(line), "error: t.toml:3: a key has too many parts") << line.substr(0, 40);
  }
  EXPECT_TRUE(run_trace("# it's " + endless + "\nabout = '" + endless + "'" + kIdleLaunch).clean());
}

TEST_F(BadInput, TheTopLevel) {
  const std::vector<Case> cases{
      {"", "error: t.toml:1: the key 'version' is missing"},
      {"version = 2", "error: t.toml:1: version: this gpusim reads version 1, not 2"},
      {"version = 1\narch = 90", "error: t.toml:2: arch: expected a string, found an integer"},
      {"version = 1\narch = 'sm_13'",
       "error: t.toml:2: arch: unknown target 'sm_13'; expected one from sm_75 on, such as sm_80 "
       "or sm_90a, or gfx942, gfx950 or gfx1250"},
      {"version = 1\narch = 'gfx90a'",
       "error: t.toml:2: arch: unknown target 'gfx90a'; expected one from sm_75 on, such as sm_80 "
       "or sm_90a, or gfx942, gfx950 or gfx1250"},
      {"version = 1\narch = 'sm_80'",
       "error: t.toml:1: there is nothing to run: the trace has no [[launch]]"},
      {"version = 1\n[buffer.a]",
       "error: t.toml:2: buffer: unknown key 'buffer'; did you mean 'buffers'?"},
      {"version = 1\narch = 'sm_80'\n[launch]",
       "error: t.toml:3: launch: write [[launch]], with two brackets"},
      {"version = 1\narch = 'sm_80'\n[expect]\nfindings = ['races']",
       "error: t.toml:4: expect.findings[0]: unknown kind of finding 'races'; did you mean "
       "'race'?"},
  };
  for (const Case& each : cases) {
    EXPECT_EQ(refusal_of_file(scratch.write("t.toml", each.text)), each.message);
  }
}

TEST_F(BadInput, TypeAndShapeOfABuffer) {
  const std::vector<Case> cases{
      {"shape = [1]", "3: buffers.a: the key 'dtype' is missing"},
      {"dtype = 'ff32'", "4: buffers.a.dtype: unknown dtype 'ff32'; did you mean 'f32'?"},
      {"dtype = 'FP8'", "4: buffers.a.dtype: 'FP8' could be e4m3 or e5m2; name one of those"},
      {"dtype = 'u8'\nshap = [1]", "5: buffers.a.shap: unknown key 'shap'; did you mean 'shape'?"},
      {"dtype = 'u8'\nshape = '4'", "5: buffers.a.shape: expected an integer, found a string"},
      {"dtype = 'u8'\nshape = [1,\n-2]", "6: buffers.a.shape[1]: -2 is too small; the least is 0"},
      {"dtype = 'u8'\nshape = [2.0]",
       "5: buffers.a.shape[0]: expected an integer, found a number with a point"},
      {"dtype = 'u8'\nshape = [4, 0]", "5: buffers.a.shape: every extent must be at least 1"},
      {"dtype = 'u8'\nshape = [4294967296, 4294967296]",
       "5: buffers.a.shape: the buffer is too large; the most is 1 TiB"},
  };
  for (const Case& each : cases) {
    EXPECT_EQ(refusal("[buffers.a]\n" + each.text + kIdleLaunch), "error: t.toml:" + each.message);
  }
}

TEST_F(BadInput, ContentsOfABuffer) {
  const std::string fifteen = "0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0";
  const std::vector<Case> cases{
      {"init = 'zero'",
       ".init: unknown pattern (a file's name must end in .npy) 'zero'; did you mean 'zeros'?"},
      {"init = 0", ".init: expected the path of a .npy file or a flat list"},
      {"init = [1, 2]", ".init: the list has 2 numbers, but the buffer has 16 elements"},
      {"init = [[1]]", ".init[0]: expected a number, found a list"},
      {"init = [256, " + fifteen + "]", ".init[0]: 256 does not fit in u8"},
      {"expect = [" + fifteen + ", 0.5]", ".expect[15]: 0.5 does not fit in u8"},
      {"init = { random = 1, min = 2 }", ".init: the key 'max' is missing"},
      {"init = { random = 1, min = 2, max = 1 }", ".init: min is 2, which is above max, 1"},
      {"expect = 'x.npy'", ".expect: x.npy: cannot read the file: No such file or directory"},
      {"rtol = -1\nexpect = 'x.npy'", ".rtol: a tolerance must be finite and not negative"},
      {"pointers = [{ at = 9, buffer = 'a' }]",
       ".pointers[0]: 8 bytes at 9 run past the end, which is at 16"},
      {"pointers = [{ at = 8, buffer = 'a' }, { at = 1, buffer = 'a' }]",
       ".pointers[1]: 8 bytes at 1 overlap those at 8"},
      {"pointers = [{ at = 0, buffer = 'b' }]",
       ".pointers[0]: unknown buffer 'b'; did you mean 'a'?"},
  };
  for (const Case& each : cases) {
    EXPECT_EQ(refusal(kBuffer + each.text + kIdleLaunch),
              "error: t.toml:6: buffers.a" + each.message);
  }
  EXPECT_EQ(refusal(std::string(kBuffer) + "atol = 1" + kIdleLaunch),
            "error: t.toml:3: buffers.a: 'rtol' and 'atol' need an 'expect' beside them");
}

TEST_F(BadInput, Names) {
  EXPECT_EQ(refusal("[buffers.'../a']\ndtype = 'u8'\nshape = [1]"),
            "error: t.toml:3: buffers.../a: a name must not be empty, nor hold a slash or a "
            "control character");
  EXPECT_EQ(refusal(std::string(kBuffer) + "[tensor_maps.a]\nbuffer = 'a'\ndims = [1]\nbox = [1]"),
            "error: t.toml:6: tensor_maps.a: 'a' already names another buffer or tensor map");
}

TEST_F(BadInput, TensorMaps) {
  const std::string im2col = "im2col = { lower = [0], upper = [], channels = 1, pixels = 1 }\n";
  const std::vector<Case> cases{
      {"dims = [16]", "6: tensor_maps.m: the key 'box' is missing"},
      {"dims = [16, 1]\nbox = [16, 1]",
       "6: tensor_maps.m.strides: expected a list of 1 for 2 dims, found 0"},
      {"dims = [16]\nbox = [16, 1]",
       "9: tensor_maps.m.box: expected a list of 1 for 1 dims, found 2"},
      {"dims = [16]\nbox = [4294967296]",
       "9: tensor_maps.m.box[0]: 4294967296 is too large; the most is 4294967295"},
      {"dims = [16]\nbox = [16]\nswizzle = '128'",
       "10: tensor_maps.m.swizzle: unknown swizzle '128'; did you mean '128B'?"},
      {"dims = [16]\nbox = [16]\n" + im2col,
       "9: tensor_maps.m.box: a map has a 'box' or 'im2col', not both"},
      {im2col + "dims = [16, 1, 1]\nstrides = [16, 16]",
       "8: tensor_maps.m.im2col.upper: expected a list of 1 for 3 dims, found 0"},
  };
  for (const Case& each : cases) {
    EXPECT_EQ(refusal(kBuffer + ("[tensor_maps.m]\nbuffer = 'a'\n" + each.text)),
              "error: t.toml:" + each.message);
  }
}

TEST_F(BadInput, Launches) {
  scratch.write("two.ptx", module_with("", "") + ".visible .entry other() { ret; }");
  const std::vector<Case> cases{
      {"module = 'idle.ptx'", "3: launch[0]: the key 'block' is missing"},
      {"module = 'idle.ptx'\nblock = [1, 1, 1, 1]",
       "5: launch[0].block: expected 1 to 3 numbers, found 4"},
      {"module = 'none.ptx'\nblock = [1]",
       "4: launch[0].module: none.ptx: cannot read the file: No such file or directory"},
      {"module = 'two.ptx'\nblock = [1]",
       "3: launch[0]: the module has several kernels, so 'kernel' must name one of: k, other"},
      {"module = 'two.ptx'\nblock = [1]\nkernel = 'othre'",
       "6: launch[0].kernel: unknown kernel 'othre'; did you mean 'other'?"},
      {"module = 'idle.ptx'\nblock = [1]\nargs = [1]",
       "6: launch[0].args: kernel 'k' takes 0 arguments, but the launch gives 1"},
  };
  for (const Case& each : cases) {
    EXPECT_EQ(refusal("[[launch]]\n" + each.text), "error: t.toml:" + each.message);
  }
  for (const std::string impossible :
       {"block = [2048]", "block = [1]\ngrid = [0]", "block = [1]\nshared_bytes = 1000000"}) {
    EXPECT_THAT(refusal("[[launch]]\nmodule = 'idle.ptx'\n" + impossible),
                StartsWith("error: t.toml:3: launch[0]: "));
  }
}

TEST_F(BadInput, MalformedModulesKeepTheirOwnLine) {
  scratch.write("idle.ptx", module_with("", "mov.u32 %r0, %nothing;"));
  EXPECT_THAT(refusal(kIdleLaunch), StartsWith("error: idle.ptx:6: "));
}

TEST_F(BadInput, NpyFiles) {
  const auto header = [](const std::string& descr, const std::string& order,
                         const std::string& shape) {
    return "{'descr': '" + descr + "', 'fortran_order': " + order + ", 'shape': " + shape + "}";
  };
  const std::string data(12, 'x');
  const std::string good = header("<u2", "False", "(2, 3)");
  const std::vector<Case> cases{
      {"", "not a .npy file: it ends within the header"},
      {"1, 2, 3, 4, 5, 6", "not a .npy file: it does not start with \\x93NUMPY"},
      {npy_bytes(good, data, 4), "unknown .npy version 4; 1 to 3 are known"},
      {npy_bytes(good, "").substr(0, 20), "not a .npy file: it ends within the header"},
      {npy_bytes("{}", data), "malformed .npy header: it has no valid 'descr'"},
      {npy_bytes(header("<u2", "False", "(-6,)"), data),
       "malformed .npy header: it has no valid 'shape'"},
      {npy_bytes(header("<f2", "False", "(2, 3)"), data),
       "the file holds '<f2', but u16 is stored as '<u2'"},
      {npy_bytes(header("<u2", "False", "(3, 2)"), data),
       "the file's shape is [3, 2], but the buffer's is [2, 3]"},
      {npy_bytes(good, "xx"), "the file has 2 bytes of data, but its shape needs 12"},
  };
  for (const Case& each : cases) {
    scratch.write("a.npy", each.text);
    EXPECT_EQ(refusal(std::string("[buffers.a]\ndtype = 'u16'\nshape = [2, 3]\ninit = 'a.npy'") +
                      kIdleLaunch),
              "error: t.toml:6: buffers.a.init: a.npy: " + each.message);
  }
}

std::string refusal_of_buffer(const Buffer& buffer) {
  try {
    run({.arch = "sm_80", .buffers = {buffer}, .launches = {{.module_text = module_with("", "")}}});
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(HandBuiltTrace, IsValidatedLikeAFile) {
  EXPECT_EQ(refusal_of_buffer({"a", DType::kU16, {2}, Bytes(4)}), "accepted");
  EXPECT_EQ(refusal_of_buffer({"a", DType::kU16, {2}, Bytes(3)}),
            "buffers.a.init: there are 3 bytes, but the buffer has 4");
  EXPECT_EQ(refusal_of_buffer({"a", static_cast<DType>(99), {2}}),
            "buffers.a.dtype: 99 is not a known value");
  EXPECT_EQ(refusal_of_buffer({.name = "a", .shape = {2}, .pointers = {{0, {"a"}}}}),
            "buffers.a.pointers[0]: 8 bytes at 0 run past the end, which is at 2");
}

}  // namespace
}  // namespace gpusim::test
