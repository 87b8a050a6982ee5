#include "sim/runtime/cuda/fat_binary.h"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>
#include <tuple>

#include "gpusim/error.h"
#include "sim/core/base/bytes.h"

namespace gpusim::cuda {
namespace {

constexpr std::uint32_t kFatBinaryMagic = 0xBA55ED50;
constexpr std::uint64_t kMostImageBytes = 1 << 30;

struct BinaryHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t images_size;
};
static_assert(sizeof(BinaryHeader) == kFatBinaryHeaderBytes);

struct ImageHeader {
  static constexpr std::uint16_t kPtx = 1, kCubin = 2;
  static constexpr std::uint64_t kZlib = 1 << 12, kLz4 = 1 << 13, kOtherPacking = 1 << 14,
                                 kZstd = 1 << 15;
  static constexpr std::uint64_t kThisChip = 1 << 20, kThisFamily = 1 << 21;

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t padded_size;
  std::uint32_t packed_size;
  std::uint32_t options_offset;
  std::uint32_t code_version;
  std::uint32_t sm;
  std::uint32_t name_offset;
  std::uint32_t name_size;
  std::uint64_t flags;
  std::uint64_t unknown;
  std::uint64_t unpacked_size;
};

void require_intact(bool condition, const char* part) {
  if (!condition) throw InputError(std::string("the fat binary is damaged: ") + part);
}

template <class Header>
Header header_of(std::span<const std::byte> bytes) {
  require_intact(bytes.size() >= sizeof(Header), "it ends inside a header");
  const auto header = load_as<Header>(bytes.data());
  require_intact(header.header_size >= sizeof header, "a header is too short");
  return header;
}

FatImage::Packing packing_of(std::uint64_t flags) {
  if ((flags & (ImageHeader::kZlib | ImageHeader::kOtherPacking)) != 0) {
    return FatImage::Packing::kUnknown;
  }
  if ((flags & ImageHeader::kZstd) != 0) return FatImage::Packing::kZstd;
  return (flags & ImageHeader::kLz4) != 0 ? FatImage::Packing::kLz4 : FatImage::Packing::kNone;
}

FatImage image_from(const ImageHeader& header, std::span<const std::byte> padded) {
  const char suffix = (header.flags & ImageHeader::kThisChip) != 0     ? 'a'
                      : (header.flags & ImageHeader::kThisFamily) != 0 ? 'f'
                                                                       : '\0';
  FatImage image{header.kind == ImageHeader::kPtx,
                 {header.sm, suffix},
                 packing_of(header.flags),
                 padded,
                 header.unpacked_size,
                 header.kind == ImageHeader::kCubin};
  if (image.packing == FatImage::Packing::kNone) return image;
  require_intact(header.packed_size <= padded.size(), "an image is larger than its room");
  image.bytes = padded.first(header.packed_size);
  return image;
}

/// The end of an image's header has the options for its assembler, as text.
std::optional<unsigned> register_limit_in(std::span<const std::byte> header) {
  std::string_view text(reinterpret_cast<const char*>(header.data()), header.size());
  const std::size_t digits = text.find_first_of("0123456789", text.find("maxrregcount"));
  text.remove_prefix(std::min(digits, text.size()));
  unsigned limit = 0;
  std::from_chars(text.data(), text.data() + text.size(), limit);
  return limit != 0 ? std::optional(limit) : std::nullopt;
}

// Neither of these sets aside more memory than the packed bytes can fill, whatever the header says.

std::string unpack_lz4(const FatImage& image) {
  constexpr std::uint64_t kBestRatio = 255;
  require_intact(image.bytes.size() <= kMostImageBytes &&
                     image.unpacked_size <= image.bytes.size() * kBestRatio,
                 "an image has an impossible size");
  std::string text(image.unpacked_size, '\0');
  const int size =
      LZ4_decompress_safe(reinterpret_cast<const char*>(image.bytes.data()), text.data(),
                          static_cast<int>(image.bytes.size()), static_cast<int>(text.size()));
  require_intact(size == std::ssize(text), "an image does not unpack");
  return text;
}

std::string unpack_zstd(const FatImage& image) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  ZSTD_inBuffer in{image.bytes.data(), image.bytes.size(), 0};
  std::string text;
  std::array<char, 1 << 14> piece{};
  for (std::size_t wanted = 1; wanted != 0;) {
    ZSTD_outBuffer out{piece.data(), piece.size(), 0};
    const std::size_t read_before = in.pos;
    wanted = ZSTD_decompressStream(context.get(), &out, &in);
    text.append(piece.data(), out.pos);
    require_intact(ZSTD_isError(wanted) == 0 && (out.pos != 0 || in.pos != read_before) &&
                       text.size() <= image.unpacked_size,
                   "an image does not unpack");
  }
  require_intact(text.size() == image.unpacked_size, "an image does not unpack");
  return text;
}

