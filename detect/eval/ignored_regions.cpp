#include <shrike/detect/eval/ignored_regions.h>

#include <algorithm>
#include <cmath>

namespace shrike::detect {
namespace {

using data::Box;

/// The toolkit counts pixels from 1, and raises anything less.
double whole(double value) { return std::max(1.0, std::round(value)); }

/// Cuts the plane into columns at every left and right side, and joins the boxes in each column.
std::vector<Box> disjoint_pieces(std::vector<Box> boxes) {
  std::sort(boxes.begin(), boxes.end(), [](const Box& a, const Box& b) { return a.y1 < b.y1; });
  std::vector<double> sides;
  for (const Box& box : boxes) sides.insert(sides.end(), {box.x1, box.x2});
  std::sort(sides.begin(), sides.end());
  sides.erase(std::unique(sides.begin(), sides.end()), sides.end());

  std::vector<Box> pieces;
  for (std::size_t i = 1; i < sides.size(); ++i) {
    for (const Box& box : boxes) {
      if (box.x1 > sides[i - 1] || box.x2 < sides[i]) continue;
      if (!pieces.empty() && pieces.back().x2 == sides[i] && pieces.back().y2 >= box.y1) {
        pieces.back().y2 = std::max(pieces.back().y2, box.y2);
      } else {
        pieces.push_back({sides[i - 1], box.y1, sides[i], box.y2});
      }
    }
  }
  return pieces;
}

}  // namespace

IgnoredRegions::IgnoredRegions(const data::Sample& sample) {
  std::vector<Box> regions;
  for (const data::Object& object : sample.objects) {
    if (object.kind != data::ObjectKind::ignored_region) continue;
    // Columns x to x + width are painted, both included, and column x spans x - 1 to x.
    const Box& box = object.box;
    regions.push_back(
        Box::from_corner(whole(box.x1) - 1, whole(box.y1) - 1, whole(box.width()) + 1,
                         whole(box.height()) + 1)
            .clipped(static_cast<double>(sample.width), static_cast<double>(sample.height)));
  }
  pieces_ = disjoint_pieces(std::move(regions));
}

bool IgnoredRegions::hide(double x, double y, double width, double height) const {
  const Box box = Box::from_corner(whole(x), whole(y), whole(width), whole(height));
  double covered = 0;
  for (const Box& piece : pieces_) covered += intersection(box, piece).area();
  return covered > 0 && covered >= box.area() / 2;
}

void drop_ignored(const data::Sample& sample, std::vector<data::Object>& objects,
                  std::vector<Result>& results) {
  const IgnoredRegions regions(sample);
  std::erase_if(objects, [&](const data::Object& truth) {
    const data::Box& box = truth.box;
    return truth.label == data::kAnyClass ||
           regions.hide(box.x1, box.y1, box.width(), box.height());
  });
  std::erase_if(results,
                [&](const Result& r) { return regions.hide(r.x, r.y, r.width, r.height); });
}

}  // namespace shrike::detect
