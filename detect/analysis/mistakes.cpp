#include <shrike/detect/analysis/mistakes.h>

#include <algorithm>
#include <limits>

#include <shrike/detect/eval/ignored_regions.h>
#include <shrike/detect/eval/matching.h>
#include <shrike/detect/eval/protocols.h>

namespace shrike::detect {
namespace {

using data::Object;
using data::ObjectKind;
using Prediction = ImageReview::Prediction;
using Truth = ImageReview::Truth;

constexpr double kMatch = 0.5;
constexpr double kNear = 0.1;

/// The protocol's verdicts: each box is correct or, until diagnose() has seen it, background.
ImageReview judge(const data::Sample& sample, std::vector<Result> results, double confidence,
                  Protocol protocol) {
  const bool coco = protocol == Protocol::coco;
  std::vector<Object> objects = sample.objects;
  if (!coco) {
    drop_ignored(sample, objects, results);
    results.resize(std::min(std::ssize(results), kVisDroneCap));
  }
  std::erase_if(results, [&](const Result& result) { return result.score < confidence; });

  ImageReview image;
  const auto ordinary = [](const Object& object) { return object.kind == ObjectKind::ordinary; };
  for (const Object& object : objects) {
    if (ordinary(object) || (!coco && object.kind == ObjectKind::unscored)) {
      image.truths.push_back({{object.box, object.label}});
    }
  }
  for_each_class(objects, results, [&](Truths truths, Ranking all) {
    const Ranking ranking = coco ? all.first(std::min(std::ssize(all), kCocoCap)) : all;
    const auto verdicts = Matcher(truths, ranking, thresholds_in_steps_of(0.05)).judge(ordinary);
    for (Index d = 0; d < std::ssize(ranking); ++d) {
      if (((verdicts[d].ignored >> kAt50) & 1) == 1) continue;
      const bool hit = ((verdicts[d].hit >> kAt50) & 1) == 1;
      image.predictions.push_back({*ranking[d], hit ? Finding::correct : Finding::background});
    }
  });
  return image;
}

/// The eligible truth that a box overlaps most and by at least `least`, the later of equals.
Truth* closest(std::vector<Truth>& truths, const Result& result, double least,
               FunctionRef<bool(const Truth&)> eligible) {
  Truth* best = nullptr;
  for (Truth& truth : truths) {
    const double overlap = iou(result.box(), truth.object.box);
    if (overlap < least || !eligible(truth)) continue;
    least = overlap;
    best = &truth;
  }
  return best;
}

/// Notes which object a correct box found. The protocol has ruled that there is one.
void pair_up(Prediction& box, std::vector<Truth>& truths) {
  box.true_label = box.result.label;
  Truth* found = closest(truths, box.result, kNear, [&](const Truth& truth) {
    return truth.object.label == box.true_label && truth.finding == Finding::missed;
  });
  if (found != nullptr) found->finding = Finding::correct;
}

Finding diagnose(Prediction& box, std::vector<Truth>& truths) {
  const auto same = [&](const Truth& truth) { return truth.object.label == box.result.label; };
  const auto other = [&](const Truth& truth) { return !same(truth); };
  if (closest(truths, box.result, kMatch, same) != nullptr) return Finding::duplicate;
  if (Truth* truth = closest(truths, box.result, kMatch, other)) {
    if (truth->finding != Finding::correct && truth->finding != Finding::wrong_class) {
      truth->finding = Finding::wrong_class;
      box.true_label = truth->object.label;
    }
    return Finding::wrong_class;
  }
  Truth* truth = closest(truths, box.result, kNear, same);
  if (truth == nullptr) return Finding::background;
  if (truth->finding == Finding::missed) truth->finding = Finding::badly_placed;
  return Finding::badly_placed;
}

/// Looks at the results that score `confidence` or more.
ImageReview review_image(const data::Sample& sample, const std::vector<Result>& results,
                         double confidence, Protocol protocol) {
  ImageReview image = judge(sample, results, confidence, protocol);
  std::stable_sort(
      image.predictions.begin(), image.predictions.end(),
      [](const Prediction& a, const Prediction& b) { return a.result.score > b.result.score; });

  for (Prediction& box : image.predictions) {
    if (box.finding == Finding::correct) pair_up(box, image.truths);
  }
  for (Prediction& box : image.predictions) {
    if (box.finding != Finding::correct) box.finding = diagnose(box, image.truths);
  }
  return image;
}

void count(const ImageReview& image, Review& total) {
  for (const Prediction& box : image.predictions) {
    ++total.counts[box.result.label][static_cast<int>(box.finding)];
    ++total.confusion[{box.true_label, box.result.label}];
  }
  for (const auto& [object, finding] : image.truths) {
    if (finding == Finding::correct || finding == Finding::wrong_class) continue;
    ++total.confusion[{object.label, kNothing}];
    if (finding == Finding::missed) ++total.counts[object.label][static_cast<int>(finding)];
  }
}

}  // namespace

Index ImageReview::mistakes() const {
  return std::count_if(predictions.begin(), predictions.end(),
                       [](const Prediction& box) { return box.finding != Finding::correct; }) +
         std::count_if(truths.begin(), truths.end(),
                       [](const Truth& truth) { return truth.finding == Finding::missed; });
}

Review review(const std::vector<data::Sample>& samples, const Results& results,
              const Metrics& metrics, Index worst_images) {
  // If no box is right, the best F1 is that of accepting none.
  const double confidence =
      metrics.recall == 0 ? std::numeric_limits<double>::infinity() : metrics.confidence;
  std::vector<ImageReview> images(samples.size());
  parallel_for(std::ssize(samples), [&](Index i) {
    images[i] = review_image(samples[i], results[i], confidence, metrics.protocol);
    images[i].sample = i;
  });

  Review total{.counts = std::vector<FindingCounts>(metrics.classes.size())};
  std::vector<std::pair<Index, Index>> order;  // minus the mistakes, and the sample
  for (const ImageReview& image : images) {
    count(image, total);
    if (image.mistakes() > 0) order.emplace_back(-image.mistakes(), image.sample);
  }
  std::sort(order.begin(), order.end());
  order.resize(std::min(std::ssize(order), worst_images));
  for (const auto& [rank, sample] : order) total.worst.push_back(std::move(images[sample]));
  return total;
}

}  // namespace shrike::detect
