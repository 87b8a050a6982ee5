// What the caller of a launch knows about its pointers, and the kernel's code does not say.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/core/machine/strided_view.h"

namespace gpusim {

/// By operation: the parameter that its address is an offset from, where that is certain.
using AddressParameters = std::vector<std::optional<std::uint16_t>>;

struct TensorArguments {
  struct Tensor {
    std::string_view name;  ///< As in "tensor 'x'".
    StridedView view;
    std::optional<std::uint16_t> parameter;  ///< None for the tensor of a descriptor.
  };

  std::vector<Tensor> tensors;
  std::shared_ptr<const AddressParameters> parameters;  ///< Empty if the front end cannot tell.
  /// The kernel gets every address of a tensor from these, and makes none from a number.
  bool are_all_pointers = false;
  /// It has an atomic that may stand for one on a narrower element.
  bool updates_whole_words = false;
};

}  // namespace gpusim
