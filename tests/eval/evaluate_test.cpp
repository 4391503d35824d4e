// tests/cli/detection_test.cpp holds the comparison with pycocotools.

#include <algorithm>
#include <cmath>

#include <shrike/detect/eval/ignored_regions.h>
#include <shrike/detect/eval/matching.h>
#include <shrike/tests/eval/fixtures.h>

namespace shrike::test {
namespace {

using data::kAnyClass;
using data::Object;
using data::ObjectKind;
using detect::kUndefined;
using detect::Metrics;
using detect::Protocol;
using detect::Result;
using doctest::Approx;

data::Sample sample_of(std::vector<Object> objects) {
  return {.width = 200, .height = 100, .objects = std::move(objects)};
}

Metrics score(std::vector<Object> objects, const std::vector<Result>& results,
              Protocol protocol = Protocol::coco) {
  return detect::evaluate({sample_of(std::move(objects))}, data::Classes::numbered({"a", "b"}),
                          {results}, protocol);
}

double whole(Rng& rng, Index low, Index high) {
  return static_cast<double>(rng.integer(low, high));
}

TEST_CASE("finding one of two objects gives 51 of COCO's 101 points, and half VisDrone's area") {
  const std::vector<Object> objects{truth(0, 0, 10, 10), truth(50, 0, 10, 10)};
  const Metrics coco = score(objects, {{0, 0, 10, 10, 0.9}});
  CHECK(coco.ap == Approx(51.0 / 101));
  CHECK(coco.ap_small == Approx(51.0 / 101));
  CHECK(coco.ap_large == kUndefined);
  CHECK(coco.ar100 == 0.5);
  CHECK(coco.classes[0].objects == 2);
  CHECK(coco.classes[1].ap == kUndefined);
  CHECK(score(objects, {{0, 0, 10, 10, 0.9}}, Protocol::visdrone).ap == 0.5);
}

TEST_CASE("no detections score 0, and no objects leave the figures undefined") {
  for (const Protocol protocol : {Protocol::coco, Protocol::visdrone}) {
    const Metrics silent = score({truth(0, 0, 10, 10)}, {}, protocol);
    CHECK(silent.ap == 0);
    CHECK(silent.precision == 0);
    const Metrics empty = score({}, {{0, 0, 10, 10, 0.9}}, protocol);
    CHECK(empty.ap == kUndefined);
    CHECK(empty.warnings.size() == 1);
  }
}

TEST_CASE("precision and recall are read where F1 is best, never between equal scores") {
  const std::vector<Object> objects{truth(0, 0, 10, 10), truth(20, 0, 10, 10),
                                    truth(40, 0, 10, 10)};
  const auto miss = [](double at) { return Result{100, 50, 10, 10, at}; };
  // F1 down the ranking is 1/2, 2/5, 2/3, and then 3/5 with all four of score 0.2.
  const Metrics metrics = score(objects, {{0, 0, 10, 10, 0.9},
                                          miss(0.8),
                                          {20, 0, 10, 10, 0.7},
                                          {40, 0, 10, 10, 0.2},
                                          miss(0.2),
                                          miss(0.2),
                                          miss(0.2)});
  CHECK(metrics.confidence == 0.7);
  CHECK(metrics.precision == Approx(2.0 / 3));
  CHECK(metrics.recall == Approx(2.0 / 3));
}

TEST_CASE("the confidence is the highest score at which the classes' F1 add up to most") {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Rng rng(seed);
    std::vector<Object> objects;
    std::vector<Result> results;  // each on an object of its own, or at y = 50 on none
    for (int i = 0; i < 20; ++i) {
      objects.push_back(truth(10 * i, 0, 8, 8, i % 2));
      results.push_back(
          {10.0 * i, i == 0 || rng.chance(0.4) ? 0.0 : 50.0, 8, 8, whole(rng, 1, 8), i % 2});
    }
    double best = 0;
    double expected = 0;
    for (int cut = 8; cut > 0; --cut) {
      double sum = 0;
      for (const int label : {0, 1}) {
        double hits = 0;
        double kept = 0;
        for (const Result& r : results) {
          if (r.label != label || r.score < cut) continue;
          hits += r.y == 0 ? 1 : 0;
          ++kept;
        }
        sum += 2 * hits / (kept + 10);
      }
      if (sum <= best + 1e-9) continue;
      best = sum;
      expected = cut;
    }
    CHECK(score(objects, results).confidence == expected);
  }
}

TEST_CASE("what excuses a detection depends on the protocol") {
  // Two confident detections on the doubtful truth, then a hit: AP is 1 / (1 + false alarms).
  const auto ap = [](int label, ObjectKind kind, Protocol protocol) {
    return score({truth(5, 5, 10, 10), truth(50, 50, 20, 20, label, kind)},
                 {{50, 50, 20, 20, 0.9}, {50, 50, 20, 20, 0.8}, {5, 5, 10, 10, 0.7}}, protocol)
        .ap;
  };
  CHECK(ap(0, ObjectKind::crowd, Protocol::coco) == 1);
  CHECK(ap(1, ObjectKind::crowd, Protocol::coco) == Approx(1.0 / 3));
  CHECK(ap(0, ObjectKind::difficult, Protocol::coco) == Approx(1.0 / 2));
  CHECK(ap(kAnyClass, ObjectKind::ignored_region, Protocol::coco) == 1);
  CHECK(ap(kAnyClass, ObjectKind::others, Protocol::coco) == 1);
  CHECK(ap(kAnyClass, ObjectKind::ignored_region, Protocol::visdrone) == 1);
  CHECK(ap(kAnyClass, ObjectKind::others, Protocol::visdrone) == Approx(1.0 / 3));
  CHECK(ap(0, ObjectKind::unscored, Protocol::visdrone) == 0.5);  // excused, but half the recall
}

TEST_CASE("VisDrone's caps take the first rows, and its classes weigh by their images") {
  const std::vector<data::Sample> samples{sample_of({truth(0, 0, 9, 9, 0), truth(20, 0, 9, 9, 1)}),
                                          sample_of({truth(0, 0, 9, 9, 0)})};
  const detect::Results results{{{20, 0, 9, 9, 0.1, 1}, {0, 0, 9, 9, 0.9, 0}}, {}};
  const Metrics metrics =
      detect::evaluate(samples, data::Classes::numbered({"a", "b"}), results, Protocol::visdrone);
  CHECK(metrics.ap == Approx((2 * 0.5 + 1 * 1.0) / 3));
  CHECK(metrics.ar1 == Approx((2 * 0.0 + 1 * 1.0) / 3));
  REQUIRE(metrics.warnings.size() == 1);
  CHECK(contains(metrics.warnings[0], "falling score"));
}

TEST_CASE("objects beyond a protocol's cap are counted in a warning") {
  std::vector<Object> objects;
  std::vector<Result> results;
  for (int i = 0; i < 625; ++i) {
    objects.push_back(truth(i * 10, 0, 8, 8));
    results.push_back({i * 10.0, 0, 8, 8, 0.5});
  }
  const Metrics coco = score(objects, results);
  CHECK(coco.ar100 == Approx(100.0 / 625));
  CHECK(contains(coco.warnings.at(0), "625: 525 of the objects"));
  const Metrics visdrone = score(objects, results, Protocol::visdrone);
  CHECK(visdrone.ar500 == Approx(500.0 / 625));
  CHECK(contains(visdrone.warnings.at(0), "625: 125 of the objects"));
}

TEST_CASE("results that are not finite or have no class are refused") {
  CHECK(contains(error_of([] { score({}, {{0, 0, 1, 1, NAN}}); }), "not finite"));
  CHECK(contains(error_of([] { score({}, {{0, 0, 1, 1, 0.5, 2}}); }), "no class 2"));
}

/// The rule for one threshold, as the protocols state it: each detection's truth, or null.
std::vector<const Object*> match_plainly(const std::vector<Object>& truths,
                                         const std::vector<Result>& ranking, double threshold) {
  std::vector<const Object*> matches;
  for (const Result& result : ranking) {
    const Object* match = nullptr;
    for (const bool ordinary : {true, false}) {
      double best = threshold;
      for (const Object& object : truths) {
        const bool crowd = object.kind == ObjectKind::crowd;
        if ((object.kind == ObjectKind::ordinary) != ordinary) continue;
        if (!crowd && std::count(matches.begin(), matches.end(), &object) > 0) continue;
        const double overlap = crowd ? intersection(result.box(), object.box).area() / result.area()
                                     : iou(result.box(), object.box);
        if (overlap < best) continue;
        best = overlap;
        match = &object;
      }
      if (match != nullptr) break;
    }
    matches.push_back(match);
  }
  return matches;
}

TEST_CASE("matching at all thresholds at once equals matching at each in turn") {
  const detect::Thresholds thresholds = detect::thresholds_in_steps_of(0.05);
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Rng rng(seed);
    std::vector<Object> objects;
    std::vector<Result> results;
    for (int i = 0; i < 10; ++i) {
      const auto kind = static_cast<ObjectKind>(rng.chance(0.7) ? 0 : rng.integer(1, 2));
      objects.push_back(truth(whole(rng, 0, 4), 0, whole(rng, 4, 10), 5, 0, kind));
      results.push_back({whole(rng, 0, 4), 0, whole(rng, 4, 10), 5, 0.5});
    }
    std::vector<detect::Verdict> verdicts;
    detect::for_each_class(objects, results, [&](detect::Truths truths, detect::Ranking ranking) {
      verdicts = detect::Matcher(truths, ranking, thresholds).judge([](const Object& object) {
        return object.kind == ObjectKind::ordinary;
      });
    });

    std::vector<detect::Verdict> expected(results.size(), {0, 0});
    for (int t = 0; t < detect::kThresholds; ++t) {
      const auto matches = match_plainly(objects, results, thresholds[t]);
      for (std::size_t d = 0; d < results.size(); ++d) {
        if (matches[d] == nullptr) continue;
        (matches[d]->kind == ObjectKind::ordinary ? expected[d].hit : expected[d].ignored) |= 1U
                                                                                              << t;
      }
    }
    CHECK(verdicts == expected);
  }
}

