#ifndef SHRIKE_SHRIKE_H
#define SHRIKE_SHRIKE_H

// Shrike's C interface: load a model, pass pixels, get named boxes.
//
// No function throws or prints. One that fails returns NULL, -1 or 0 bytes, and
// shrike_last_error() says why.

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/// A network and its weights. It never changes, so threads may share it.
typedef struct shrike_model shrike_model;
/// The working memory for detection. Each thread needs its own.
typedef struct shrike_context shrike_context;

/// A byte for each sample. Alpha is ignored. NV12 is BT.601 in the range 16 to 235.
enum { SHRIKE_RGB, SHRIKE_BGR, SHRIKE_RGBA, SHRIKE_BGRA, SHRIKE_GREY, SHRIKE_NV12 };

typedef struct {
  const void* pixels;  // the top row
  int width;
  int height;
  int format;
  int stride;          // bytes from row to row; 0 for rows without gaps
  const void* chroma;  // NV12's second plane, at the same stride; NULL if it follows the first
} shrike_image;

typedef struct {
  float x1, y1, x2, y2;  // in the image's pixels
  float score;
  int label;         // from 0 to shrike_model_class_count() - 1
  const char* name;  // UTF-8; lasts as long as the model or any of its contexts
} shrike_box;

typedef struct {
  int threads;     // for one image; 0 for every core that the process may use
  int image_size;  // the longer side of the network's input; 0 for the model's own
  int max_boxes;
  double conf;  // a box must score above this
  double iou;   // a box is dropped if it overlaps a better one of its class by more
} shrike_options;

/// The cause of this thread's latest failure, or "". It lasts until the next one.
const char* shrike_last_error(void);

shrike_model* shrike_model_load(const char* path);
/// The bytes of a model file, which are not needed after the call.
shrike_model* shrike_model_load_memory(const void* bytes, size_t size);
/// The same two with bf16 products. AMD's processors from Zen 4 on have instructions that make them
/// quicker than f32's; on others they are slower.
shrike_model* shrike_model_load_bf16(const char* path);
shrike_model* shrike_model_load_memory_bf16(const void* bytes, size_t size);
/// Its contexts stay usable. NULL is ignored.
void shrike_model_free(shrike_model* model);

int shrike_model_image_size(const shrike_model* model);
int shrike_model_class_count(const shrike_model* model);
const char* shrike_model_class_name(const shrike_model* model, int label);

/// Those of `shrike predict`.
shrike_options shrike_default_options(void);

/// `options` may be NULL, for the defaults.
shrike_context* shrike_context_new(const shrike_model* model, const shrike_options* options);
void shrike_context_free(shrike_context* context);
/// The bytes that the context needs for images of this size, besides the model's.
size_t shrike_context_memory(shrike_context* context, int width, int height);

/// Returns the number of boxes and points `*boxes` at them, best first. They last until the
/// context's next detection. After the first image of a size, nothing is allocated.
int shrike_detect(shrike_context* context, const shrike_image* image, const shrike_box** boxes);

#ifdef __cplusplus
}
#endif

#endif
