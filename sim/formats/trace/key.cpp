#include "sim/formats/trace/key.h"

namespace gpusim {

Key Key::operator[](std::string_view name) const {
  return Key(*source_, (path_.empty() ? "" : path_ + ".") + std::string(name));
}

Key Key::operator[](std::size_t index) const {
  return Key(*source_, path_ + "[" + std::to_string(index) + "]");
}

void Key::fail(const std::string& cause) const {
  throw InputError(source_->file, line(), explain(cause));
}

void Key::unsupported(const std::string& cause) const {
  throw UnsupportedError(source_->file, line(), explain(cause));
}

int Key::line() const {
  for (std::string path = path_;;) {
    if (const auto found = source_->lines.find(path); found != source_->lines.end()) {
      return found->second;
    }
    if (path.empty()) return 0;
    const std::size_t last_part = path.find_last_of(".[");
    path.resize(last_part == std::string::npos ? 0 : last_part);
  }
}

std::string Key::explain(const std::string& cause) const {
  return path_.empty() ? cause : path_ + ": " + cause;
}

}  // namespace gpusim
