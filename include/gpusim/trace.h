// A trace as plain data: memory, the code that runs on it, and what must come out. The members are
// the keys of docs/trace-format.md. Read one from a file, or build it:
//
//   Trace trace{.arch = "sm_80"};
//   trace.buffers.push_back({.name = "x", .dtype = DType::kF32, .shape = {256}, .init = Iota{}});
//   trace.launches.push_back({.module = "scale.ptx", .block = {256}, .args = {"x", 0.5}});
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "gpusim/dim3.h"
#include "gpusim/dtype.h"
#include "gpusim/finding.h"
#include "gpusim/tensor_map.h"

namespace gpusim {

/// An integer too large for std::int64_t is given in two's complement.
using Number = std::variant<std::int64_t, double>;

/// Three ways to give every element of a buffer, in C order.
struct NpyFile {
  std::filesystem::path path;
};
using Numbers = std::vector<Number>;
using Bytes = std::vector<std::byte>;
using Values = std::variant<NpyFile, Numbers, Bytes>;

struct Zeros {};
struct Iota {};
struct Uninitialized {};
struct Random {
  struct Range {
    std::int64_t min = 0;
    std::int64_t max = 0;
  };
  std::uint64_t seed = 0;
  std::optional<Range> range;
};
using Init = std::variant<Zeros, Iota, Uninitialized, Random, Values>;

/// Accepts abs(got - want) <= atol + rtol * abs(want), and a NaN for a NaN.
struct Tolerance {
  double rtol = 0;
  double atol = 0;
};

struct BufferAddress {
  std::string buffer;
  std::int64_t offset = 0;  ///< In bytes.
};

/// An address that is stored in a buffer after `init`.
struct Pointer {
  std::uint64_t at = 0;  ///< In bytes.
  BufferAddress target;
};

/// The 128 bytes of a tensor map, which are stored in a buffer after `init`.
struct StoredMap {
  std::uint64_t at = 0;  ///< In bytes.
  std::string map;
};

enum class BufferSpace { kGlobal, kShared };

struct Buffer {
  std::string name;
  DType dtype = DType::kU8;
  std::vector<std::uint64_t> shape;
  Init init;
  std::vector<Pointer> pointers;
  std::optional<Values> expect;
  std::optional<Tolerance> tolerance;  ///< Without one, `expect` is compared bit for bit.
  std::vector<StoredMap> tensor_maps;
  BufferSpace space = BufferSpace::kGlobal;  ///< Only a launch's `code` can use a shared buffer.
  bool per_block = false;  ///< The first dimension of this shared buffer counts the blocks.
  std::string variable;    ///< Makes the buffer this variable of the launches' module.
};

struct TensorMap {
  std::string name;
  std::string buffer;
  TensorMapSpec spec;  ///< Its `address` counts from the start of `buffer`.
};

struct Field {
  std::uint64_t at = 0;
  std::variant<Number, std::string, BufferAddress> value;
  std::optional<DType> dtype;  ///< Which a number needs.
};

/// Zero wherever it has no field.
struct Struct {
  std::uint64_t size = 0;
  std::vector<Field> fields;
};

/// A string is the name of a buffer or of a tensor map.
using Argument = std::variant<Number, std::string, BufferAddress, Struct>;

/// Where a launch runs, and what it waits for. By default that is the launch before it.
struct LaunchPlace {
  static constexpr unsigned kMostDevices = 16;

  std::string name;    ///< For other launches' `after`.
  std::string stream;  ///< Streams wait for each other only through `after`.
  unsigned device = 0;
  std::vector<std::string> after;  ///< The names of earlier launches.
  bool dependent = false;  ///< It may start before the last launch of its stream has finished.
};

struct Launch {
  std::filesystem::path module;
  std::optional<std::string> module_text;  ///< If given, `module` only names it in reports.
  std::string kernel;                      ///< May be empty where the module has one kernel.
  Dim3 grid;
  Dim3 block;
  std::optional<Dim3> cluster;  ///< Default: what the kernel declares, else none.
  std::uint64_t shared_bytes = 0;
  std::vector<Argument> args;
  std::optional<std::string> code;  ///< Instructions, in place of `module`, `kernel` and `args`.
  std::vector<std::string> show;    ///< Registers and buffers that `code` leaves results in.
  std::map<std::string, Values> expect;  ///< Of registers, thread by thread.
  /// Checks `module` as `code` is checked: a value that no instruction reads counts as a result.
  bool hand_written = false;
  std::optional<std::uint64_t> stack_bytes;  ///< As cudaLimitStackSize. Default: 1,024.
  LaunchPlace place;
};

/// Where a trace was written, so that errors can point there. Empty for one built in code.
struct TraceSource {
  std::string file;
  std::map<std::string, int> lines;  ///< By key, such as "launch[0].args".
};

struct Trace {
  std::string arch;
  std::string about;
  std::vector<Buffer> buffers;
  std::vector<TensorMap> tensor_maps;
  std::vector<Launch> launches;
  /// Empty: no error is expected. Otherwise: at least one error of one of these kinds.
  std::vector<FindingKind> expected_findings;
  TraceSource source;
  /// These two stand in where RunOptions has 0.
  unsigned sms = 0;
  std::uint64_t sample = 0;
};

/// Paths in the result include the file's folder. Throws InputError or UnsupportedError.
Trace read_trace(const std::filesystem::path& file);

}  // namespace gpusim
