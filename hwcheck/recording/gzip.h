#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace gpusim::hwcheck {

/// One gzip member. A file may hold any number of them, one after another.
std::string gzip(std::string_view text);

/// Reads a compressed or a plain file. Throws InputError if it is damaged or cut short.
void for_each_line(const std::filesystem::path& file,
                   const std::function<void(std::string)>& visit);

}  // namespace gpusim::hwcheck
