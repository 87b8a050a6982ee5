#include "sim/tools/cli/exit_status.h"

#include <csignal>
#include <iostream>

#include "sim/formats/report/text.h"

namespace gpusim::cli {

ExitStatus reporting_errors(const std::function<ExitStatus()>& command) {
  // So that a limit on file sizes fails a write, as a full disk does. Children inherit no handler.
  std::signal(SIGXFSZ, [](int) {});
  try {
    const ExitStatus status = command();
    if (!std::cout.flush()) throw InputError("cannot write to standard output");
    return status;
  } catch (const UnsupportedError& error) {
    std::cerr << describe_error(error);
    return kUnsupported;
  } catch (const Error& error) {
    std::cerr << describe_error(error);
  } catch (const std::bad_alloc&) {
    std::cerr << kOutOfMemory;
  } catch (const std::exception& error) {
    std::cerr << describe_error(Error(error.what()));
  }
  return kBadInput;
}

}  // namespace gpusim::cli
