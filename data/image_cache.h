#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include <shrike/data/image.h>

namespace shrike::data {

/// Keeps the images that are asked for first, until the budget is spent, and loads the others anew
/// each time. Epochs visit every image once, so no eviction rule would hit more often.
class ImageCache {
 public:
  ImageCache(Index count, std::size_t budget, std::function<Image(Index)> load);

  /// load(index). Several threads may call this at once.
  std::shared_ptr<const Image> get(Index index);

 private:
  std::function<Image(Index)> load_;
  std::size_t budget_;
  std::size_t bytes_ = 0;
  std::vector<std::shared_ptr<const Image>> images_;
  std::mutex mutex_;
};

}  // namespace shrike::data
