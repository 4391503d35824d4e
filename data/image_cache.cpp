#include <shrike/data/image_cache.h>

namespace shrike::data {

ImageCache::ImageCache(Index count, std::size_t budget, std::function<Image(Index)> load)
    : load_(std::move(load)), budget_(budget), images_(count) {}

std::shared_ptr<const Image> ImageCache::get(Index index) {
  std::unique_lock lock(mutex_);
  if (images_.at(index)) return images_[index];
  lock.unlock();
  auto image = std::make_shared<const Image>(load_(index));
  lock.lock();
  if (!images_[index] && image->pixels.size() <= budget_ - bytes_) {
    images_[index] = image;
    bytes_ += image->pixels.size();
  }
  return image;
}

}  // namespace shrike::data
