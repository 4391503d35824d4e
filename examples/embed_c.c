// Finds objects from C. Usage: embed_c MODEL.safetensors PICTURE.ppm

#include <stdio.h>
#include <stdlib.h>

#include <shrike/shrike.h>

int main(int argc, char** argv) {
  shrike_image image = {.format = SHRIKE_RGB};
  FILE* file = argc == 3 ? fopen(argv[2], "rb") : NULL;
  const int sides = file ? fscanf(file, "P6 %5d %5d 255%*c", &image.width, &image.height) : 0;
  void* pixels = sides == 2 ? calloc(image.height, 3 * image.width) : NULL;
  if (!pixels || (int)fread(pixels, 3 * image.width, image.height, file) != image.height) {
    fputs("usage: embed_c MODEL.safetensors PICTURE.ppm\n", stderr);
    fputs("The picture must be a binary PPM, as from `djpeg photo.jpg >photo.ppm`.\n", stderr);
    return 2;
  }
  image.pixels = pixels;

  shrike_model* model = shrike_model_load(argv[1]);
  shrike_context* context = model ? shrike_context_new(model, NULL) : NULL;
  const shrike_box* boxes = NULL;
  const int count = context ? shrike_detect(context, &image, &boxes) : -1;
  if (count < 0) fprintf(stderr, "%s\n", shrike_last_error());
  for (int i = 0; i < count; ++i) {
    const shrike_box b = boxes[i];
    printf("%s %.3f %.1f %.1f %.1f %.1f\n", b.name, b.score, b.x1, b.y1, b.x2, b.y2);
  }
  shrike_context_free(context);
  shrike_model_free(model);
  free(pixels);
  fclose(file);
  return count < 0;
}