TEST_CASE("ignored regions hide the boxes that a painted mask would") {
  const auto pixel = [](double value) { return std::max<Index>(1, std::lround(value)); };
  // Visits the pixels of a 40 x 30 image from (x + skip, y + skip) to (x + w, y + h).
  const auto sweep = [&](const Result& r, Index skip, const auto& visit) {
    for (Index y = pixel(r.y) + skip; y <= std::min<Index>(30, pixel(r.y) + pixel(r.height)); ++y) {
      for (Index x = pixel(r.x) + skip; x <= std::min<Index>(40, pixel(r.x) + pixel(r.width));
           ++x) {
        visit(x, y);
      }
    }
  };
  Index hidden = 0;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Rng rng(seed);
    data::Sample sample{.width = 40, .height = 30};
    std::vector<std::vector<int>> mask(31, std::vector<int>(41));  // from 1
    for (int i = 0; i < 6; ++i) {
      const Result r{whole(rng, 0, 39), whole(rng, 0, 29), whole(rng, 0, 20), whole(rng, 0, 20)};
      sample.objects.push_back(
          truth(r.x, r.y, r.width, r.height, kAnyClass, ObjectKind::ignored_region));
      sweep(r, 0, [&](Index x, Index y) { mask[y][x] = 1; });
    }
    const detect::IgnoredRegions regions(sample);
    for (int i = 0; i < 50; ++i) {
      const Result r{whole(rng, -4, 90) / 2, whole(rng, -4, 70) / 2, whole(rng, 0, 30) / 2,
                     whole(rng, 0, 30) / 2};
      Index painted = 0;
      sweep(r, 1, [&](Index x, Index y) { painted += mask[y][x]; });
      const bool expected = 2 * painted >= pixel(r.width) * pixel(r.height);
      CHECK(regions.hide(r.x, r.y, r.width, r.height) == expected);
      hidden += expected ? 1 : 0;
    }
  }
  CHECK(hidden > 100);
}

}  // namespace
}  // namespace shrike::test
