// What passes between expand_code() and the generator of one instruction set.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gpusim/trace.h"
#include "sim/formats/snippet/expression.h"
#include "sim/formats/trace/code_lines.h"
#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/key.h"

namespace gpusim::snippet {

/// A name of the trace that code may use as an address.
struct Symbol {
  std::string_view name;
  const Buffer* shared = nullptr;  ///< Null for what lies in global memory.
  std::string source;      ///< The global buffer that a shared one is filled from, if there is one.
  bool is_result = false;  ///< A shared buffer is copied out, to the global buffer of its name.
};

/// Of a shared buffer, in one block.
inline std::uint64_t block_bytes(const Buffer& buffer) {
  return byte_size(buffer) / (buffer.per_block ? buffer.shape.front() : 1);
}

using Symbols = std::unordered_map<std::string_view, Symbol>;

struct RegisterRequest {
  std::string name;
  std::string buffer;  ///< Gets an element for each thread of each block.
  Key key;
};

struct Request {
  const Trace& trace;
  const Launch& launch;
  const Symbols& symbols;
  std::string file;  ///< For errors in the code.
  CodeLines lines;
  LaunchShape shape;
  std::vector<RegisterRequest> registers;
  std::string counters;  ///< A buffer that the kernel may name: a zeroed word for each block.
};

struct RegisterType {
  DType dtype = DType::kU8;
  unsigned elements = 1;  ///< More than one where no dtype is wide enough.
};

struct GeneratedKernel {
  std::string module_text;
  std::vector<std::string> arguments;  ///< Buffers and tensor maps, each passed as an address.
  std::uint64_t shared_bytes = 0;
  std::vector<RegisterType> registers;  ///< One for each of Request::registers.
  std::vector<Buffer> tables;           ///< Further buffers, which only this kernel reads.
};

}  // namespace gpusim::snippet