template <class Suits>
const FatImage* latest_of(const std::vector<FatImage>& images, Suits suits) {
  const auto merit = [](ptx::Target target) {
    return std::tuple(target.sm, target.suffix == 'a', target.suffix == 'f');
  };
  const FatImage* best = nullptr;
  for (const FatImage& image : images) {
    if (suits(image) && (best == nullptr || merit(image.target) > merit(best->target)))
      best = &image;
  }
  return best;
}

}  // namespace

bool is_fat_binary(std::span<const std::byte> start) {
  return start.size() >= sizeof kFatBinaryMagic &&
         load_as<std::uint32_t>(start.data()) == kFatBinaryMagic;
}

std::uint64_t fat_binary_size(std::span<const std::byte> header) {
  require_intact(is_fat_binary(header), "it does not start as one");
  const auto fields = header_of<BinaryHeader>(header);
  require_intact(fields.images_size < std::uint64_t{1} << 48, "it has an impossible size");
  return fields.header_size + fields.images_size;
}

std::vector<FatImage> read_fat_binary(std::span<const std::byte> binary) {
  const std::uint64_t size = fat_binary_size(binary);
  require_intact(size <= binary.size(), "its end is missing");
  std::vector<FatImage> images;
  for (auto rest = binary.first(size).subspan(header_of<BinaryHeader>(binary).header_size);
       !rest.empty();) {
    const auto header = header_of<ImageHeader>(rest);
    require_intact(
        header.header_size <= rest.size() && header.padded_size <= rest.size() - header.header_size,
        "an image runs past its end");
    images.push_back(image_from(header, rest.subspan(header.header_size, header.padded_size)));
    images.back().max_registers = register_limit_in(rest.first(header.header_size));
    rest = rest.subspan(header.header_size + header.padded_size);
  }
  return images;
}

const FatImage* best_ptx(const std::vector<FatImage>& images, ptx::Target gpu) {
  return latest_of(images,
                   [&](const FatImage& image) { return image.is_ptx && gpu.runs(image.target); });
}

bool runs_machine_code(ptx::Target gpu, ptx::Target code) {
  return gpu.runs(code) && code.sm / 10 == gpu.sm / 10;
}

const FatImage* best_cubin(const std::vector<FatImage>& images, ptx::Target gpu) {
  return latest_of(images, [&](const FatImage& image) {
    return image.is_cubin && runs_machine_code(gpu, image.target);
  });
}

std::string unpack_image(const FatImage& image) {
  if (image.packing == FatImage::Packing::kNone) {
    return {reinterpret_cast<const char*>(image.bytes.data()), image.bytes.size()};
  }
  if (image.packing == FatImage::Packing::kUnknown) {
    throw UnsupportedError(
        "the device code is compressed in an unknown way; add -no-compress to nvcc's flags");
  }
  require_intact(image.unpacked_size <= kMostImageBytes, "an image has an impossible size");
  return image.packing == FatImage::Packing::kLz4 ? unpack_lz4(image) : unpack_zstd(image);
}

std::string unpack_ptx(const FatImage& image) {
  std::string text = unpack_image(image);
  text.resize(std::min(text.size(), text.find('\0')));
  return text;
}

}  // namespace gpusim::cuda
