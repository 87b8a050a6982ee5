// Traces written as TOML, and read again; and results written into their text.
#include "sim/formats/trace/toml.h"

#include <array>
#include <cmath>

#include "sim/core/base/files.h"
#include "sim/core/base/splitmix.h"
#include "sim/formats/snippet/expand.h"
#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/write_expectations.h"
#include "tests/helpers/trace_files.h"

namespace gpusim::test {
namespace {

using Toml = TraceFiles;
constexpr std::uint64_t kTop = std::uint64_t{1} << 63;

/// A trace with nothing to launch, which its tensor map makes valid.
Trace holding(const Buffer& buffer) {
  return {.arch = "sm_90a",
          .buffers = {buffer},
          .tensor_maps = {{"map", buffer.name, {.dims = {16}, .box = {16}}}}};
}

Trace round_trip(const Trace& trace) { return parse_trace(to_toml(trace), "t.toml"); }

TEST_F(Toml, WritesEveryKeyAsItWasRead) {
  const std::string text = R"(version = 1
arch = "sm_90a"
about = "All of it"

[buffers.z]
dtype = "f32"
shape = [2, 2]
init = { b32 = [0x7fc00001, 0x00000000, 0xffc00000, 0x3f800000] }
expect = [0.1, -0.0, -inf, -nan]
rtol = 1e-05

[buffers."a b"]
dtype = "u8"
shape = [256]
init = { random = -1, min = -9223372036854775808, max = 9 }
pointers = [{ at = 0, buffer = "z" }, { at = 8, buffer = "z", offset = -4 }]
tensor_maps = [{ at = 128, map = "tiled" }]
expect = "a.npy"
atol = 0.0

[tensor_maps.tiled]
buffer = "z"
offset = "0xffffffffffffffff"
dtype = "tf32_ftz"
dims = ["0x8000000000000000", 0]
strides = [9223372036854775807]
box = [4294967295, 0]
element_strides = [1, 9]
interleave = "32B"
swizzle = "128B"
oob_fill = "nan"

[tensor_maps.pixels]
buffer = "a b"
dims = [1, 2, 3]
strides = [16, 32]
im2col = { lower = [-2147483648], upper = [1], channels = 3, pixels = 4 }

[[launch]]
module = "m.ptx"
kernel = "k"
grid = [1, 1, 2]
block = [32]
cluster = [1]
shared_bytes = 64
args = [
  2.0,
  { buffer = "z", offset = 4 },
  { size = 16, fields = [{ at = 0, value = "z" }, { at = 8, dtype = "i8", value = -7 }] },
]

[expect]
findings = ["race", "tensor-map"]
)";
  EXPECT_EQ(to_toml(parse_trace(text, "t.toml")), text);
}

TEST_F(Toml, WritesHandWrittenLaunches) {
  const std::string text = R"(version = 1
arch = "sm_90a"

[buffers.tile]
space = "shared"
per_block = true
dtype = "u16"
shape = [1, 2]
init = "iota"

[[launch]]
block = [2]
code = """
add.f32 %f0, 0f3F800000, 0f00000000; // \"one\"
mov.u32 %r0, $(lane);
"""
show = ["%r0", "tile"]

[launch.expect]
"%f0" = { b32 = [0x3f800000, 0x3f800000] }
"%r0" = [0, 1]
)";
  const Trace trace = parse_trace(text, "t.toml");
  EXPECT_EQ(to_toml(trace), text);
  EXPECT_TRUE(run(trace).clean());
}

TEST_F(Toml, KeepsAnyText) {
  const std::string name = "é \"'.#[=]";
  std::string text = "\n\"\"\"''' \\\n\r\n\u2028" + std::string(3000, '.');
  for (int code = 0; code < 128; ++code) text += static_cast<char>(code);
  for (const std::string& about : {text + "\"", text + "\\", std::string("\t\"\\\r")}) {
    Trace trace = holding({.name = name, .shape = {16}});
    trace.about = about;
    EXPECT_EQ(round_trip(trace).about, about);
    EXPECT_EQ(round_trip(trace).buffers[0].name, name);
  }
}

TEST_F(Toml, KeepsEveryBitOfEveryType) {
  for (std::size_t type = 0; type < all_dtypes().size(); ++type) {
    for (const bool with_nans : {false, true}) {
      const auto dtype = static_cast<DType>(type);
      Buffer buffer{.name = "a", .dtype = dtype, .shape = {2048}};
      Bytes bytes(byte_size(buffer));
      for (std::uint64_t i = 0; i < buffer.shape[0]; ++i) {
        std::byte* element = &bytes[i * info_of(dtype).bytes];
        store_element(dtype, element, i < 64 ? kTop >> i : i == 64 ? ~0ULL : splitmix64(type, i));
        const long double value = element_value(dtype, load_element(dtype, element));
        if (!with_nans && std::isnan(value)) store_element(dtype, element, 0);
      }
      buffer.init = bytes;
      const Report report = run(round_trip(holding(buffer)));
      EXPECT_EQ(report.buffers[0].dtype, dtype);
      EXPECT_TRUE(report.buffers[0].as<std::byte>() == bytes) << to_string(dtype);
    }
  }
}

