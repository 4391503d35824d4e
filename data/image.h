#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include <shrike/core/index.h>
#include <shrike/data/box.h>

namespace shrike::data {

/// Larger images are refused before they are decoded.
inline constexpr Index kMaxPixels = 300'000'000;
/// The longest side that a model may state for its input.
inline constexpr Index kMaxInputSide = 32768;
/// The grey of padding.
inline constexpr std::uint8_t kPaddingGrey = 114;

/// RGB bytes, row by row without gaps: [height, width, 3].
struct Image {
  Index width = 0;
  Index height = 0;
  std::vector<std::uint8_t> pixels;

  Image() = default;
  Image(Index columns, Index rows, std::uint8_t grey = 0);

  std::uint8_t* at(Index x, Index y) { return pixels.data() + 3 * (y * width + x); }
  const std::uint8_t* at(Index x, Index y) const { return pixels.data() + 3 * (y * width + x); }

  bool operator==(const Image&) const = default;
};

// Files. The format is recognised from the bytes, never from the name. Errors name the file.

/// What a file's header says.
struct ImageInfo {
  Index width = 0;  // of the upright image
  Index height = 0;
  int orientation = 1;  // EXIF's: 1 is upright as stored, and 5 to 8 swap the sides
};

ImageInfo read_image_info(const std::filesystem::path& path);

/// The picture that a viewer shows: upright, in RGB, with white behind what is transparent.
Image load_image(const std::filesystem::path& path);

/// The picture with its longer side brought to `long_side`, faster and in less memory than
/// resize(load_image()), as a large JPEG is decoded at a fraction of its size. Its pixels differ a
/// little from those, so it serves training and previews but not prediction.
Image load_image_scaled(const std::filesystem::path& path, Index long_side);

/// Writes a PNG or BMP if the name says so, and otherwise a JPEG.
void save_image(const std::filesystem::path& path, const Image& image);

// Geometry.

/// Bilinear between pixel centres, in the fixed-point arithmetic that YOLO checkpoints are
/// trained with. Every picture that a network sees outside training is scaled by this function.
Image resize(const Image& image, Index width, Index height);

/// The rectangle must lie inside the image.
Image crop(const Image& image, Index left, Index top, Index width, Index height);

/// Copies `image`, which must fit, onto `canvas`.
void paste(const Image& image, Image& canvas, Index left, Index top);

/// How an image is scaled, without distortion, and centred on a network's input.
struct Letterbox {
  /// Brings the longer side to `size` and pads each side up to a multiple of `stride`; a stride
  /// of `size` gives a square. The result depends on this image alone.
  Letterbox(Index image_width, Index image_height, Index size, Index stride);

  Box to_input(const Box& box) const { return box.scaled(scale, scale).shifted(left, top); }
  /// Back to the image's pixels, clipped to the image.
  Box to_source(const Box& box) const {
    return box.shifted(-left, -top)
        .scaled(1 / scale, 1 / scale)
        .clipped(source_width, source_height);
  }

  Index source_width, source_height;
  double scale;
  Index scaled_width, scaled_height;
  Index width, height;  // of the input
  Index left, top;      // padding
};

/// The network's input: plan.width x plan.height.
Image letterbox(const Image& image, const Letterbox& plan);

}  // namespace shrike::data
