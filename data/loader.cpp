#include <shrike/data/loader.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include <shrike/core/error.h>
#include <shrike/core/parallel.h>
#include <shrike/data/compose.h>
#include <shrike/data/spill.h>

namespace shrike::data {
namespace {

/// With tiles, the share of pieces that show a whole picture.
constexpr double kWholePictureShare = 0.2;

/// Element `position` of a random permutation of [0, count), found without making the others.
/// A Feistel network permutes the numbers of 2 half bits; those beyond count go through it again.
Index shuffled(Index position, Index count, std::uint64_t seed, std::uint64_t epoch) {
  const auto half = (std::bit_width(static_cast<std::uint64_t>(count)) + 1) / 2;
  const std::uint64_t mask = (std::uint64_t{1} << half) - 1;
  auto value = static_cast<std::uint64_t>(position);
  do {
    for (std::uint64_t round = 0; round < 6; ++round) {
      const std::uint64_t low = value & mask;
      value = (low << half) | ((value >> half) ^ (Rng({seed, epoch, round, low}).bits() & mask));
    }
  } while (static_cast<Index>(value) >= count);
  return static_cast<Index>(value);
}

/// The longer side of an image in the cache: at the largest scale at which it is shown before
/// zoom, but never enlarged.
Index cached_side(const Sample& sample, const LoaderSettings& settings) {
  const Index side = std::max(sample.width, sample.height);
  const Index window = settings.tile > 0 ? std::min(side, settings.tile) : side;
  return std::min(side, side * settings.imgsz / window);
}

Image load_for_training(const Sample& sample, const LoaderSettings& settings) {
  Image image = load_image_scaled(sample.image, cached_side(sample, settings));
  if (image.width > 1 && image.height > 1) return image;
  return resize(image, std::max<Index>(image.width, 2), std::max<Index>(image.height, 2));
}

/// The whole image or a random tile of it, without its pixels yet.
Piece choose_piece(const Sample& sample, const LoaderSettings& settings, Index imgsz, Rng& rng) {
  const bool tiled = settings.tile > 0 && !rng.chance(kWholePictureShare);
  // A tile may be drawn beyond the border and is then moved in; otherwise borders would be rare.
  const auto choose = [&](Index side) -> Range {
    if (!tiled || side <= settings.tile) return {0, side};
    const Index room = side - settings.tile;
    const Index slack = std::min(room, settings.tile) / 2;
    const Index start = std::clamp<Index>(rng.integer(-slack, room + slack), 0, room);
    return {start, start + settings.tile};
  };
  const Range columns = choose(sample.width);
  const Range rows = choose(sample.height);
  const Letterbox fit(columns.size(), rows.size(), imgsz, 1);
  return {&sample, nullptr,
          Box::from_corner(columns.begin, rows.begin, columns.size(), rows.size()), fit.width,
          fit.height};
}

/// The input that the image needs on its own; a tile of it is nearer a square than the whole.
Letterbox fit_alone(const Sample& sample, const LoaderSettings& settings) {
  const auto cut = [&](Index side) {
    return settings.tile > 0 ? std::min(side, settings.tile) : side;
  };
  return {cut(sample.width), cut(sample.height), settings.imgsz, 1};
}

/// [H, W]. Four wide pictures would leave much of a square grey, so a side shrinks to what nine
/// images in ten need, if that saves enough. Pictures of 4:3 keep the square.
Shape mosaic_shape(const std::vector<Sample>& samples, const LoaderSettings& settings) {
  constexpr double kNarrow = 0.7;
  const auto side = [&](Index Letterbox::*member) {
    std::vector<Index> sides;
    for (const Sample& sample : samples) sides.push_back(fit_alone(sample, settings).*member);
    const auto usual = sides.begin() + std::ssize(sides) * 9 / 10;
    std::nth_element(sides.begin(), usual, sides.end());
    return *usual < kNarrow * settings.imgsz ? round_up(*usual, settings.stride) : settings.imgsz;
  };
  return {side(&Letterbox::height), side(&Letterbox::width)};
}

}  // namespace

std::size_t bytes_to_cache(const std::vector<Sample>& samples, const LoaderSettings& settings) {
  std::size_t bytes = 0;
  for (const Sample& sample : samples) {
    const Letterbox cached(sample.width, sample.height, cached_side(sample, settings), 1);
    bytes += 3 * std::max<Index>(cached.width, 2) * std::max<Index>(cached.height, 2);
  }
  return bytes;
}

Shape largest_input(const std::vector<Sample>& samples, const LoaderSettings& settings) {
  Shape shape = mosaic_shape(samples, settings);
  for (const Sample& sample : samples) {
    const Letterbox fit = fit_alone(sample, settings);
    shape[0] = std::max(shape[0], round_up(fit.height, settings.stride));
    shape[1] = std::max(shape[1], round_up(fit.width, settings.stride));
  }
  return {shape[0], shape[1], 3};
}

Loader::Loader(const std::vector<Sample>& samples, const LoaderSettings& settings)
    : samples_(samples),
      settings_(settings),
      cache_(std::ssize(samples), settings.cache_bytes, with_spill(samples, [this](Index i) {
               return load_for_training(samples_[i], settings_);
             })) {
  require(!samples.empty(), "there are no images to train on");
  require(settings.batch > 0, "batch must be at least 1, not ", settings.batch);
  require(settings.tile >= 0, "tile must not be negative");
  require(settings.stride > 0 && settings.imgsz > 0 && settings.imgsz % settings.stride == 0,
          "imgsz must be a multiple of ", settings.stride, ", not ", settings.imgsz);
  settings.augmentation.validate();
  mosaic_ = mosaic_shape(samples, settings);
  require_no_errors(problems_of_images(samples, [&](Index i) { cache_.get(i); }));
}

Index Loader::batches_per_epoch() const { return ceil_div(std::ssize(samples_), settings_.batch); }

Batch Loader::batch(Index epoch, Index number, Stage stage, Index part, Index parts) const {
  require(number >= 0 && number < batches_per_epoch(), "an epoch has no batch ", number);
  const Index count = std::ssize(samples_);
  const Range positions = share_of(count, batches_per_epoch(), number);

  const Index stride = settings_.stride;
  const Index imgsz = std::max(std::lround(stage.size * settings_.imgsz / stride), 1L) * stride;
  const auto mosaic_side = [&](Index axis) { return mosaic_[axis] * imgsz / settings_.imgsz; };

  // First what each sample shows, since that decides the batch's shape.
  std::vector<Rng> streams;
  std::vector<std::vector<Piece>> pieces(positions.size());
  Index width = 0;
  Index height = 0;
  for (Index i = 0; i < positions.size(); ++i) {
    const Index index = shuffled(positions.begin + i, count, settings_.seed, epoch);
    Rng rng({settings_.seed, static_cast<std::uint64_t>(epoch), static_cast<std::uint64_t>(index)});
    const bool mosaic = rng.chance(settings_.augmentation.mosaic) && stage.mosaic;
    pieces[i].push_back(choose_piece(samples_[index], settings_, imgsz, rng));
    while (mosaic && pieces[i].size() < 4) {
      pieces[i].push_back(choose_piece(samples_[rng.integer(0, count - 1)], settings_, imgsz, rng));
    }
    rng.shuffle(pieces[i]);
    width = std::max(width, round_up(mosaic ? mosaic_side(1) : pieces[i][0].width, stride));
    height = std::max(height, round_up(mosaic ? mosaic_side(0) : pieces[i][0].height, stride));
    streams.push_back(rng);
  }

  const Range made = share_of(positions.size(), parts, part);
  Batch batch{Tensor::empty({made.size(), height, width, 3}, DType::u8),
              std::vector<Targets>(made.size()), 1.0 * made.size() / positions.size()};
  auto* pixels = batch.images.data<std::uint8_t>();
  parallel_for(made.size(), [&](Index i) {
    std::vector<Piece> own = std::move(pieces[made.begin + i]);  // frees uncached images when done
    for (Piece& piece : own) piece.image = cache_.get(piece.sample - samples_.data());
    batch.targets[i] = compose(own, settings_.augmentation, streams[made.begin + i], width, height,
                               pixels + i * height * width * 3);
  });
  return batch;
}

}  // namespace shrike::data
