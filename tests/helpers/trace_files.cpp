#include "tests/helpers/trace_files.h"

namespace gpusim::test {

std::string module_with(std::string_view parameters, std::string_view body) {
  return ".version 8.3\n.target sm_80\n.address_size 64\n.visible .entry k(" +
         std::string(parameters) + ")\n{ .reg .b32 %r<8>; .reg .b64 %rd<8>; .reg .pred %p<2>;\n" +
         std::string(body) + "\nret;\n}\n";
}

std::string npy_bytes(std::string_view header, std::string_view data, int version) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return std::string("\x93NUMPY") + static_cast<char>(version) + '\0' + length +
         std::string(header) + std::string(data);
}

TraceFiles::TraceFiles() { scratch.write("idle.ptx", module_with("", "")); }

std::string TraceFiles::write_trace(const std::string& rest) const {
  return scratch.write("t.toml", kTraceHead + rest);
}

Report TraceFiles::run_trace(const std::string& rest, const RunOptions& options) const {
  return run(read_trace(write_trace(rest)), options);
}

std::string TraceFiles::refusal_of_file(const std::string& path) const {
  try {
    run(read_trace(path));
  } catch (const InputError& error) {
    return "error: " + scratch.relative(error.what());
  } catch (const UnsupportedError& error) {
    return "unsupported: " + scratch.relative(error.what());
  }
  return "accepted";
}

}  // namespace gpusim::test
