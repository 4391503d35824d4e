#include <set>

#include <shrike/data/draw.h>
#include <shrike/data/kernels/warp.h>
#include <shrike/data/loader.h>
#include <shrike/data/scenes.h>
#include <shrike/tests/data/fixtures.h>

namespace shrike::data {
namespace {

Image image_of(const Batch& batch, Index i) {
  Image image(batch.images.size(2), batch.images.size(1));
  image.pixels = batch.images.select(0, i).to_vector<std::uint8_t>();
  return image;
}

/// Black pictures with a red object and a blue ignored region. Picture i's object has label i.
std::vector<Sample> marked_samples(const Folder& folder, int count, Index width, Index height) {
  std::vector<Sample> samples;
  for (int i = 0; i < count; ++i) {
    const Box object = Box::from_corner(8 + i, 6, 30, 24);
    const Box region = Box::from_corner(width - 28, height - 22, 24, 18);
    Image image(width, height);
    fill_box(image, object, {255, 0, 0});
    fill_box(image, region, {0, 0, 255});
    samples.push_back(
        {.image = folder.image(text(i, ".png"), image),
         .width = width,
         .height = height,
         .objects = {{.box = object, .label = i},
                     {.box = region, .label = kAnyClass, .kind = ObjectKind::ignored_region}}});
  }
  return samples;
}

/// The bounds of the pixels near `box` in which a channel is over half lit.
Box lit_bounds(const Image& image, const Box& box, int channel) {
  const Box near =
      Box{box.x1 - 2, box.y1 - 2, box.x2 + 2, box.y2 + 2}.clipped(image.width, image.height);
  Box bounds{1e9, 1e9, -1e9, -1e9};
  for (auto y = static_cast<Index>(near.y1); y < near.y2; ++y) {
    for (auto x = static_cast<Index>(near.x1); x < near.x2; ++x) {
      if (image.at(x, y)[channel] > 127) bounds = enclosure(bounds, Box::from_corner(x, y, 1, 1));
    }
  }
  return bounds;
}

/// The textbook's way through hue, saturation and value.
std::array<double, 3> plain_colours(std::array<double, 3> rgb, const ColourChange& change) {
  const auto [r, g, b] = rgb;
  const double high = std::max({r, g, b});
  const double chroma = high - std::min({r, g, b});
  const double value = std::min(255.0, high * change.value);
  if (chroma == 0) return {value, value, value};
  const double hue = high == r   ? (g - b) / chroma
                     : high == g ? 2 + (b - r) / chroma
                                 : 4 + (r - g) / chroma;
  const double turned = std::fmod(hue + 6 * change.hue + 12, 6);
  const double s = std::min(1.0, chroma / high * change.saturation);
  const double f = turned - std::floor(turned);
  const double p = value * (1 - s), q = value * (1 - s * f), t = value * (1 - s * (1 - f));
  const std::array<double, 3> sectors[] = {{value, t, p}, {q, value, p}, {p, value, t},
                                           {p, q, value}, {t, p, value}, {value, p, q}};
  return sectors[static_cast<int>(turned)];
}

double plain_sample(const Image& image, double u, double v, int channel) {
  u = std::clamp(u, 0.0, image.width - 1.0);
  v = std::clamp(v, 0.0, image.height - 1.0);
  double sum = 0;
  for (auto y = static_cast<Index>(v); y < v + 1 && y < image.height; ++y) {
    for (auto x = static_cast<Index>(u); x < u + 1 && x < image.width; ++x) {
      sum += image.at(x, y)[channel] * (1 - std::abs(u - x)) * (1 - std::abs(v - y));
    }
  }
  return sum;
}

TEST_CASE("the warp kernel equals plain loops on every instruction set") {
  test::for_each_isa([] {
    Rng rng(3);
    const auto any = [&](double low, double high) {
      return static_cast<float>(rng.uniform(low, high));
    };
    double worst = 0;
    for (int trial = 0; trial < 60; ++trial) {
      const auto width = static_cast<int>(rng.integer(2, 40));
      const auto height = static_cast<int>(rng.integer(2, 40));
      Image image(width, height);
      for (std::uint8_t& level : image.pixels) level = rng.bits();
      const WarpLine line{image.pixels.data(), width,          height,         any(-2, width),
                          any(-2, height),     any(-0.5, 0.5), any(-0.5, 0.5), rng.integer(1, 300)};
      const ColourChange change{any(-1, 1), any(0, 2), any(0, 2)};
      std::vector<std::uint8_t> out(3 * line.steps);
      SHRIKE_ACTIVE(warp_line)(line, change, out.data());
      for (Index i = 0; i < line.steps; ++i) {
        std::array<double, 3> rgb{};
        for (int c = 0; c < 3; ++c)
          rgb[c] = plain_sample(image, line.u + 1.0 * i * line.du, line.v + 1.0 * i * line.dv, c);
        rgb = plain_colours(rgb, change);
        for (int c = 0; c < 3; ++c) worst = std::max(worst, std::abs(out[3 * i + c] - rgb[c]));
      }
    }
    CHECK(worst < 0.52);  // rounding to bytes
  });
}

TEST_CASE("noise has mean 0 and the deviation asked for") {
  test::for_each_isa([] {
    const Image grey(2, 2, 128);
    std::vector<std::uint8_t> out(30000);
    SHRIKE_ACTIVE(warp_line)
    ({grey.pixels.data(), 2, 2, 0, 0, 0, 0, 10000}, {.noise = 10}, out.data());
    double sum = 0, squares = 0, neighbours = 0;
    for (std::size_t i = 0; i < out.size(); ++i) {
      sum += out[i] - 128;
      squares += (out[i] - 128) * (out[i] - 128);
      neighbours += (out[i] - 128) * (out[(i + 1) % out.size()] - 128);
    }
    CHECK(std::abs(sum / 30000) < 0.2);
    CHECK(std::abs(std::sqrt(squares / 30000) - 10) < 0.2);
    CHECK(std::abs(neighbours / squares) < 0.02);
  });
}

TEST_CASE("without augmentation a sample is its letterbox, padded only to the stride") {
  const Folder folder;
  const std::vector<Sample> samples = marked_samples(folder, 1, 200, 70);
  const Batch batch =
      Loader(samples, {.imgsz = 128, .augmentation = Augmentation::none()}).batch(0, 0);
  const Letterbox plan(200, 70, 128, 32);
  CHECK(batch.images.shape() == Shape{1, 64, 128, 3});
  CHECK(image_of(batch, 0) == letterbox(load_image(samples[0].image), plan));
  CHECK(distance(batch.targets[0].objects.at(0).box, plan.to_input(samples[0].objects[0].box)) <
        0.2);
}

TEST_CASE("at a smaller stage the pictures, their boxes and the mosaics shrink alike") {
  const Folder folder;
  const std::vector<Sample> samples = marked_samples(folder, 1, 200, 70);
  const Batch batch = Loader(samples, {.imgsz = 256, .augmentation = Augmentation::none()})
                          .batch(0, 0, {.size = 0.55});
  const Box expected = Letterbox(200, 70, 128, 32).to_input(samples[0].objects[0].box);
  CHECK(batch.images.shape() == Shape{1, 64, 128, 3});
  CHECK(distance(batch.targets[0].objects.at(0).box, expected) < 0.2);
  CHECK(distance(lit_bounds(image_of(batch, 0), expected, 0), expected) < 1);
  CHECK(Loader(samples, {.imgsz = 256}).batch(0, 0, {.size = 0.5}).images.shape() ==
        Shape{1, 64, 128, 3});
}

TEST_CASE("mosaics of wide or tall pictures have their shape, and other mosaics are square") {
  const Folder wide, tall, usual;
  const auto shape = [](const std::vector<Sample>& samples, Index tile = 0, bool mosaic = true) {
    return Loader(samples, {.imgsz = 128, .batch = 1, .tile = tile})
        .batch(0, 0, {mosaic})
        .images.shape();
  };
  std::vector<Sample> samples = marked_samples(wide, 11, 200, 70);
  CHECK(shape(samples) == Shape{1, 64, 128, 3});
  CHECK(shape(samples, 64) == Shape{1, 128, 128, 3});
  CHECK(largest_input(samples, {.imgsz = 128}) == Shape{64, 128, 3});
  CHECK(bytes_to_cache(samples, {.imgsz = 128}) == 11 * 128 * 45 * 3);

  const std::vector<Sample> upright = marked_samples(tall, 1, 70, 200);
  CHECK(shape(upright) == Shape{1, 128, 64, 3});
  samples.push_back(upright[0]);
  CHECK(shape(samples) == Shape{1, 64, 128, 3});
  CHECK(largest_input(samples, {.imgsz = 128}) == Shape{128, 128, 3});
  samples.resize(18, upright[0]);
  CHECK(shape(samples) == Shape{1, 128, 128, 3});

  samples = marked_samples(usual, 1, 160, 120);
  CHECK(shape(samples) == Shape{1, 128, 128, 3});
  CHECK(shape(samples, 0, false) == Shape{1, 96, 128, 3});
}

TEST_CASE("the parts of a batch add up to it") {
  const Folder folder;
  const std::vector<Sample> samples = marked_samples(folder, 5, 120, 80);
  const Loader loader(samples, {.imgsz = 64});
  const Batch whole = loader.batch(3, 0);
  Index next = 0;
  for (Index part = 0; part < 3; ++part) {
    const Batch some = loader.batch(3, 0, {}, part, 3);
    CHECK(some.share == doctest::Approx(some.targets.size() / 5.0));
    for (Index i = 0; i < std::ssize(some.targets); ++i, ++next) {
      CHECK(image_of(some, i) == image_of(whole, next));
      CHECK(some.targets[i].objects.size() == whole.targets[next].objects.size());
    }
  }
  CHECK(next == 5);
}

TEST_CASE("objects and ignored regions follow their pixels through mosaic, zoom, flips and tiles") {
  const Folder folder;
  const std::vector<Sample> samples = marked_samples(folder, 4, 120, 80);
  for (const Index tile : {0, 64}) {
    const Loader loader(
        samples,
        {.imgsz = 96,
         .tile = tile,
         .augmentation = {.mosaic = 0.7, .flipud = 0.5, .hsv_h = 0, .hsv_s = 0, .hsv_v = 0}});
    Index checked = 0;
    for (Index epoch = 0; epoch < 10; ++epoch) {
      const Batch batch = loader.batch(epoch, 0);
      for (Index i = 0; i < 4; ++i) {
        const Image image = image_of(batch, i);
        for (const int channel : {0, 2}) {
          const auto& boxes = channel == 0 ? batch.targets[i].objects : batch.targets[i].ignored;
          for (const LabelledBox& object : boxes) {
            // Tiles can bring two boxes edge to edge, and a sliver can miss every pixel's centre.
            const auto touches = [&](const LabelledBox& other) {
              const Box gap = intersection(object.box, other.box);
              return &other != &object && std::min(gap.width(), gap.height()) > -3;
            };
            if (std::any_of(boxes.begin(), boxes.end(), touches) ||
                std::min(object.box.width(), object.box.height()) < 2)
              continue;
            CHECK(distance(lit_bounds(image, object.box, channel), object.box) < 1.2);
            ++checked;
          }
        }
      }
    }
    CHECK(checked > 40);
  }
}

TEST_CASE("a rotated box is the bounds of its turned rectangle") {
  const Folder folder;
  const std::vector<Sample> samples = marked_samples(folder, 1, 128, 128);
  Augmentation turning = Augmentation::none();
  turning.degrees = 180;
  const Loader loader(samples, {.imgsz = 128, .augmentation = turning});
  int whole = 0;
  for (Index epoch = 0; epoch < 40; ++epoch) {
    const Batch batch = loader.batch(epoch, 0);
    for (const LabelledBox& object : batch.targets[0].objects) {
      const Box& box = object.box;
      if (std::min({box.x1, box.y1, 128 - box.x2, 128 - box.y2}) == 0) continue;
      CHECK(distance(lit_bounds(image_of(batch, 0), box, 0), box) < 1.6);
      ++whole;
    }
  }
  CHECK(whole > 3);
}

TEST_CASE("occlusion hides a part of each object and nothing else") {
  const Folder folder;
  const std::vector<Sample> samples = marked_samples(folder, 1, 96, 64);
  Augmentation hiding = Augmentation::none();
  hiding.occlusion = 1;
  Image image = image_of(Loader(samples, {.imgsz = 96, .augmentation = hiding}).batch(0, 0), 0);
  const Image plain = load_image(samples[0].image);
  CHECK(image != plain);
  fill_box(image, samples[0].objects[0].box, {255, 0, 0});
  CHECK(image == plain);
}

TEST_CASE("an epoch shows every image once, in a new order") {
  const Folder folder;
  for (const int count : {1, 4, 5, 17}) {
    const std::vector<Sample> samples = marked_samples(folder, count, 64, 64);
    const Loader loader(samples, {.imgsz = 32, .batch = 4, .augmentation = Augmentation::none()});
    std::vector<int> orders[2];
    for (const int epoch : {0, 1}) {
      for (Index number = 0; number < loader.batches_per_epoch(); ++number) {
        const Batch batch = loader.batch(epoch, number);
        CHECK(std::ssize(batch.targets) >= std::min(count, 2));
        for (const Targets& targets : batch.targets)
          orders[epoch].push_back(targets.objects.at(0).label);
      }
      CHECK(std::ssize(orders[epoch]) == count);
      CHECK(std::ssize(std::set(orders[epoch].begin(), orders[epoch].end())) == count);
    }
    if (count == 17) CHECK(orders[0] != orders[1]);
  }
}

TEST_CASE("a batch depends on the seed, but not on the cache, the threads or earlier batches") {
  const Folder folder;
  write_scenes(folder.path(), {.size = 80, .train = 8, .val = 0});
  const Dataset scenes = load_dataset(folder.path());
  CHECK(scenes.problems.empty());
  const auto pixels = [&](std::uint64_t seed, std::size_t cache, int threads) {
    set_thread_count(threads);
    const Loader loader(scenes.splits[0].samples,
                        {.imgsz = 64,
                         .batch = 4,
                         .seed = seed,
                         .cache_bytes = cache,
                         .augmentation = {.degrees = 10, .noise = 0.05, .occlusion = 0.3}});
    if (cache > 0) loader.batch(0, 0);
    return loader.batch(3, 1).images.to_vector<std::uint8_t>();
  };
  CHECK(pixels(1, 0, 1) == pixels(1, 1 << 20, 2));
  CHECK(pixels(1, 0, 1) != pixels(2, 0, 1));
  set_thread_count(0);
}

TEST_CASE("the loader refuses damaged images and bad settings at the start") {
  const Folder folder;
  const std::vector<Sample> samples = marked_samples(folder, 2, 64, 64);
  CHECK(contains(error_of([&] { return Loader(samples, {.imgsz = 100}); }), "multiple of 32"));
  CHECK(contains(error_of([&] { return Loader(samples, {.augmentation = {.fliplr = 2}}); }),
                 "fliplr must be"));
  folder.write("1.png", read_file(samples[1].image, 100));
  CHECK(contains(error_of([&] { return Loader(samples, {}); }), "1.png: the image is cut short"));
}

}  // namespace
}  // namespace shrike::data
