// NumPy's .npy files, versions 1 to 3.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <span>

#include "gpusim/report.h"

namespace gpusim {

/// Opens a file at its first element. Throws InputError unless it holds a whole array of this type
/// and shape; a flat array may stand for any shape with as many elements, and the reverse.
std::ifstream open_npy(const std::filesystem::path& path, DType dtype,
                       std::span<const std::uint64_t> shape);

/// The file appears whole or not at all.
void write_npy(const std::filesystem::path& path, const BufferContents& buffer);

}  // namespace gpusim
