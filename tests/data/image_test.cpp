#include <shrike/data/draw.h>
#include <shrike/data/image_cache.h>
#include <shrike/data/scenes.h>
#include <shrike/tests/data/fixtures.h>

namespace shrike::data {
namespace {

using namespace std::string_literals;

Colour colour_at(const Image& image, Index x, Index y) {
  return {image.at(x, y)[0], image.at(x, y)[1], image.at(x, y)[2]};
}

Image test_card() {
  Image card(32, 16);
  fill_box(card, {0, 0, 16, 8}, {255, 0, 0});
  fill_box(card, {16, 0, 32, 8}, {0, 255, 0});
  fill_box(card, {0, 8, 16, 16}, {0, 0, 255});
  fill_box(card, {16, 8, 32, 16}, {255, 255, 0});
  return card;
}

double mean_difference(const Image& a, const Image& b) {
  if (a.width != b.width || a.height != b.height) return INFINITY;
  double sum = 0;
  for (std::size_t i = 0; i < a.pixels.size(); ++i) sum += std::abs(a.pixels[i] - b.pixels[i]);
  return sum / static_cast<double>(a.pixels.size());
}

TEST_CASE("every orientation and kind of file shows the picture that a viewer shows") {
  std::vector<std::string> names = {"exif-6.png", "progressive.jpg", "cmyk.jpg", "palette.png"};
  for (int orientation = 1; orientation <= 8; ++orientation)
    names.push_back(text("exif-", orientation, ".jpg"));
#ifdef SHRIKE_WEBP
  names.emplace_back("exif-6.webp");
#else
  CHECK(contains(error_of([] { load_image(stored_image("exif-6.webp")); }), "WebP"));
#endif
  for (const std::string& name : names) {
    CAPTURE(name);
    CHECK(mean_difference(load_image(stored_image(name)), test_card()) < 1);
    CHECK(read_image_info(stored_image(name)).width == 32);
    CHECK(read_image_info(stored_image(name)).height == 16);
  }
}

TEST_CASE("grey, alpha and 16 bits become RGB bytes") {
  using Bytes = std::vector<std::uint8_t>;
  CHECK(load_image(stored_image("grey.jpg")) == Image(4, 2, 100));
  CHECK(load_image(stored_image("alpha.png")).pixels == Bytes{255, 255, 255, 255, 127, 127});
  CHECK(load_image(stored_image("12-bit.png")).pixels == Bytes{128, 128, 128, 255, 255, 255});
  CHECK(load_image(stored_image("16-bit.png")).pixels == Bytes{128, 128, 128, 255, 255, 255});
}

TEST_CASE("the bytes decide the format, and one that is not read is named") {
  const Folder folder;
  CHECK(load_image(folder.write("png.jpg", read_file(stored_image("palette.png")))) == test_card());
  CHECK(load_image(folder.image("card.BMP", test_card())) == test_card());
  const auto error_for = [&](const std::string& bytes) {
    return error_of([&] { load_image(folder.write("x.jpg", bytes)); });
  };
  CHECK(contains(error_for("II*\0\x08\0\0\0"s), "x.jpg: the format is TIFF"));
  CHECK(
      contains(error_for("\0\0\0\x18"s + "ftypheic"), "HEIC, which Shrike does not read; convert"));
  CHECK(contains(error_for("\0\0\0\x1c"s + "ftypavif"), "the format is AVIF"));
  CHECK(contains(error_for(read_file(folder.path() / "card.BMP").replace(30, 1, "\1")),
                 "run-length"));
  CHECK(contains(error_for("<html>"), "not a JPEG"));
  CHECK(contains(error_for(""), "empty"));
}

TEST_CASE("a cut file is reported by name, and bytes after the end are fine") {
  const Folder folder;
  for (const std::string name : {"a.jpg", "a.png", "a.bmp"}) {
    const std::string bytes = read_file(folder.image(name, draw_scene(96, 0, 0).image));
    const Image whole = load_image(folder.path() / name);
    CHECK(load_image(folder.write(name, bytes + "trailer")) == whole);
    const std::vector<Problem> problems =
        verify_images({{folder.write(name, bytes.substr(0, bytes.size() * 6 / 10))}});
    CHECK(contains(listed(problems, Severity::error), name + ": the "));
    CHECK(contains(listed(problems, Severity::error), "cut short"));
  }
  const std::string scans = read_file(stored_image("progressive.jpg"));
  const fs::path cut = folder.write("b.jpg", scans.substr(0, scans.rfind("\xff\xda")));
  CHECK(contains(error_of([&] { load_image(cut); }), "cut short"));
}

TEST_CASE("a JPEG with random damage decodes or throws") {
  const Folder folder;
  const std::string clean = read_file(stored_image("exif-6.jpg"));
  Rng rng(1);
  int refused = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::string bytes = clean;
    bytes[rng.integer(0, std::ssize(bytes) - 1)] = static_cast<char>(rng.bits());
    refused += error_of([&] { load_image(folder.write("a.jpg", bytes)); }).empty() ? 0 : 1;
  }
  CHECK(refused > 20);
  CHECK(refused < 200);
}

TEST_CASE("a PNG with a changed bit is refused, and never gives other pixels") {
  const Folder folder;
  const std::string clean = read_file(stored_image("palette.png"));
  for (std::size_t i = 0; i < clean.find("IEND") - 4; ++i) {
    std::string bytes = clean;
    bytes[i] ^= 1;
    CHECK(!error_of([&] { load_image(folder.write("a.png", bytes)); }).empty());
  }
}

TEST_CASE("a header that claims 60000x60000 is refused, naming the limit") {
  const Folder folder;
  std::string png = read_file(stored_image("palette.png"));
  png.replace(16, 8, "\0\0\xea\x60\0\0\xea\x60"s);
  std::string jpeg = read_file(stored_image("exif-1.jpg"));
  jpeg.replace(jpeg.find("\xff\xc0") + 5, 4, "\xea\x60\xea\x60");
  for (const std::string& bytes : {png, jpeg}) {
    CHECK(contains(error_of([&] { load_image(folder.write("x", bytes)); }),
                   "60000x60000 is beyond the limit of 300 million"));
  }
}

TEST_CASE("a large JPEG decoded at a fraction of its size is the mean of its blocks") {
  const Folder folder;
  const fs::path file = folder.image("a.jpg", resize(draw_scene(100, 0, 0).image, 1024, 768));
  Image halved = load_image(file);
  while (halved.width > 64) halved = resize(halved, halved.width / 2, halved.height / 2);
  CHECK(mean_difference(load_image_scaled(file, 64), halved) < 1);
}

TEST_CASE("listing skips litter, follows links and survives a loop of them") {
  const Folder folder;
  for (const char* name :
       {"in/지단.jpg", "in/-a b.c.JPG", "in/._x.jpg", "in/Thumbs.db", "in/notes.txt",
        "in/__MACOSX/y.jpg", "in/scan.tiff", "elsewhere/z.png"}) {
    folder.write(name, "x");
  }
  const fs::path in = folder.path() / "in";
  fs::create_directory_symlink(folder.path() / "elsewhere", in / "link");
  fs::create_directory_symlink(in, in / "loop");
  CHECK(list_images({in}) ==
        std::vector{in / "-a b.c.JPG", in / "link/z.png", in / "scan.tiff", in / "지단.jpg"});
  CHECK(contains(error_of([&] { list_images({in / "absent"}); }), "no such file or folder"));
}

TEST_CASE("resize equals OpenCV's to the bit") {
  Image pattern(23, 17);
  for (std::size_t i = 0; i < pattern.pixels.size(); ++i) pattern.pixels[i] = i * i % 251;
  test::for_each_isa([&] {
    CHECK(resize(pattern, 9, 7) == load_image(stored_image("resized-9x7.png")));
    CHECK(resize(pattern, 31, 20) == load_image(stored_image("resized-31x20.png")));
    CHECK(resize(Image(1, 3, 77), 300, 1) == Image(300, 1, 77));
  });
}

TEST_CASE("a letterbox pads to a square or to the stride, and maps boxes both ways") {
  const Letterbox plan(1360, 765, 640, 32);
  CHECK(plan.scaled_height == 360);
  CHECK(plan.height == 384);
  CHECK(plan.top == 12);
  CHECK(Letterbox(1360, 765, 640, 640).top == 140);
  CHECK(Letterbox(10000, 1, 64, 32).scaled_height == 1);
  CHECK(distance(plan.to_input({0, 0, 1360, 765}), {0, 12, 640, 372}) < 1e-9);
  CHECK(distance(plan.to_source({-5, 12, 320, 384}), {0, 0, 680, 765}) < 1e-9);

  const Image input = letterbox(test_card(), Letterbox(32, 16, 32, 32));
  CHECK(crop(input, 0, 8, 32, 16) == test_card());
  CHECK(crop(input, 0, 0, 32, 8) == Image(32, 8, kPaddingGrey));
}

TEST_CASE("the cache keeps to its budget") {
  int loads = 0;
  ImageCache cache(3, 700, [&](Index i) { return ++loads, Image(10, 10, i); });
  for (Index i = 0; i < 6; ++i) CHECK(cache.get(i % 3)->pixels[0] == i % 3);
  CHECK(loads == 4);  // two of the three fit
}

TEST_CASE("boxes are drawn with names, or with numbers where glyphs are missing") {
  const auto drawn = [](const std::string& name, const Font& font) {
    Image image(120, 80);
    draw_boxes(image, {{{20, 30, 100, 70}, 0, 0.5}, {{-50, -50, 500, 5}, kAnyClass}}, {name}, font);
    return image;
  };
  for (const Font& font : {Font::digits_only(), Font()}) {
    const Image image = drawn("0", font);
    CHECK(colour_at(image, 20, 50) == class_colour(0));
    CHECK(colour_at(image, 60, 50) == Colour{0, 0, 0});
    CHECK(drawn("\U000F0000", font) == image);
    CHECK(drawn("\xff", font) == image);
    CHECK(drawn("7", font) != image);
    CHECK((drawn("cat", font) != image) == font.can_show("cat"));
  }
  CHECK(contains(error_of([] { return Font(stored_image("grey.jpg")); }), "not a whole TrueType"));
}

}  // namespace
}  // namespace shrike::data
