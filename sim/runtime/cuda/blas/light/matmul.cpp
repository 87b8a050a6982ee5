// From cuBLASLt's descriptors to a product. It refuses what cuBLASLt 13.1 refuses on an H200, as
// far as that is known. Blackwell's scales for blocks follow cuBLAS's manual alone.
#include <algorithm>
#include <array>

#include "sim/core/base/bytes.h"
#include "sim/runtime/cuda/blas/light/descriptors.h"
#include "sim/runtime/cuda/blas/product.h"
#include "sim/runtime/cuda/driver/api.h"

namespace gpusim::blas {
namespace {

/// The bits of cublasLtEpilogue_t.
enum Epilogue : int {
  kRelu = 2,
  kBias = 4,
  kReluGradient = 8,
  kBiasGradient = 16,
  kGelu = 32,
  kGeluGradient = 64,
  kAux = 128,
  kBiasGradientOfA = 256,
  kBiasGradientOfB = 512,
};

/// cublasLtMatmulHeuristicResult_t.
struct Advice {
  std::array<std::uint64_t, 8> algorithm{};
  std::size_t workspace_bytes = 0;
  Status status = Status::kSuccess;
  float waves = 1;
  std::array<int, 4> reserved{};
};

struct Layouts {
  const Layout *a, *b, *c, *d;
};

/// As in 90 for sm_90.
int gpu_generation() {
  constexpr int kMajor = 75;
  return 10 * device_attribute(kMajor) + device_attribute(kMajor + 1);
}

/// It has no address yet.
Matrix matrix_in(const char* name, const Layout& layout, Operation operation = Operation::kPlain) {
  require(layout.order >= 0 && layout.order <= Layout::kLastTiled, "{} has no such order", name);
  if (layout.order > Layout::kByRows)
    cuda::gpusim_not_modelled("cublasLtMatmul with a tiled order");
  if (layout.plane_offset != 0)
    cuda::gpusim_not_modelled("cublasLtMatmul with planar complex numbers");
  const bool by_rows = layout.order == Layout::kByRows;
  Matrix matrix{.name = name,
                .type = layout.type,
                .rows = by_rows ? layout.columns : layout.rows,
                .columns = by_rows ? layout.rows : layout.columns,
                .leading = layout.leading,
                .batch_stride = layout.batch_stride,
                .is_list = layout.is_list != 0,
                .is_transposed = is_transposing(operation) != by_rows,
                .is_conjugated = operation == Operation::kConjugateTranspose};
  return matrix;
}

/// Checks the descriptors, and makes a product of them that lacks only the call's own pointers.
class Plan {
 public:
  Plan(const void* handle, const Matmul* matmul, Layouts layouts)
      : matmul_(given(matmul)),
        a_(product_.inputs[Input::kA] = matrix_in("A", given(layouts.a), matmul_.op_a)),
        b_(product_.inputs[Input::kB] = matrix_in("B", given(layouts.b), matmul_.op_b)),
        c_(product_.inputs[Input::kC] =
               matrix_in("C", given(layouts.c != nullptr ? layouts.c : layouts.d))),
        d_(product_.outputs[Output::kD] = matrix_in("D", given(layouts.d))) {
    if (handle == nullptr) throw Refusal{Status::kNotInitialized, "its handle is null"};
    product_.batch = layouts.d->batch;
    for (const Layout* layout : {layouts.a, layouts.b, layouts.c, layouts.d}) {
      require(layout == nullptr || (layout->batch == product_.batch && layout->batch >= 0),
              "the layouts must agree on the size of the batch");
    }
    check_shapes();
    if (c_.leading == 0) {  // One column stands for all.
      c_.columns = 1;
      c_.leading = c_.rows;
    }
    for (const Matrix* matrix : {&a_, &b_, &c_, &d_}) matrix->validate();
    check_types();
    if (is_narrow(a_.type)) check_fp8();
    add_scales();
    if (matmul_.epilogue != Matmul::kNoEpilogue) add_epilogue();
  }

