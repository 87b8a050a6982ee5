// What each tool of a build is given under gpusim, in place of the arguments that the build chose.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace gpusim::cuda {

using Words = std::vector<std::string>;

/// Adds line information, and PTX for each target that is named.
Words adapt_nvcc(const Words& arguments);
/// Makes the cubin keep its PTX.
Words adapt_ptxas(const Words& arguments);
/// Puts the shared CUDA runtime in place of the static one. Throws InputError if it cannot.
Words adapt_linker(const Words& arguments);

/// Splits at blanks, but not within quotes or after a backslash, as tools read files of options.
Words split_words(std::string_view text);
/// None if the file cannot be read, which the tool itself will report.
Words words_in_file(const std::filesystem::path& file);

}  // namespace gpusim::cuda