TEST_F(Toml, StoresThousandsOfMapsInTheirOrder) {
  constexpr std::uint64_t kMaps = 2000;
  Trace trace{.arch = "sm_90a",
              .buffers = {{.name = "table", .shape = {kMaps, 128}},
                          {.name = "long", .shape = {100'000}, .init = Bytes(100'000)}}};
  for (std::uint64_t i = 0; i < kMaps; ++i) {
    const std::string name = std::to_string(kMaps - i);
    trace.tensor_maps.push_back({name, "long", {.dims = {16 + i % 7}, .box = {16}}});
    trace.buffers[0].tensor_maps.push_back({128 * i, name});
  }
  const Trace again = round_trip(trace);
  for (std::uint64_t i = 0; i < kMaps; ++i) {
    ASSERT_EQ(again.tensor_maps[i].name, trace.tensor_maps[i].name);
  }
  const auto maps = run(again).buffers[0].as<std::array<char, 128>>();
  for (std::uint64_t i = 1; i < kMaps; ++i) ASSERT_EQ(maps[i] == maps[0], i % 7 == 0) << i;
}

TEST_F(Toml, RefusesBadStoredMapsAndBits) {
  const std::pair<std::string, std::string> cases[] = {
      {"tensor_maps = [{ at = 0, map = 'mop' }]",
       "tensor_maps[0]: unknown tensor map 'mop'; did you mean 'map'?"},
      {"tensor_maps = [{ at = 192, map = 'map' }]",
       "tensor_maps[0]: 128 bytes at 192 run past the end, which is at 256"},
      {"tensor_maps = [{ at = 0, map = 'map' }]\npointers = [{ at = 120, buffer = 'a' }]",
       "tensor_maps[0]: 128 bytes at 0 overlap those at 120"},
      {"init = { b8 = [256] }", "init.b8[0]: 256 does not fit in b8"},
      {"expect = {}", "expect: expected one list, such as { b32 = [...] }"},
      {"init = { b8 = [1] }", "init: there are 1 bytes, but the buffer has 256"}};
  for (const auto& [text, error] : cases) {
    EXPECT_EQ(refusal("[buffers.a]\ndtype = 'u8'\nshape = [256]\n" + text +
                      "\n[tensor_maps.map]\nbuffer = 'a'\ndims = [16]\nbox = [16]"),
              "error: t.toml:6: buffers.a." + error);
  }
}

class Recording : public TraceFiles {
 protected:
  /// The text of t.toml after the results of these names were recorded. It must then pass.
  std::string recorded(const std::string& text,
                       const std::vector<std::string>& names = {"a"}) const {
    const std::string file = scratch.write("t.toml", text);
    Trace trace = read_trace(file);
    for (Buffer& buffer : trace.buffers) buffer.expect.reset();
    const Report report = run(expand_code(trace));
    std::vector<BufferContents> results;
    results.reserve(names.size());
    for (const std::string& name : names) results.push_back(report.buffer(name));
    write_expectations(file, read_trace(file), results);
    EXPECT_TRUE(run(read_trace(file)).clean());
    return read_file(file);
  }

  const std::string head =
      kTraceHead + std::string("launch = [{ module = 'idle.ptx', block = [1] }]\n");
};

/// `text` with each <old|new> as one of the two.
std::string version(std::string text, bool is_new) {
  for (std::size_t open = 0; (open = text.find('<')) != std::string::npos;) {
    const std::size_t bar = text.find('|', open);
    const std::size_t close = text.find('>', bar);
    text.replace(
        open, close + 1 - open,
        is_new ? text.substr(bar + 1, close - bar - 1) : text.substr(open + 1, bar - open - 1));
  }
  return text;
}

