// NumPy's .npy files, versions 1 to 3.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <span>
#include <vector>

#include "gpusim/report.h"

namespace gpusim {

/// Gives the elements little-endian and in C order, however the file has them.
class NpyReader {
 public:
  /// Throws InputError unless the file holds a whole array of this type and shape; a flat array may
  /// stand for any shape with as many elements, and the reverse.
  NpyReader(const std::filesystem::path& path, DType dtype, std::span<const std::uint64_t> shape);

  /// Fills `piece` with the next elements. False if the file fails.
  bool read(std::span<std::byte> piece);

 private:
  bool read_stored(std::span<std::byte> bytes);
  bool read_transposed(std::span<std::byte> piece);

  std::ifstream stream_;
  unsigned element_bytes_;
  bool is_big_endian_ = false;
  // Only for Fortran order, in which the first index runs fastest.
  std::vector<std::uint64_t> fortran_shape_;
  std::vector<std::uint64_t> next_index_;
  std::vector<std::byte> stored_;
};

/// The file appears whole or not at all.
void write_npy(const std::filesystem::path& path, const BufferContents& buffer);

}  // namespace gpusim
