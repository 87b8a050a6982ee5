// If some inputs are unwritten, the product is computed a second time with NaN in their place. The
// NaNs of that result are the elements that depend on them.
#include "sim/runtime/cuda/blas/product.h"

#include <Eigen/Core>
#include <algorithm>
#include <complex>
#include <numbers>

#include "sim/core/base/bytes.h"
#include "sim/runtime/cuda/driver/api.h"
#include "sim/runtime/cuda/library_call.h"

namespace gpusim::blas {
namespace {

using cuda::Operand;
using cuda::OperandBytes;
using cuda::OperandMemory;
using Eigen::Index;
using Complex = std::complex<double>;

template <class Number>
using Values = Eigen::Matrix<Number, Eigen::Dynamic, Eigen::Dynamic>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// ---- Between bytes and numbers ----

std::uint64_t column_bytes(const Matrix& matrix) {
  return round_up(std::uint64_t{element_bits(matrix.type)} * matrix.rows, 8) / 8;
}

Operand operand_of(OperandMemory& memory, const Matrix& matrix, std::int64_t batch) {
  const std::int64_t bits = element_bits(matrix.type);
  // Unsigned, since the program's stride may overflow.
  const auto bytes_of = [&](std::uint64_t elements) {
    return bits < 8 ? elements / (8 / bits) : elements * (bits / 8);
  };
  Operand operand{matrix.name,
                  matrix.address + batch * bytes_of(matrix.batch_stride),
                  column_bytes(matrix),
                  static_cast<std::uint64_t>(matrix.columns),
                  bytes_of(matrix.leading),
                  std::max(part_bits(matrix.type) / 8, 1U)};
  if (matrix.is_list) {
    const Operand pointer{.name = "a pointer of its batch",
                          .address = matrix.address + batch * sizeof(Address),
                          .run_bytes = sizeof(Address),
                          .alignment = sizeof(Address)};
    operand.address = load_as<Address>(memory.read(pointer).values.data());
  }
  return operand;
}

/// The row and column of element number `index`.
std::pair<Index, Index> place_in_tiles(const Matrix& matrix, Index index) {
  const Index tile = index / 512;
  const Index across = matrix.columns / 4;
  return {tile / across * 128 + index / 4 % 4 * 32 + index / 16 % 32,
          tile % across * 4 + index % 4};
}

/// Calls `visit(element, bytes of its column, its row)` for each element, in the order of memory.
template <class Numbers, class Bytes, class Visit>
void each_element(const Matrix& matrix, Numbers& values, Bytes& bytes, Visit visit) {
  const std::uint64_t size = column_bytes(matrix);
  for (Index stored = 0; stored < matrix.columns && size != 0; ++stored) {
    const Index column = matrix.is_reversed ? matrix.columns - 1 - stored : stored;
    const std::span run(&bytes[stored * size], size);
    for (Index row = 0; row < matrix.rows; ++row) {
      const auto [down, across] = matrix.is_tiled
                                      ? place_in_tiles(matrix, stored * matrix.rows + row)
                                      : std::pair(row, column);
      visit(matrix.is_transposed ? values(across, down) : values(down, across), run, row);
    }
  }
}

template <class Number>
Values<Number> decode(const Matrix& matrix, const std::vector<std::byte>& bytes) {
  Values<Number> values(matrix.seen_rows(), matrix.seen_columns());
  each_element(matrix, values, bytes, [&](Number& value, auto run, Index row) {
    if constexpr (std::is_same_v<Number, Complex>) {
      const double imaginary = load_part(matrix.type, run, 2 * row + 1);
      value = {load_part(matrix.type, run, 2 * row), matrix.is_conjugated ? -imaginary : imaginary};
    } else {
      value = load_part(matrix.type, run, row);
    }
  });
  return values;
}

template <class Number>
std::vector<std::byte> encode(const Matrix& matrix, const Values<Number>& values) {
  std::vector<std::byte> bytes(column_bytes(matrix) * matrix.columns);
  each_element(matrix, values, bytes, [&](const Number& value, auto run, Index row) {
    if constexpr (std::is_same_v<Number, Complex>) {
      store_part(matrix.type, run, 2 * row, value.real());
      store_part(matrix.type, run, 2 * row + 1, value.imag());
    } else {
      store_part(matrix.type, run, row, value);
    }
  });
  return bytes;
}

/// The bytes that hold an element, and its bits in each.
template <class Byte>
std::pair<std::span<Byte>, std::byte> bits_at(Type type, std::span<Byte> run, Index row) {
  if (type == Type::kBit) return {run.subspan(row / 8, 1), std::byte{1} << row % 8};
  if (type == Type::kE2m1) return {run.subspan(row / 2, 1), std::byte{15} << row % 2 * 4};
  const unsigned bytes = element_bits(type) / 8;
  return {run.subspan(row * bytes, bytes), ~std::byte{}};
}

/// NaN for a suspect element, and 1 for any other.
Values<double> decode_doubt(const Matrix& matrix, const std::vector<std::byte>& suspect) {
  Values<double> doubt = Values<double>::Ones(matrix.seen_rows(), matrix.seen_columns());
  if (suspect.empty()) return doubt;
  each_element(matrix, doubt, suspect, [&](double& value, auto run, Index row) {
    const auto [bytes, bits] = bits_at(matrix.type, run, row);
    for (const std::byte byte : bytes) value = (byte & bits) != std::byte{} ? kNan : value;
  });
  return doubt;
}

std::vector<std::byte> encode_doubt(const Matrix& matrix, const Values<double>& doubt) {
  std::vector<std::byte> suspect(column_bytes(matrix) * matrix.columns);
  each_element(matrix, doubt, suspect, [&](double value, auto run, Index row) {
    const auto [bytes, bits] = bits_at(matrix.type, run, row);
    for (std::byte& byte : bytes) byte |= std::isnan(value) ? bits : std::byte{};
  });
  return suspect;
}

// ---- The arithmetic. Every step passes NaN on. ----

/// cuBLAS's GELU is x * (1 + tanh(kGeluScale * (x + kGeluCubic * x^3))) / 2.
constexpr double kGeluScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kGeluCubic = 0.044715;

double gelu_tanh(double x) { return std::tanh(kGeluScale * (x + kGeluCubic * x * x * x)); }
double gelu(double x) { return x * (1 + gelu_tanh(x)) / 2; }
double gelu_slope(double x) {
  const double bend = gelu_tanh(x);
  return (1 + bend + x * (1 - bend * bend) * kGeluScale * (1 + 3 * kGeluCubic * x * x)) / 2;
}

void apply(Values<double>& values, double (*function)(double)) {
  for (double& value : std::span(values.data(), values.size())) value = function(value);
}

Values<double> greatest_magnitude(const Values<double>& values) {
  double greatest = 0;
  for (const double value : std::span(values.data(), values.size()))
    greatest = std::abs(value) > greatest || std::isnan(value) ? std::abs(value) : greatest;
  return Values<double>::Constant(1, 1, greatest);
}

/// One product of a batch, from the inputs that have been read.
template <class Number>
class Evaluation {
 public:
  using Inputs = std::map<Input, Values<Number>>;

