// The protocol of the VisDrone challenge's toolkit for detection in images.

#include <algorithm>
#include <numeric>

#include <shrike/core/error.h>
#include <shrike/detect/eval/curves.h>
#include <shrike/detect/eval/ignored_regions.h>
#include <shrike/detect/eval/protocols.h>

namespace shrike::detect {
namespace {

using data::Object;
using data::ObjectKind;
using data::Sample;

/// The first rows of an image's results that are looked at, whatever their classes and scores.
constexpr std::array<Index, kVariants> kCaps{kVisDroneCap, 100, 10, 1};

struct JudgedImage {
  Outcomes outcomes;
  std::vector<int> labels;  // of the truths that count towards recall
  bool sorted = true;
};

JudgedImage judge_image(const Sample& sample, std::vector<Result> results) {
  static const Thresholds kIous = thresholds_in_steps_of(0.05);
  std::vector<Object> objects = sample.objects;
  drop_ignored(sample, objects, results);

  JudgedImage image;
  for (const Object& truth : objects) {
    // A row of score 0 can never be hit, and yet the toolkit counts it.
    if (truth.kind == ObjectKind::ordinary || truth.kind == ObjectKind::unscored) {
      image.labels.push_back(truth.label);
    }
  }
  image.sorted = std::is_sorted(results.begin(), results.end(),
                                [](const Result& a, const Result& b) { return a.score > b.score; });
  results.resize(std::min(std::ssize(results), kCaps[0]));
  for (const Result& result : results) image.outcomes.push_back({result.score, result.label});

  for (int cap = 0; cap < kVariants; ++cap) {
    const auto rows = std::span(results).first(std::min(std::ssize(results), kCaps[cap]));
    for_each_class(objects, rows, [&](Truths truths, Ranking ranking) {
      const auto verdicts = Matcher(truths, ranking, kIous).judge([](const Object& truth) {
        return truth.kind == ObjectKind::ordinary;
      });
      for (Index d = 0; d < std::ssize(ranking); ++d) {
        image.outcomes[ranking[d] - results.data()].verdicts[cap] = verdicts[d];
      }
    });
  }
  return image;
}

/// AP is the exact area under the envelope, where each hit adds 1 / objects of recall.
void measure(const Outcomes& ranked, ClassMetrics& figures) {
  if (figures.objects == 0) return;
  const auto envelopes = precision_envelopes(ranked, 0);
  PerThreshold ap{};
  for (int t = 0; t < kThresholds; ++t) {
    ap[t] = std::accumulate(envelopes[t].begin(), envelopes[t].end(), 0.0) /
            static_cast<double>(figures.objects);
  }
  figures.ap = mean_of(ap);
  figures.ap50 = ap[kAt50];
  figures.ap75 = ap[kAt75];
}

/// A class weighs as much as the number of images that it occurs in.
void summarise(const std::vector<Outcomes>& ranked, Metrics& metrics) {
  const std::vector<ClassMetrics>& classes = metrics.classes;
  const auto mean = [&](FunctionRef<double(Index)> figure) {
    Mean weighted;
    for (Index c = 0; c < std::ssize(classes); ++c) {
      if (classes[c].images > 0) weighted.add(figure(c), static_cast<double>(classes[c].images));
    }
    return weighted.value();
  };
  const auto recall = [&](int cap) {
    return mean([&](Index c) { return mean_recall(ranked[c], cap, classes[c].objects); });
  };
  metrics.ap = mean([&](Index c) { return classes[c].ap; });
  metrics.ap50 = mean([&](Index c) { return classes[c].ap50; });
  metrics.ap75 = mean([&](Index c) { return classes[c].ap75; });
  metrics.ar500 = recall(0);
  metrics.ar100 = recall(1);
  metrics.ar10 = recall(2);
  metrics.ar1 = recall(3);
}

}  // namespace

void evaluate_visdrone(const std::vector<Sample>& samples, const Results& results,
                       Metrics& metrics) {
  std::vector<JudgedImage> judged(samples.size());
  parallel_for(std::ssize(samples),
               [&](Index i) { judged[i] = judge_image(samples[i], results[i]); });

  std::vector<Outcomes> images;
  std::vector<Index> counts;
  Index unsorted = 0;
  for (JudgedImage& image : judged) {
    images.push_back(std::move(image.outcomes));
    counts.push_back(std::ssize(image.labels));
    count_image(image.labels, metrics.classes);
    unsorted += image.sorted ? 0 : 1;
  }
  warn_of_cap(counts, kCaps[0], "VisDrone's cap on one image", metrics);
  if (unsorted > 0) {
    metrics.warnings.push_back(text("the results of ", unsorted,
                                    " of the images are not in order of ",
                                    "falling score, and VisDrone's caps take the first rows"));
  }

  const std::vector<Outcomes> ranked = rank_by_class(images, std::ssize(metrics.classes));
  parallel_for(std::ssize(ranked), [&](Index c) { measure(ranked[c], metrics.classes[c]); });
  summarise(ranked, metrics);
  find_best_f1(ranked, metrics);
}

}  // namespace shrike::detect