  Product with(const void* alpha, const void* a, const void* b, const void* beta, const void* c,
               const void* d) && {
    a_.address = address_of(a);
    b_.address = address_of(b);
    c_.address = address_of(c);
    d_.address = address_of(d);
    require_support(
        !is_narrow(a_.type) || (a_.address | b_.address | d_.address) % kFp8Alignment == 0,
        "with floats of 8 bits, the matrices must be aligned to 16 bytes");
    require(block_of(matmul_.scale_a.mode) == 0 ||
                (matmul_.scale_a.pointer != nullptr && matmul_.scale_b.pointer != nullptr),
            "its scale modes need the scales of A and B");
    require(!has(kAux) || matmul_.aux != nullptr, "its epilogue needs an auxiliary matrix");
    require(!has(kAnyBias) || matmul_.bias != nullptr, "its epilogue needs a bias");
    require(has(kAnyBias) || matmul_.bias == nullptr, "it has a bias, and its epilogue uses none");

    const bool on_device = matmul_.pointer_mode == PointerMode::kDevice;
    product_.inputs[Input::kBeta] = Matrix::scalar("beta", matmul_.scalars, beta, on_device);
    Matrix& factors = product_.inputs[Input::kAlpha];
    if (matmul_.pointer_mode == PointerMode::kAlphaVectorHostBeta) {
      factors = Matrix::column("alpha", matmul_.scalars, alpha, m());
      factors.batch_stride = matmul_.alpha_stride;
    } else {
      factors = Matrix::scalar("alpha", matmul_.scalars, alpha, on_device);
    }
    return std::move(product_);
  }

 private:
  static constexpr int kAnyBias = kBias | kBiasGradient | kBiasGradientOfA | kBiasGradientOfB;
  static constexpr std::int64_t kFp8Alignment = 16;
  /// How many elements in a row share a scale, and the unit of a mask's leading dimension.
  static constexpr std::int64_t kRun = 128;

  std::int64_t m() const { return d_.seen_rows(); }
  std::int64_t n() const { return d_.seen_columns(); }
  std::int64_t k() const { return a_.seen_columns(); }
  bool has(int bits) const { return (matmul_.epilogue & bits) != 0; }

  void check_shapes() const {
    require(a_.seen_rows() == m() && b_.seen_rows() == k() && b_.seen_columns() == n(),
            "it multiplies {} x {} by {} x {}, but D is {} x {}", a_.seen_rows(), k(),
            b_.seen_rows(), b_.seen_columns(), m(), n());
    require(c_.rows == d_.rows && c_.columns == d_.columns && c_.is_transposed == d_.is_transposed,
            "C and D must have the same shape and order");
    require_support(matmul_.op_c == Operation::kPlain && matmul_.fill_mode == Matmul::kFullMatrix,
                    "C can be neither transposed nor triangular");
  }

  /// 0 unless the scales are Blackwell's.
  static std::int64_t block_of(Scales::Mode mode) {
    return mode == Scales::kBlocksOf16 ? 16 : mode == Scales::kBlocksOf32 ? 32 : 0;
  }

  bool has_wide_result() const {
    return d_.type == c_.type &&
           (c_.type == Type::kF16 || c_.type == Type::kBf16 || c_.type == Type::kF32);
  }

  std::optional<Type> scalars_for_fp8() const {
    const bool has_e5m2 = a_.type == Type::kE5m2 || b_.type == Type::kE5m2;
    const bool has_halves = c_.type == Type::kF16 || c_.type == Type::kBf16;
    const bool result_fits =
        has_wide_result() ||
        (has_halves && (d_.type == Type::kE4m3 || (d_.type == Type::kE5m2 && has_e5m2)));
    const bool factors_fit = is_fp8(b_.type) && (a_.type == Type::kE4m3 || b_.type == Type::kE4m3);
    return result_fits && factors_fit ? std::optional(Type::kF32) : std::nullopt;
  }