  Evaluation(const Product& product, Inputs inputs) : product_(product), in_(std::move(inputs)) {
    const Matrix& result = product.outputs.at(Output::kD);
    Values<Number>& d = out_[Output::kD] =
        Values<Number>::Zero(result.seen_rows(), result.seen_columns());
    if (in_.contains(Input::kA)) {
      if (wants(Output::kRowSumsOfA)) out_[Output::kRowSumsOfA] = in_[Input::kA].rowwise().sum();
      if (wants(Output::kColumnSumsOfB))
        out_[Output::kColumnSumsOfB] = in_[Input::kB].colwise().sum().transpose();
      d.noalias() = scale(in_[Input::kA], Input::kScaleA) * scale(in_[Input::kB], Input::kScaleB);
      scale(d, Input::kAlpha);
    }
    if (in_.contains(Input::kC)) scale(scale(in_[Input::kC], Input::kScaleC), Input::kBeta);
    add(d, Input::kC);
    if constexpr (std::is_same_v<Number, double>) finish(d);
  }

  const Values<Number>& operator[](Output output) const { return out_.at(output); }

 private:
  bool wants(Output output) const { return product_.outputs.contains(output); }

  /// Calls `change(element, the input's element for it)`, if there is such an input.
  template <class Change>
  Values<Number>& spread(Values<Number>& values, Input input, Change change) const {
    if (!in_.contains(input) || values.size() == 0) return values;
    const Values<Number>& from = in_.at(input);
    const Matrix& matrix = product_.inputs.at(input);
    for (Index column = 0; column < values.cols(); ++column) {
      const Number* source = &from(0, std::min(column / matrix.shared_columns, from.cols() - 1));
      for (Index row = 0; row < values.rows(); ++row)
        change(values(row, column), source[std::min(row / matrix.shared_rows, from.rows() - 1)]);
    }
    return values;
  }

  Values<Number>& scale(Values<Number>& values, Input factors) const {
    return spread(values, factors, [](Number& value, Number factor) { value *= factor; });
  }

  void add(Values<Number>& values, Input addends) const {
    spread(values, addends, [](Number& value, Number addend) { value += addend; });
  }

