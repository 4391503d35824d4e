#include <cmath>
#include <cstdlib>
#include <thread>

#include <shrike/core/sealed.h>
#include <shrike/core/system.h>
#include <shrike/ops/precision.h>
#include <shrike/tests/runtime/fixtures.h>

namespace shrike::test {
namespace {

using detect::Detection;

void check_same(const std::vector<Detection>& found, const std::vector<Detection>& expected) {
  CHECK(expected.size() > 5);
  REQUIRE(found.size() == expected.size());
  for (const Detection& wanted : expected) {
    CHECK(std::any_of(found.begin(), found.end(), [&](const Detection& d) {
      return iou(d.box, wanted.box) > 0.999 && d.label == wanted.label &&
             std::abs(d.score - wanted.score) < 1e-4;
    }));
  }
}

TEST_CASE(
    "the stored graph of every built-in model gives the eager candidates, at other sizes too") {
  for (const char* name : {"yolov8n", "yolov5n", "yolov5s-spd", "sf-yolov5", "uav", "uav-neck",
                           "tea", "tea-neck", "tea-faster", "tea-faster-ema", "tea-faster-neck",
                           "tea-weight", "tea-adaptive", "tea-concat"}) {
    CAPTURE(name);
    const auto model = warmed_model(name);
    const auto network = detect::decode_network(detect::encode_model(*model));
    const NoGrad no_grad;
    const Tensor pixels = Tensor::from({1, 64, 128, 3}, photograph(128, 64).pixels);
    const detect::Candidates expected = model->decode(model->forward(pixels));
    const Tensors outputs = network->compiled({pixels, Tensor::scalar(-1)});
    CHECK(relative_error(outputs[0], expected.boxes) < 1e-4);
    CHECK(relative_error(outputs[1], expected.scores) < 1e-3);
  }
}

TEST_CASE("C gives the boxes that C++ gives, from several threads that share a model") {
  const auto model = tiny_model();
  const Embedded embedded(*model);
  CHECK(shrike_model_image_size(embedded.model.get()) == 64);
  CHECK(shrike_model_class_count(embedded.model.get()) == 3);
  CHECK(shrike_model_class_name(embedded.model.get(), 2) == model->class_names()[2]);
  CHECK(shrike_context_memory(embedded.context.get(), 90, 90) >
        shrike_context_memory(embedded.context.get(), 90, 30));

  std::vector<int> counts(4);
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&, i] {
      shrike_context* context = shrike_context_new(embedded.model.get(), nullptr);
      const data::Image picture = photograph(100, 40 + 30 * i);
      const shrike_image image = rgb_image(picture);
      const shrike_box* boxes = nullptr;
      counts[i] = shrike_detect(context, &image, &boxes);
      shrike_context_free(context);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (int i = 0; i < 4; ++i) {
    const data::Image picture = photograph(100, 40 + 30 * i);
    const std::vector<Detection> expected = detect::Detector(*model)(picture).boxes;
    check_same(embedded(rgb_image(picture)), expected);
    CHECK(counts[i] == std::ssize(expected));
  }
}

TEST_CASE("a model loaded as bf16 stays so, and scores in C as it does in C++") {
  const auto model = warmed_model("yolov8n");
  const data::Image picture = photograph(96, 64);
  const auto detector_in = [&](Precision precision) {
    const UsePrecision use(precision);
    return detect::Detector(*model, {.conf = 0, .multi_label = true});
  };
  const float exact = detector_in(Precision::f32)(picture).boxes.at(0).score;
  const float rounded = detector_in(Precision::bf16)(picture).boxes.at(0).score;
  CHECK(rounded != exact);
  CHECK(std::abs(rounded / exact - 1) < 0.02);

  shrike_options options = shrike_default_options();
  options.conf = 0;
  const Embedded embedded(*model, &options, shrike_model_load_memory_bf16);
  const float from_c = embedded(rgb_image(picture)).at(0).score;
  CHECK(std::abs(from_c - rounded) < std::abs(from_c - exact));
}

TEST_CASE("every pixel format, with gaps between rows, is letterboxed like its RGB form") {
  using data::PixelFormat;
  Rng rng(1);
  for (int trial = 0; trial < 60; ++trial) {
    const auto format = PixelFormat(trial % 6);
    const Index unit = format == PixelFormat::nv12 ? 2 : 1;
    const Index width = unit * (trial < 6 ? 1 : rng.integer(1, 50));
    const Index height = unit * rng.integer(1, 50);
    const Index stride = 4 * width + 5;
    std::vector<std::uint8_t> bytes(stride * height * 2);
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(rng.bits());

    data::Image expected(width, height);
    for (Index i = 0; i < width * height * 3; ++i) {
      const Index y = i / 3 / width;
      const Index x = i / 3 % width;
      const Index c = i % 3;
      const std::uint8_t* row = &bytes[y * stride];
      const std::uint8_t* uv = &bytes[(height + y / 2) * stride + x / 2 * 2];
      // BT.601, from its luma weights.
      const double luma = (row[x] - 16) * 255.0 / 219;
      const double r = luma + (uv[1] - 128) * 255.0 / 112 * (1 - 0.299);
      const double b = luma + (uv[0] - 128) * 255.0 / 112 * (1 - 0.114);
      const double colour[] = {r, (luma - 0.299 * r - 0.114 * b) / 0.587, b};
      const std::uint8_t by_format[] = {
          row[3 * x + c],
          row[3 * x + 2 - c],
          row[4 * x + c],
          row[4 * x + 2 - c],
          row[x],
          static_cast<std::uint8_t>(std::lround(std::clamp(colour[c], 0.0, 255.0)))};
      expected.pixels[i] = by_format[trial % 6];
    }

    const data::Pixels picture{bytes.data(), width, height, format, stride};
    const data::Image rgb = data::to_rgb(picture);
    const int rounding = format == PixelFormat::nv12 ? 1 : 0;
    CHECK(std::equal(rgb.pixels.begin(), rgb.pixels.end(), expected.pixels.begin(),
                     [&](int a, int b) { return std::abs(a - b) <= rounding; }));
    const data::Letterbox plan(width, height, 40, 8);
    data::Image input(plan.width, plan.height);
    data::letterbox_into(input.pixels.data(), picture, plan);
    CHECK(input == data::letterbox(rgb, plan));
  }
}

TEST_CASE("failures come back as values, with their cause") {
  const auto failed_with = [](bool failed, const char* cause) {
    return failed && contains(shrike_last_error(), cause);
  };
  const auto loads = [](const std::string& bytes) {
    return shrike_model_load_memory(bytes.data(), bytes.size());
  };
  const auto model = tiny_model();
  std::string bytes = detect::encode_model(*model);
  Safetensors without_graph = decode_sealed(bytes, 1);
  without_graph.metadata.erase("graph");
  bytes.back() ^= 1;
  CHECK(failed_with(loads(bytes) == nullptr, "checksum"));
  CHECK(failed_with(loads("PK\x03\x04") == nullptr, "a PyTorch checkpoint"));
  CHECK(failed_with(loads(encode_sealed(without_graph, 1)) == nullptr, "shrike export"));
  CHECK(failed_with(shrike_model_load("no-such-file") == nullptr, "no-such-file: cannot read"));
  CHECK(failed_with(shrike_model_load(nullptr) == nullptr, "the path is NULL"));
  CHECK(failed_with(shrike_context_new(nullptr, nullptr) == nullptr, "the model is NULL"));

  Embedded embedded(*model);
  shrike_options options = shrike_default_options();
  options.conf = 25;
  CHECK(failed_with(shrike_context_new(embedded.model.get(), &options) == nullptr, "conf must be"));
  CHECK(failed_with(shrike_model_class_name(embedded.model.get(), 3) == nullptr, "no class 3"));
  embedded.model.reset();

  const data::Image picture = photograph(64, 33);
  const auto refuses = [&](const shrike_image& image) {
    const shrike_box* boxes = nullptr;
    return shrike_detect(embedded.context.get(), &image, &boxes) == -1;
  };
  const void* pixels = picture.pixels.data();
  CHECK(failed_with(refuses({nullptr, 64, 33}), "empty"));
  CHECK(failed_with(refuses({pixels, -1, 33}), "-1x33"));
  CHECK(failed_with(refuses({pixels, 64, 33, 9}), "no pixel format 9"));
  CHECK(failed_with(refuses({pixels, 64, 33, SHRIKE_RGB, 64}), "too short"));
  CHECK(failed_with(refuses({pixels, 64, 33, SHRIKE_NV12}), "even"));
  CHECK_FALSE(embedded(rgb_image(picture)).empty());
}

TEST_CASE("the two examples print the same boxes") {
  const TempFolder folder;
  const data::Image picture = photograph(90, 70);
  const auto model = tiny_model();
  detect::save_model(*model, folder.path() / "model");
  data::save_image(folder.path() / "a.png", picture);
  folder.write("a.ppm",
               "P6\n90 70\n255\n" + std::string(picture.pixels.begin(), picture.pixels.end()));
  const auto printed_by = [&](const std::filesystem::path& program, const char* image) {
    CHECK(std::system(
              text("cd ", folder.path(), " && ", program, " model ", image, " >out").c_str()) == 0);
    return read_file(folder.path() / "out");
  };
  const std::string lines = printed_by(EMBED_C, "a.ppm");
  CHECK(lines == printed_by(EMBED_CPP, "a.png"));
  CHECK(std::count(lines.begin(), lines.end(), '\n') ==
        std::ssize(detect::Detector(*model)(picture).boxes));
}

}  // namespace
}  // namespace shrike::test
