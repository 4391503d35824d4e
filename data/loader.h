#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <shrike/core/tensor.h>
#include <shrike/data/augment.h>
#include <shrike/data/dataset.h>
#include <shrike/data/image_cache.h>

namespace shrike::data {

struct Batch {
  Tensor images;                 // u8 [N, H, W, 3]
  std::vector<Targets> targets;  // for each image, in pixels of the input
  double share = 1;              // of the whole batch's images, if this is a part
};

struct LoaderSettings {
  Index imgsz = 640;  // a multiple of the stride
  Index stride = 32;
  Index batch = 16;
  std::uint64_t seed = 0;
  /// If not 0, most samples are crops of tile x tile source pixels, scaled to imgsz; the rest show
  /// whole pictures, as tiled prediction sees both.
  Index tile = 0;
  std::size_t cache_bytes = std::size_t{1} << 30;
  Augmentation augmentation;
};

/// What changes in the course of a run.
struct Stage {
  bool mosaic = true;  // whether there may be any
  double size = 1;     // as a share of imgsz, which is rounded to the stride
};

/// What a cache needs to hold every image.
std::size_t bytes_to_cache(const std::vector<Sample>& samples, const LoaderSettings& settings);

/// The shape [H, W, 3] of the largest input that the samples can make.
Shape largest_input(const std::vector<Sample>& samples, const LoaderSettings& settings);

/// Makes training batches. A batch depends on the settings, its epoch and its number alone: not on
/// earlier batches, on the threads or on what is cached.
class Loader {
 public:
  /// Decodes every image once, to fill the cache, and throws, naming them, if any are damaged.
  /// The samples must outlive the loader.
  Loader(const std::vector<Sample>& samples, const LoaderSettings& settings);

  Index batches_per_epoch() const;

  /// An epoch shows every image once, in batches whose sizes differ by one at most. A batch is
  /// padded only as far as its images need. A mosaic is square or, if nearly all images are
  /// wide or tall, of their shape. With `parts`, it makes one of so many shares of the batch.
  Batch batch(Index epoch, Index number, Stage stage = {}, Index part = 0, Index parts = 1) const;

 private:
  const std::vector<Sample>& samples_;
  LoaderSettings settings_;
  Shape mosaic_;  // [H, W]
  mutable ImageCache cache_;
};

}  // namespace shrike::data
