// The C interface, over detect::Network and detect::Context.

#include <cstdio>

#include <shrike/core/error.h>
#include <shrike/core/parallel.h>
#include <shrike/detect/infer/context.h>
#include <shrike/ops/precision.h>

#pragma GCC visibility push(default)
#include <shrike/shrike.h>
#pragma GCC visibility pop

using namespace shrike;

struct shrike_model {
  std::shared_ptr<const detect::Network> network;
};

struct shrike_context {
  detect::Context context;
  std::vector<shrike_box> boxes;
};

namespace {

static_assert(SHRIKE_NV12 == static_cast<int>(data::PixelFormat::nv12));

thread_local char last_error[1024];  // fixed, so that even a lack of memory can be reported

template <class Result, class Body>
Result guarded(Result failure, const Body& body) noexcept {
  try {
    return body();
  } catch (const std::exception& error) {
    std::snprintf(last_error, sizeof last_error, "%s", error.what());
    return failure;
  }
}

template <class T>
T& given(T* pointer, const char* what) {
  require(pointer != nullptr, "the ", what, " is NULL");
  return *pointer;
}

// The pool keeps what is freed for later use, but a host program expects its memory back.
template <class T>
void release(T* object) {
  delete object;
  trim_pool();
}

template <class Load>
shrike_model* new_model(const Load& load) {
  return guarded<shrike_model*>(nullptr, [&] {
    const ThreadCount one(1);  // threads are the caller's to grant
    auto* model = new shrike_model{load()};
    trim_pool();  // of the weights as they were before packing
    return model;
  });
}

}  // namespace

const char* shrike_last_error() { return last_error; }

shrike_model* shrike_model_load(const char* path) {
  return new_model([&] { return detect::load_network(&given(path, "path")); });
}

shrike_model* shrike_model_load_memory(const void* bytes, size_t size) {
  return new_model([&] {
    return detect::decode_network({&given(static_cast<const char*>(bytes), "memory"), size});
  });
}

shrike_model* shrike_model_load_bf16(const char* path) {
  const UsePrecision use(Precision::bf16);
  return shrike_model_load(path);
}

shrike_model* shrike_model_load_memory_bf16(const void* bytes, size_t size) {
  const UsePrecision use(Precision::bf16);
  return shrike_model_load_memory(bytes, size);
}

void shrike_model_free(shrike_model* model) { release(model); }

int shrike_model_image_size(const shrike_model* model) {
  return guarded(-1, [&] { return static_cast<int>(given(model, "model").network->image_size); });
}

int shrike_model_class_count(const shrike_model* model) {
  return guarded(
      -1, [&] { return static_cast<int>(given(model, "model").network->class_names.size()); });
}

const char* shrike_model_class_name(const shrike_model* model, int label) {
  return guarded<const char*>(nullptr, [&] {
    const std::vector<std::string>& names = given(model, "model").network->class_names;
    require(label >= 0 && label < std::ssize(names), "there is no class ", label);
    return names[label].c_str();
  });
}

shrike_options shrike_default_options() {
  const detect::DetectorSettings settings;
  return {settings.threads, static_cast<int>(settings.imgsz), static_cast<int>(settings.max_det),
          settings.conf, settings.iou};
}

shrike_context* shrike_context_new(const shrike_model* model, const shrike_options* options) {
  return guarded<shrike_context*>(nullptr, [&] {
    const shrike_options chosen = options != nullptr ? *options : shrike_default_options();
    std::unique_ptr<shrike_context> made(new shrike_context{
        detect::Context(given(model, "model").network, {.imgsz = chosen.image_size,
                                                        .conf = chosen.conf,
                                                        .iou = chosen.iou,
                                                        .max_det = chosen.max_boxes,
                                                        .count_omitted = false,
                                                        .threads = chosen.threads})});
    made->boxes.reserve(chosen.max_boxes);
    return made.release();
  });
}

void shrike_context_free(shrike_context* context) { release(context); }

size_t shrike_context_memory(shrike_context* context, int width, int height) {
  return guarded<size_t>(
      0, [&] { return given(context, "context").context.memory_for(width, height); });
}

int shrike_detect(shrike_context* context, const shrike_image* image, const shrike_box** boxes) {
  return guarded(-1, [&] {
    shrike_context& own = given(context, "context");
    const shrike_image& picture = given(image, "image");
    given(boxes, "place for the boxes") = own.boxes.data();
    const detect::Detections& found =
        own.context({static_cast<const std::uint8_t*>(picture.pixels), picture.width,
                     picture.height, data::PixelFormat{picture.format}, picture.stride,
                     static_cast<const std::uint8_t*>(picture.chroma)});
    own.boxes.clear();
    for (const auto& [box, score, label] : found.boxes) {
      own.boxes.push_back({static_cast<float>(box.x1), static_cast<float>(box.y1),
                           static_cast<float>(box.x2), static_cast<float>(box.y2), score, label,
                           own.context.network().class_names[label].c_str()});
    }
    return static_cast<int>(own.boxes.size());
  });
}
