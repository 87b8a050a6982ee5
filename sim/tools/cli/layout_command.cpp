#include "sim/tools/cli/layout_command.h"

#include <iostream>

#include "gpusim/error.h"
#include "sim/core/base/files.h"
#include "sim/isa/layout/catalogue.h"
#include "sim/isa/layout/picture.h"
#include "sim/tools/cli/output_path.h"

namespace gpusim::cli {

ExitStatus layout_command(const LayoutRequest& request) {
  if (request.list) {
    std::cout << (request.json ? layout::list_json() : layout::list_text());
    return kClean;
  }
  if (request.name.empty()) {
    throw InputError("name a layout, such as ldmatrix.x4.trans; --list has them all");
  }
  const layout::Layout found = layout::find_layout(request.name);
  if (request.svg_file) {
    check_output_path(*request.svg_file);
    write_file(*request.svg_file, to_svg(found));
  }
  std::cout << (request.json ? to_json(found) : to_text(found));
  return kClean;
}

}  // namespace gpusim::cli
