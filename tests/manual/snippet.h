#pragma once

// What the manual's C and C++ fragments take for granted.

// A camera's frame, with room for 1080 rows in any format.
enum { stride = 3 * 1920 };
static unsigned char pixels[2 * 1080 * stride];

#ifdef __cplusplus
// As quick-shrike does for commands.
template <class Settings>
Settings shortened(Settings settings) {
  settings.model = "tiny.yaml";
  settings.imgsz = 64;
  settings.epochs = 1;
  return settings;
}
#define train(settings, ...) train(::shortened(settings), __VA_ARGS__)
#endif