TEST_F(Recording, EditsATableInTheStyleItWasWritten) {
  const std::string start = "[buffers.a]\ndtype = 'u8'\nshape = [2]\n";
  const std::string cases[] = {
      start + "  init = 'iota' # é, {<|\n  expect = [0, 1]>\n\n# Next",
      start + "init = [\n1, # one\n2]<|\nexpect = [1, 2]>",
      start + "expect = <[7,\n 7]|[0, 0]> # old\n",
      start + "expect = [0, # right already\n 0x0]\n",
      start + "expect.b16 = <[1]|[0x0000]>",
      start + "<|expect = [5, 5]\n>[buffers.a.init]\nrandom = 1\nmin = 5\nmax = 5\n",
      std::string("buffers.'é' = { dtype = 'u8', shape = [1] }\n") +
          "buffers.a = { dtype = 'u8', shape = [1]<|, expect = [0]> } # a\n",
      std::string("buffers = { 'é'.dtype = 'u8', 'é'.shape = [1], a.dtype = 'u8', a.shape = [1]<|, "
                  "a.expect = ") +
          "[0]>}",
      std::string(
          "buffers.a.dtype = 'u8'\n\tbuffers . \"a\".'shape' = [1]\n<|\tbuffers . \"a\".expect = "
          "[0]\n>")};
  for (const std::string& text : cases) {
    EXPECT_EQ(recorded(head + version(text, false)), head + version(text, true));
    const auto for_windows = [](const std::string& lines) {
      std::string result = "\xEF\xBB\xBF";
      for (const char letter : lines) result += letter == '\n' ? "\r\n" : std::string(1, letter);
      return result;
    };
    EXPECT_EQ(recorded(for_windows(head + version(text, false))),
              for_windows(head + version(text, true)));
  }
}

TEST_F(Recording, WritesRegistersIntoTheirOwnLaunch) {
  const std::string launch =
      "[[launch]]\nblock = [2]\nshow = ['%r0', '%r1']\n"
      "code = '''\nmov.u32 %r0, $(lane);\nmov.u32 %r1, 7;'''\n";
  const std::string text =
      launch + "<|expect.\"%r0\" = [0, 1]\nexpect.\"%r1\" = [7, 7]\n>" + launch +
      "expect = {<|\"%r0\" = [0, 1], \"%r1\" = [7, 7]>}\n" + launch +
      "expect = { '%r1' = <[0, 0]|[7, 7], \"%r0\" = [0, 1]> }\n" + launch +
      "[launch.expect] # none\n<|\"%r0\" = [0, 1]\n\"%r1\" = [7, 7]\n>" + launch +
      "expect.'%r0'.b32 = [0, 1]\n<|expect.\"%r1\" = [7, 7]\n>" + launch +
      "<|[launch.expect]\n\"%r1\" = [7, 7]\n>[launch.expect.'%r0']\nb32 = [0, 1]\n";
  std::vector<std::string> names;
  for (const char* prefix :
       {"", "launch[1].", "launch[2].", "launch[3].", "launch[4].", "launch[5]."}) {
    for (const char* name : {"%r0", "%r1"}) names.push_back(prefix + std::string(name));
  }
  EXPECT_EQ(recorded(kTraceHead + version(text, false), names), kTraceHead + version(text, true));
}

TEST_F(Recording, PutsLargeAndUnspellableResultsIntoNewFiles) {
  scratch.write("t.a.expected.npy", "another trace's");
  const std::string text = R"([buffers]
a = { dtype = 'u8', shape = [300], init = 'iota'<|, expect = "t.a.2.expected.npy"> }
"..\"".dtype = 'f32'
"..\"".init = { b32 = [0x7fc00001] }
"..\"".shape = [1]<|
"..\"".expect = "t.___.expected.npy">)";
  EXPECT_EQ(recorded(head + version(text, false), {"a", "..\""}), head + version(text, true));
  EXPECT_EQ(read_file(scratch.path("t.a.expected.npy")), "another trace's");
}

TEST_F(Recording, RewritesANamedFileUnlessItIsAlsoAnInput) {
  const std::string buffer = head + "[buffers.a]\ndtype = 'u8'\nshape = [2]\ninit = 'iota'\n";
  EXPECT_EQ(recorded(buffer + "expect = 'x.npy'"), buffer + "expect = 'x.npy'");

  const std::string before = read_file(scratch.path("x.npy"));
  const std::string text =
      "[buffers.in]\ndtype = 'u8'\nshape = [2]\ninit = './x.npy'\n"
      "[buffers.a]\ndtype = 'u8'\nshape = [2]\nexpect = <'x.npy'|[0, 0]>";
  EXPECT_EQ(recorded(head + version(text, false)), head + version(text, true));
  EXPECT_EQ(read_file(scratch.path("x.npy")), before);
}

TEST_F(Recording, LeavesNothingBehindIfItFails) {
  const std::string text = head +
                           "[buffers.a]\ndtype = 'u8'\nshape = [300]\n"
                           "[buffers.b]\ndtype = 'u8'\nshape = [1]\nexpect = 'no/folder.npy'\n";
  EXPECT_THROW(recorded(text, {"a", "b"}), InputError);
  EXPECT_EQ(read_file(scratch.path("t.toml")), text);
  EXPECT_FALSE(std::filesystem::exists(scratch.path("t.a.expected.npy")));
}

}  // namespace
}  // namespace gpusim::test