  void finish(Values<double>& d) {
    add(d, Input::kBias);
    if (wants(Output::kAux)) {
      Values<double>& aux = out_[Output::kAux] = d;
      if (product_.activation == Activation::kRelu)
        apply(aux, [](double x) { return x >= 0 ? 1 : x < 0 ? 0 : x; });
      if (wants(Output::kGreatestOfAux)) out_[Output::kGreatestOfAux] = greatest_magnitude(aux);
      scale(aux, Input::kScaleAux);
    }
    if (product_.activation == Activation::kRelu) apply(d, [](double x) { return x < 0 ? 0 : x; });
    if (product_.activation == Activation::kGelu) apply(d, gelu);
    if (product_.activation == Activation::kGeluGradient) apply(in_[Input::kAux], gelu_slope);
    spread(d, Input::kAux,
           [](double& value, double slope) { value = slope == 0 ? 0 : value * slope; });
    if (wants(Output::kRowSumsOfD)) out_[Output::kRowSumsOfD] = d.rowwise().sum();
    if (wants(Output::kGreatestOfD)) out_[Output::kGreatestOfD] = greatest_magnitude(d);
    scale(d, Input::kScaleD);
  }

  const Product& product_;
  Inputs in_;
  std::map<Output, Values<Number>> out_;
};

// ---- One task ----

template <class Number>
void multiply(OperandMemory& memory, const Product& product, std::int64_t batch) {
  typename Evaluation<Number>::Inputs inputs;
  std::map<Input, std::vector<std::byte>> suspect;
  const auto is_zero = [&](Input factor) { return (inputs.at(factor).array() == Number{}).all(); };
  const bool sums_inputs = product.outputs.contains(Output::kRowSumsOfA) ||
                           product.outputs.contains(Output::kColumnSumsOfB);
  // alpha and beta come first. What one of them multiplies by zero is not read.
  for (const auto& [input, matrix] : product.inputs) {
    if (input == Input::kC && is_zero(Input::kBeta)) continue;
    if ((input == Input::kA || input == Input::kB) && is_zero(Input::kAlpha) && !sums_inputs)
      continue;
    OperandBytes bytes{matrix.held};
    if (matrix.held.empty()) {
      Operand operand = operand_of(memory, matrix, batch);
      operand.may_be_overwritten = input == Input::kC;
      bytes = memory.read(operand);
    }
    inputs[input] = decode<Number>(matrix, bytes.values);
    suspect[input] = std::move(bytes.suspect);
  }

  std::map<Output, Operand> targets;
  for (const auto& [output, matrix] : product.outputs)
    memory.check_reach(targets[output] = operand_of(memory, matrix, batch), true);
  const Evaluation<Number> results(product, std::move(inputs));
  std::optional<Evaluation<double>> doubts;
  if (std::ranges::any_of(suspect, [](const auto& entry) { return !entry.second.empty(); })) {
    Evaluation<double>::Inputs doubtful;
    for (const auto& [input, bits] : suspect)
      doubtful[input] = decode_doubt(product.inputs.at(input), bits);
    doubts.emplace(product, std::move(doubtful));
  }
  for (const auto& [output, matrix] : product.outputs) {
    OperandBytes bytes{encode(matrix, results[output])};
    if (doubts) bytes.suspect = encode_doubt(matrix, (*doubts)[output]);
    memory.write(targets[output], bytes);
  }
}

}  // namespace

Matrix Matrix::column(const char* name, Type type, const void* pointer, std::int64_t count) {
  return {name, type, address_of(pointer), count, 1, count};
}

Matrix Matrix::scalar(const char* name, Type type, const void* pointer, bool is_on_device) {
  require(pointer != nullptr, "{} is null", name);
  Matrix matrix = column(name, type, pointer);
  const auto* bytes = static_cast<const std::byte*>(pointer);
  if (!is_on_device) matrix.held.assign(bytes, bytes + element_bits(type) / 8);
  return matrix;
}

void Matrix::validate() const {
  constexpr std::int64_t kLongest = std::int64_t{1}
                                    << 48;  // So that sizes in bits cannot overflow.
  require(std::min(rows, columns) >= 0 && std::max({rows, columns, leading}) <= kLongest,
          "{} has {} rows and {} columns, {} elements apart", name, rows, columns, leading);
  require(leading >= rows, "the leading dimension of {} is {}, but must be at least {}", name,
          leading, rows);
}

void submit(const char* function, cuda::Handle stream, std::vector<Product> products) {
  std::erase_if(products, [](const Product& product) {
    const Matrix& result = product.outputs.at(Output::kD);
    return product.batch == 0 || result.rows == 0 || result.columns == 0;
  });
  if (products.empty()) return;
  enter_context();
  const cuda::Result result = cuda::gpusim_submit_library_call(
      stream, function, [products = std::move(products)](OperandMemory& memory) {
        for (const Product& product : products) {
          const auto one = is_complex(product.outputs.at(Output::kD).type) ? multiply<Complex>
                                                                           : multiply<double>;
          for (std::int64_t batch = 0; batch < product.batch; ++batch) one(memory, product, batch);
        }
      });
  if (result != cuda::kSuccess)
    throw Refusal{Status::kExecutionFailed, cuda::gpusim_runtime_error_text(result, false)};
}

}  // namespace gpusim::blas
