#pragma once

#include <memory>
#include <string>
#include <vector>

#include <shrike/detect/infer/detector.h>
#include <shrike/detect/models/model_file.h>
#include <shrike/shrike.h>
#include <shrike/tests/eval/fixtures.h>

namespace shrike::test {

/// A model of the C interface with one context.
struct Embedded {
  explicit Embedded(const detect::Model& source, const shrike_options* options = nullptr,
                    decltype(shrike_model_load_memory)* load = shrike_model_load_memory) {
    const std::string bytes = detect::encode_model(source);
    model.reset(load(bytes.data(), bytes.size()));
    context.reset(shrike_context_new(model.get(), options));
    REQUIRE_MESSAGE(context != nullptr, shrike_last_error());
  }

  std::vector<detect::Detection> operator()(const shrike_image& image) const {
    const shrike_box* boxes = nullptr;
    const int count = shrike_detect(context.get(), &image, &boxes);
    REQUIRE(count >= 0);
    std::vector<detect::Detection> found;
    std::for_each_n(boxes, count, [&](const shrike_box& b) {
      found.push_back({{b.x1, b.y1, b.x2, b.y2}, b.score, b.label});
    });
    return found;
  }

  std::unique_ptr<shrike_model, void (*)(shrike_model*)> model{nullptr, shrike_model_free};
  std::unique_ptr<shrike_context, void (*)(shrike_context*)> context{nullptr, shrike_context_free};
};

inline shrike_image rgb_image(const data::Image& image) {
  return {image.pixels.data(), static_cast<int>(image.width), static_cast<int>(image.height),
          SHRIKE_RGB};
}

/// A built-in model at its narrowest, whose norms have seen an image, so that scores differ.
inline std::unique_ptr<detect::Model> warmed_model(const std::string& name) {
  default_rng() = Rng(1);
  auto model = detect::build_model(name, {.scale = "n", .classes = 3});
  const NoGrad no_grad;
  const Tensor pixels = Tensor::from({1, 96, 96, 3}, photograph(96, 96).pixels);
  for (const auto& [key, values] : model->buffers()) {
    if (key.ends_with("running_var")) values.fill(0.2);
  }
  model->forward(pixels);
  model->set_image_size(96);
  model->eval();
  return model;
}

}  // namespace shrike::test
