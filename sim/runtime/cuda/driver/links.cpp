// cuLink*, by which a program links code while it runs. The result here is PTX, not a cubin.
#include <fmt/core.h>

#include "sim/runtime/cuda/driver/driver.h"
#include "sim/runtime/cuda/host_objects.h"

namespace gpusim::cuda {
namespace {

void add_image(Driver& driver, Link& link, std::string_view image, const std::string& name,
               bool is_in_archive) {
  std::optional<DeviceCode> code = code_in(image.data(), image.size(), driver.target);
  require(code.has_value(), kInvalidImage);
  // Programs add libcudadevrt.a, say, whether they need it or not. A call into it would stop them.
  if (code->files.empty() && !is_in_archive)
    throw UnsupportedError(fmt::format("{}, which the program links, {}", name, code->lack));
  for (ptx::LinkInput& file : code->files)
    link.inputs.push_back({std::move(file.text), name, is_in_archive});
}

void add_to_link(Driver& driver, Handle handle, std::string_view bytes, const char* given_name) {
  Link& link = driver.links.at(handle);
  const std::string name = given_name != nullptr && *given_name != '\0'
                               ? given_name
                               : fmt::format("input {}", link.inputs.size() + 1);
  if (!is_host_code(bytes)) return add_image(driver, link, bytes, name, false);
  for (const std::string_view binary : linkable_binaries_in(bytes))
    add_image(driver, link, binary, name, is_archive(bytes));
}

}  // namespace

extern "C" {

Result cuLinkCreate_v2(unsigned count, const int* options, void** values, Handle* link) {
  return in_context([&](Driver& driver) {
    given(link) = &driver.links.add({.errors = JitOptions{count, options, values}.start_logs()});
  });
}

Result cuLinkAddData_v2(Handle link, int /*type*/, void* image, std::size_t size, const char* name,
                        unsigned /*count*/, const int* /*options*/, void** /*values*/) {
  return in_context([&](Driver& driver) {
    require(image != nullptr);
    add_to_link(driver, link, {static_cast<const char*>(image), size}, name);
  });
}

Result cuLinkAddFile_v2(Handle link, int /*type*/, const char* file, unsigned /*count*/,
                        const int* /*options*/, void** /*values*/) {
  return in_context([&](Driver& driver) { add_to_link(driver, link, read_image(file), file); });
}

Result cuLinkComplete(Handle link, void** image, std::size_t* size) {
  return in_context([&](Driver& driver) {
    Link& found = driver.links.at(link);
    try {
      found.result = ptx::link_files(found.inputs);
    } catch (const InputError& error) {
      refuse_ptx(driver, error, found.errors);
    }
    given(image) = found.result.data();
    offer(size, found.result.size() + 1);
  });
}

Result cuLinkDestroy(Handle link) {
  return in_context([&](Driver& driver) { driver.links.remove(link); });
}
}

}  // namespace gpusim::cuda