  void check_types() const {
    const Compute compute = compute_named(matmul_.compute);
    std::optional<Type> scalars;
    if (is_fp8(a_.type) && compute == Compute::kF32) {
      scalars = scalars_for_fp8();
    } else if (a_.type == Type::kE2m1 && b_.type == Type::kE2m1 && compute == Compute::kF32) {
      if (has_wide_result() && gpu_generation() >= 100) scalars = Type::kF32;
    } else if (a_.type == b_.type && c_.type == d_.type) {
      const bool is_quantized =
          compute == Compute::kI32 && a_.type == Type::kI8 && d_.type == Type::kI8;
      scalars = is_quantized ? Type::kF32 : scalar_type(compute, a_.type, d_.type);
    }
    if (!scalars && a_.type > Type::kE5m2 && gpu_generation() >= 100)
      cuda::gpusim_not_modelled("cublasLtMatmul with these floats of fewer than 8 bits");
    require_support(scalars.has_value(), "cuBLASLt has no product of these types");
    require(matmul_.scalars == *scalars, "its scale type must be cudaDataType {}",
            static_cast<int>(*scalars));

    const PointerMode mode = matmul_.pointer_mode;
    require(mode >= PointerMode::kHost && mode <= PointerMode::kAlphaVectorHostBeta,
            "{} is no cublasLtPointerMode_t", static_cast<int>(mode));
    require_support(
        mode < PointerMode::kVectors ||
            (mode == PointerMode::kAlphaVectorHostBeta && d_.type == Type::kI8),
        "alpha can be a vector only for a result of 8-bit integers, and with beta on the host");
  }

  void check_fp8() const {
    const int generation = gpu_generation();
    require_support(generation >= 89, "floats of 8 bits need sm_89 or later");
    require_support(generation >= 100 || (a_.is_transposed && !b_.is_transposed),
                    "with floats of 8 bits, A must be transposed, and B must not");
    for (const Matrix* matrix : {&a_, &b_, &c_, &d_}) {
      require_support(
          (matrix->rows | matrix->leading) * part_bits(matrix->type) / 8 % kFp8Alignment == 0,
          "with floats of 8 bits, columns and their distances must be multiples of 16 bytes");
    }
  }

  /// For A if it has `extent` rows. Those of B are the transpose of that.
  Matrix scales_of(const char* name, Scales scales, std::int64_t extent) const {
    const std::int64_t runs = round_up(k(), kRun) / kRun;
    Matrix matrix = Matrix::column(name, Type::kF32, scales.pointer,
                                   scales.mode == Scales::kScalar ? 1 : extent);
    if (const std::int64_t block = block_of(scales.mode); block != 0) {
      matrix.type = block == 16 ? Type::kUe4m3 : Type::kUe8m0;
      matrix.rows = matrix.leading = round_up(extent, kRun);
      matrix.columns = round_up(k(), 4 * block) / block;
      matrix.shared_columns = block;
      matrix.is_tiled = true;
    } else if (scales.mode == Scales::kRuns) {
      matrix.columns = runs;
      matrix.shared_columns = kRun;
    } else if (scales.mode == Scales::kTiles) {
      matrix.rows = runs;
      matrix.columns = round_up(extent, kRun) / kRun;
      matrix.leading = round_up(runs, 4);
      matrix.is_transposed = true;
      matrix.shared_rows = matrix.shared_columns = kRun;
    }
    return matrix;
  }

  /// Floats of 4 bits take a ue4m3 for every 16, and those of 8 bits a ue8m0 for every 32.
  void check_block_scales() const {
    const Scales of_a = matmul_.scale_a;
    const Scales of_b = matmul_.scale_b;
    require_support(gpu_generation() >= 100, "scales for blocks of 16 or 32 need sm_100 or later");
    const bool is_known = is_narrow(a_.type) && has_wide_result() && a_.is_transposed &&
                          !b_.is_transposed && block_of(of_a.mode) == (is_fp8(a_.type) ? 32 : 16) &&
                          of_a.mode == of_b.mode;
    if (!is_known)
      cuda::gpusim_not_modelled(
          "cublasLtMatmul with scales for blocks, but for MXFP8 and NVFP4 with only A transposed "
          "and a result of 16 or 32 bits");
    require((address_of(of_a.pointer) | address_of(of_b.pointer)) % kFp8Alignment == 0,
            "scales for blocks must be aligned to 16 bytes");
  }

