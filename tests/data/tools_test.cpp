// Checking, splitting and converting.

#include <set>

#include <shrike/data/check.h>
#include <shrike/data/scenes.h>
#include <shrike/data/split.h>
#include <shrike/data/write.h>
#include <shrike/tests/data/fixtures.h>

namespace shrike::data {
namespace {

TEST_CASE("boxes and names survive conversion to COCO, to YOLO and back") {
  const Folder folder;
  write_scenes(folder.path() / "0", {.size = 50, .train = 5, .val = 2, .test = 1});
  Dataset original = load_dataset(folder.path() / "0");
  CHECK(distance(first_objects(original).at(0).box, draw_scene(50, 0, 0).objects[0].box) < 1e-5);
  original.classes.names = {"no", "a: \"b\" \\", "지단"};
  Dataset dataset = original;
  int step = 0;
  for (const Format format : {Format::coco, Format::yolo, Format::coco}) {
    const fs::path out = folder.path() / text(++step);
    CHECK(write_dataset(dataset, format, out).empty());
    dataset = load_dataset(out);
    CHECK(dataset.format == format);
    CHECK(dataset.classes == original.classes);
    for (const Split& split : original.splits) {
      for (std::size_t i = 0; i < split.samples.size(); ++i) {
        const Sample& before = split.samples[i];
        const Sample& after = dataset.split(split.name).samples.at(i);
        CHECK(read_file(after.image) == read_file(before.image));
        REQUIRE(after.objects.size() == before.objects.size());
        for (std::size_t j = 0; j < before.objects.size(); ++j) {
          CHECK(distance(after.objects[j].box, before.objects[j].box) < 1e-5);
          CHECK(after.objects[j].label == before.objects[j].label);
        }
      }
    }
  }
}

TEST_CASE("conversion says what the target cannot hold, and overwrites nothing") {
  Folder source;
  for (const std::string sequence : {"x", "y"}) {
    source.image("train/" + sequence + "/images/a.jpg");
    source.write("train/" + sequence + "/annotations/a.txt",
                 "1,2,10,20,1,4,0,0\n0,0,5,5,0,0,0,0\n");
  }
  const Dataset dataset = load_dataset(source.path());
  const Folder out;
  const auto losses = [&](Format format, const char* name) {
    std::string all;
    for (const std::string& loss : write_dataset(dataset, format, out.path() / name))
      all += loss + "\n";
    return all;
  };
  CHECK(contains(losses(Format::yolo, "yolo"),
                 "ignored regions left out, so they become background: 2"));
  CHECK(load_dataset(out.path() / "yolo").splits.at(0).samples.size() == 2);
  CHECK(contains(losses(Format::coco, "coco"), "a crowd of every class: 2"));
  CHECK(first_objects(load_dataset(out.path() / "coco")).size() == 11);

  CHECK(contains(error_of([&] { losses(Format::coco, "yolo"); }), "not an empty folder"));
  CHECK(contains(error_of([&] { write_dataset(dataset, Format::coco, source.path() / "new"); }),
                 "inside the dataset"));
  fs::remove(dataset.splits[0].samples[1].image);
  CHECK(contains(error_of([&] { losses(Format::yolo, "failed"); }), "a.jpg"));
  CHECK(fs::is_empty(out.path() / "failed"));
}

TEST_CASE("copies in two splits are reported, and a new split keeps them together") {
  Folder folder;
  const auto add = [&](const std::string& split, const std::string& stem) {
    folder.write(split + "/" + stem + ".txt", "0 0.5 0.5 0.2 0.2");
    return folder.image(split + "/" + stem + ".png");
  };
  for (int i = 0; i < 6; ++i) add("train", text("photo", i, "_jpg.rf.aaa"));
  add("val", "photo0_jpg.rf.bbb");
  add("val", "fresh");
  write_file(add("val", "renamed"), read_file(add("train", "original")), Sync::no);
  const Dataset dataset = load_dataset(folder.path());
  const std::vector<Problem> leaks = find_leaks(dataset);
  REQUIRE(leaks.size() == 2);
  CHECK(contains(
      text(leaks[0]),
      "photo0_jpg.rf.bbb.png: this val photograph is also in train, as photo0_jpg.rf.aaa.png"));
  CHECK(contains(text(leaks[1]), "original.png"));
  for (std::uint64_t seed = 0; seed < 20; ++seed)
    CHECK(find_leaks(resplit(dataset, {0.3, 0.3}, seed)).empty());
}

TEST_CASE("a new split shares out each class, and loses no image") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Dataset dataset{.classes = Classes::unnamed(3), .splits = {{"train"}}};
    for (int i = 0; i < 101; ++i) {
      const int label = i == 100 ? 2 : i % 10 == 0 ? 1 : 0;
      dataset.splits[0].samples.push_back({.image = text("absent-", i),
                                           .width = 9,
                                           .height = 9,
                                           .id = i,
                                           .objects = {{.box = {0, 0, 5, 5}, .label = label}}});
    }
    const Dataset dealt = resplit(dataset, {0.2, 0.1}, seed);
    const auto by_class = [&](const char* name) {
      return count_split(dealt.split(name), dealt.classes).boxes_by_class;
    };
    CHECK(by_class("train") == std::vector<Index>{63, 7, 1});
    CHECK(by_class("val") == std::vector<Index>{18, 2, 0});
    CHECK(by_class("test") == std::vector<Index>{9, 1, 0});
    std::set<std::int64_t> ids;
    for (const Split& split : dealt.splits) {
      for (const Sample& sample : split.samples) ids.insert(sample.id);
    }
    CHECK(ids.size() == 101);

    dataset.splits[0].samples.resize(3);
    CHECK(resplit(dataset, {0.01, 0.01}, seed).splits.size() == 3);
    dataset.splits[0].samples.resize(1);
    CHECK(contains(error_of([&] { ensure_validation_split(dataset, seed); }), "too few"));
  }
}

TEST_CASE("a training run inside a dataset is no part of it") {
  Folder folder;
  for (const std::string stem : {"a", "b", "c"}) {
    folder.image(stem + ".jpg");
    folder.write(stem + ".txt", "0 0.5 0.5 0.2 0.2");
  }
  folder.image("runs/predict/a.jpg");
  folder.write("tries/first/args.yaml", "");
  folder.write("tries/first/results.csv", "");
  folder.write("tries/first/val.txt", (folder.path() / "a.jpg").string());
  const Dataset dataset = load_dataset(folder.path());
  CHECK(dataset.splits.size() == 1);
  CHECK(dataset.split("train").samples.size() == 3);
}

TEST_CASE("box sizes are measured at the input size, with advice") {
  const Dataset dataset =
      Folder().yolo("0 0.5 0.5 0.02 0.04\n0 0.5 0.5 0.2 0.4\n0 0.5 0.5 0.1 0.2");
  CHECK(measure_boxes(dataset, 200).counts == std::array<Index, 5>{1, 0, 1, 1, 0});
  CHECK(measure_boxes(dataset, 200).median == doctest::Approx(20));
  const std::vector<std::string> advice = advise(dataset, 200);
  REQUIRE(advice.size() == 2);
  CHECK(contains(advice[0], "33% of the boxes are under 8 pixels"));
  CHECK(contains(advice[1], "cannot be learnt: dog"));
}

}  // namespace
}  // namespace shrike::data
