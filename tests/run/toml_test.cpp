// Traces written as TOML, and read again.
#include "sim/trace/toml.h"

#include <array>
#include <cmath>

#include "sim/base/splitmix.h"
#include "sim/trace/elements.h"
#include "tests/support/trace_files.h"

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
init = { bits = [0x7fc00001, 0x00000000, 0xffc00000, 0x3f800000] }
expect = [0.1, -0.0, -inf, nan]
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
      {"init = { bits = [256] }", "init.bits[0]: 256 has over 8 bits"},
      {"init = { bits = [1] }", "init: there are 1 bytes, but the buffer has 256"}};
  for (const auto& [text, error] : cases) {
    EXPECT_EQ(refusal("[buffers.a]\ndtype = 'u8'\nshape = [256]\n" + text +
                      "\n[tensor_maps.map]\nbuffer = 'a'\ndims = [16]\nbox = [16]"),
              "error: t.toml:6: buffers.a." + error);
  }
}

}  // namespace
}  // namespace gpusim::test