  void check_scale_modes() const {
    const Scales::Mode of_a = matmul_.scale_a.mode;
    const Scales::Mode of_b = matmul_.scale_b.mode;
    for (const Scales::Mode mode : {of_a, of_b}) {
      require(mode >= 0 && mode <= Scales::kTiles, "there is no scale mode {}",
              static_cast<int>(mode));
    }
    if (block_of(of_a) != 0 || block_of(of_b) != 0 || a_.type == Type::kE2m1) check_block_scales();
    require(std::min(of_a, Scales::kRuns) == std::min(of_b, Scales::kRuns),
            "the scale modes of A and B do not go together");
    require_support(of_a != Scales::kTiles || of_b != Scales::kTiles,
                    "only one of A and B can have a scale for each tile");
    require(of_a == Scales::kScalar || (is_narrow(a_.type) && !is_fp8(d_.type)),
            "these scale modes need floats of 8 bits in A and B, and wider ones in D");
    require_support((matmul_.scale_c.mode | matmul_.scale_d.mode | matmul_.scale_aux.mode) == 0 &&
                        matmul_.computed_scale.pointer == nullptr,
                    "only A and B can have more than one scale");
    if (product_.batch > 1 && of_a != Scales::kScalar)
      cuda::gpusim_not_modelled("cublasLtMatmul with a batch and more than one scale for a matrix");
  }

  void add_scale(Input input, const Matrix& scales, Type scaled) {
    if (scales.address == 0) return;
    require(is_narrow(scaled), "{} is only for floats of 8 bits", scales.name);
    product_.inputs[input] = scales;
  }

  void add_greatest(Output output, const char* name, const void* pointer, Type type) {
    if (pointer == nullptr) return;
    require(is_fp8(type), "{} is only for floats of 8 bits", name);
    if (product_.batch > 1) cuda::gpusim_not_modelled("cublasLtMatmul with a batch and an amax");
    product_.outputs[output] = Matrix::column(name, Type::kF32, pointer);
  }

  void add_scales() {
    check_scale_modes();
    Matrix of_b = scales_of("the scale of B", matmul_.scale_b, n());
    of_b.is_transposed = !of_b.is_transposed;
    std::swap(of_b.shared_rows, of_b.shared_columns);
    add_scale(Input::kScaleA, scales_of("the scale of A", matmul_.scale_a, m()), a_.type);
    add_scale(Input::kScaleB, of_b, b_.type);
    add_scale(Input::kScaleC, scales_of("the scale of C", matmul_.scale_c, 1), a_.type);
    add_scale(Input::kScaleD, scales_of("the scale of D", matmul_.scale_d, 1), d_.type);
    add_greatest(Output::kGreatestOfD, "the amax of D", matmul_.greatest_of_d, d_.type);
  }

  void add_bias() {
    Type type = d_.type == Type::kI8 ? Type::kF32 : d_.type;
    if (is_narrow(a_.type)) type = c_.type == Type::kF16 ? Type::kF16 : Type::kBf16;
    if (matmul_.bias_type != Type::kUnset && matmul_.bias_type != type) {
      throw Refusal{is_fp8(a_.type) ? Status::kNotSupported : Status::kInvalidValue,
                    fmt::format("its bias must have cudaDataType {}", static_cast<int>(type))};
    }
    require_support(!has(kBiasGradientOfA) || !a_.is_transposed,
                    "A's bias gradient needs A as it is");
    require_support(!has(kBiasGradientOfB) || b_.is_transposed,
                    "B's bias gradient needs B transposed");
    Matrix bias = Matrix::column("the bias", type, matmul_.bias, has(kBiasGradientOfB) ? n() : m());
    bias.batch_stride = matmul_.bias_stride;
    if (has(kBias)) product_.inputs[Input::kBias] = bias;
    if (has(kBiasGradient)) product_.outputs[Output::kRowSumsOfD] = bias;
    if (has(kBiasGradientOfA)) product_.outputs[Output::kRowSumsOfA] = bias;
    if (has(kBiasGradientOfB)) product_.outputs[Output::kColumnSumsOfB] = bias;
  }

  void add_aux() {
    Type type = matmul_.aux_type != Type::kUnset ? matmul_.aux_type : c_.type;
    if (has(kRelu | kReluGradient)) type = Type::kBit;
    require_support(
        type == Type::kBit || type == c_.type || (is_fp8(a_.type) && part_bits(type) <= 16),
        "its auxiliary matrix cannot have that type");
    const Matrix aux{
        "the auxiliary matrix", type, address_of(matmul_.aux), m(), n(), matmul_.aux_leading,
        matmul_.aux_stride};
    aux.validate();
    require(type != Type::kBit || (aux.leading | aux.batch_stride) % kRun == 0,
            "the columns of a ReLU's mask must lie a multiple of 128 bits apart");
    if (has(kReluGradient | kGeluGradient)) {
      product_.inputs[Input::kAux] = aux;
      return;
    }
    product_.outputs[Output::kAux] = aux;
    add_scale(Input::kScaleAux, scales_of("the auxiliary scale", matmul_.scale_aux, 1), type);
    add_greatest(Output::kGreatestOfAux, "the auxiliary amax", matmul_.greatest_of_aux, type);
  }

  void add_epilogue() {
    constexpr auto kEpilogues = std::to_array<int>(
        {kBias, kRelu, kRelu | kBias, kRelu | kAux, kRelu | kAux | kBias, kGelu, kGelu | kBias,
         kGelu | kAux, kGelu | kAux | kBias, kReluGradient | kAux,
         kReluGradient | kAux | kBiasGradient, kGeluGradient | kAux,
         kGeluGradient | kAux | kBiasGradient, kBiasGradientOfA, kBiasGradientOfB});
    require(std::ranges::count(kEpilogues, matmul_.epilogue) != 0, "{} is no cublasLtEpilogue_t",
            matmul_.epilogue);
    require_support(!d_.is_transposed && !is_complex(d_.type) && d_.type != Type::kI32,
                    "an epilogue needs a D that lies by columns, and is neither complex nor of "
                    "32-bit integers");
    product_.activation = has(kRelu)           ? Activation::kRelu
                          : has(kGelu)         ? Activation::kGelu
                          : has(kReluGradient) ? Activation::kReluGradient
                          : has(kGeluGradient) ? Activation::kGeluGradient
                                               : Activation::kNone;
    if (has(kAnyBias)) add_bias();
    if (has(kAux)) add_aux();
  }

  Product product_;
  const Matmul& matmul_;
  Matrix& a_;
  Matrix& b_;
  Matrix& c_;
  Matrix& d_;
};

}  // namespace

extern "C" {

Status cublasLtMatmul(const void* handle, const Matmul* matmul, const void* alpha, const void* a,
                      const Layout* a_layout, const void* b, const Layout* b_layout,
                      const void* beta, const void* c, const Layout* c_layout, void* d,
                      const Layout* d_layout, const void* /*algorithm*/, void* /*workspace*/,
                      std::size_t /*workspace_bytes*/, cuda::Handle stream) {
  const char* const function = "cublasLtMatmul";
  return guarded(function, [&] {
    Plan plan(handle, matmul, {a_layout, b_layout, c_layout, d_layout});
    submit(function, stream, {std::move(plan).with(alpha, a, b, beta, c, d)});
  });
}

Status cublasLtMatmulAlgoGetHeuristic(const void* handle, const Matmul* matmul, const Layout* a,
                                      const Layout* b, const Layout* c, const Layout* d,
                                      const Preference* preference, int wanted, Advice* advice,
                                      int* found) {
  return guarded(__func__, [&] {
    given(found) = 0;
    require(wanted > 0 && preference != nullptr, "it needs a preference, and room for one result");
    const Plan plan(handle, matmul, {a, b, c, d});
    given(advice) = {};
    std::fill(advice + 1, advice + wanted, Advice{.status = Status::kNotSupported});
    *found = 1;
  });
}

Status cublasLtMatmulAlgoCheck(const void* handle, const Matmul* matmul, const Layout* a,
                               const Layout* b, const Layout* c, const Layout* d,
                               const void* /*algorithm*/, Advice* advice) {
  return guarded(__func__, [&] {
    const Plan plan(handle, matmul, {a, b, c, d});
    given(advice) = {given(advice).algorithm};
  });
}
}

}  // namespace gpusim::blas
