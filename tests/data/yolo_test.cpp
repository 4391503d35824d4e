#include <shrike/data/check.h>
#include <shrike/data/split.h>
#include <shrike/tests/data/fixtures.h>

namespace shrike::data {
namespace {

using namespace std::string_literals;

constexpr std::string_view kRow = "1 0.5 0.5 0.2 0.4\n";
constexpr Box kBox = {40, 15, 60, 35};

/// <split>/images/<split>.jpg and its labels.
void add_split(Folder& folder, const fs::path& split) {
  folder.image(split / "images" / split.filename() += ".jpg");
  folder.write(split / "labels" / split.filename() += ".txt", kRow);
}

TEST_CASE("YOLO rows give the same box however they are saved") {
  for (const char* rows :
       {"1 0.5 0.5 0.2 0.4", "\uFEFF1 0.5 0.5 0.2 0.4\r\n\r\n", "\n 1.0\t5e-1  .5\t+0.2 0.4 \r",
        "1,0.5,0.5,0.2,0.4", "1, 0.5, 0.5, 0.2, 0.4,", "1 0.4 0.3 0.6 0.5 0.5 0.7",
        "1 0.5 0.3 0.6 0.5 0.5 0.7 0.4 0.5"}) {
    CAPTURE(rows);
    const Dataset dataset = Folder().yolo(rows);
    CHECK(dataset.problems.empty());
    REQUIRE(first_objects(dataset).size() == 1);
    CHECK(distance(first_objects(dataset)[0].box, kBox) < 1e-9);
    CHECK(first_objects(dataset)[0].area == doctest::Approx(400));
    CHECK(first_objects(dataset)[0].label == 1);
  }
  const Dataset mixed = Folder().yolo("0 0.4 0.3 0.6 0.5 0.5 0.7\n1 0.5 0.5 0.2 0.4\n");
  CHECK(distance(first_objects(mixed).at(0).box, first_objects(mixed).at(1).box) < 1e-9);
}

TEST_CASE("a bad YOLO row is an error with file, line and cause") {
  const std::pair<const char*, const char*> cases[] = {
      {"0 0,5 0,5 0,1 0,1", "decimals with a point"},   {"0 50 25 20 20", "looks like pixels"},
      {"2 0.5 0.5 0.1 0.1", "classes are 0 to 1"},      {"0.5 0.5 0.5 0.1 0.1", "whole number"},
      {"cat 0.5 0.5 0.1 0.1", "'cat' is not a number"}, {"0 0.5 0.5 0.1", "has 3 after the class"},
      {"0 0.5 0.5 0.1 0.1 0.9", "score or angle"},      {"0,,0.5,0.1,0.1", "missing"}};
  for (const auto& [row, cause] : cases) {
    const std::string error = errors(Folder().yolo(text(kRow, row)));
    CHECK(contains(error, "a.txt:2: "));
    CHECK(contains(error, cause));
  }
  Folder folder;
  CHECK(contains(errors(folder.yolo("\xff\xfe"
                                    "1\0 \0"s)),
                 "a.txt: this is UTF-16"));
  CHECK(contains(error_of([&] { load_dataset(folder.path()); }), "a.txt: this is UTF-16"));
}

TEST_CASE("flawed boxes are counted and left out of training, but stay for evaluation") {
  const Dataset dataset =
      Folder().yolo(text(kRow, kRow, "0 0.5 0.5 0 0.1\n0 nan 0.5 0.1 0.1\n0 0.9 0.5 0.2742 0.4\n"));
  CHECK(errors(dataset).empty());
  for (const char* flaw : {":2: the box repeats", ":3: the box has no area",
                           ":4: the box is not finite", ":5: the box reaches beyond"}) {
    CHECK(contains(warnings(dataset), flaw));
  }
  REQUIRE(first_objects(dataset).size() == 4);
  CHECK(first_objects(dataset)[3].box.x2 == doctest::Approx(103.71));
  const Targets targets = targets_of(dataset.splits[0].samples[0]);
  REQUIRE(targets.objects.size() == 2);
  CHECK(targets.objects[1].box.x2 == 100);
}

TEST_CASE(
    "missing and empty label files are counted apart, and many missing ones stop the reading") {
  Folder folder;
  for (const std::string name : {"b", "c", "d", "e"}) folder.image("images/" + name + ".jpg");
  for (const std::string name : {"b", "c", "d"}) folder.write("labels/" + name + ".txt", "");
  const Dataset dataset = folder.yolo(kRow);
  CHECK(errors(dataset).empty());
  CHECK(count_split(dataset.splits[0], dataset.classes).empty == 3);
  CHECK(count_split(dataset.splits[0], dataset.classes).unlabelled == 1);

  folder.image("images/f.jpg");
  folder.write("labels/lost.txt", kRow);
  CHECK(
      contains(errors(read_dataset(folder.path())), "2 of the 6 train images have no label file"));
  CHECK(contains(warnings(read_dataset(folder.path())), "lost.txt: no image"));
  CHECK(load_dataset(folder.path(), {Unlabelled::skip}).splits[0].samples.size() == 4);
  CHECK(load_dataset(folder.path(), {Unlabelled::background}).splits[0].samples.size() == 6);
}

TEST_CASE("descriptions are resolved from their own folder") {
  Folder folder;
  add_split(folder, "set/train");
  add_split(folder, "set/valid");
  folder.image("train/images/of-another-dataset.jpg");
  folder.write("set/train.txt", "./train/images/train.jpg\r\n");
  folder.write("set/lists/val.txt", "valid\\images\\valid.jpg");
  for (const char* description :
       {"train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnames: [cat, dog]",
        "train: train\nvalid: valid/images/\ntest:\nnames: {1: dog, 0: cat}",
        "path: ../set\ntrain: [train/images]\nval: [valid/images]\nnames: [cat, dog]",
        "Train: train\nValidation: valid\nnames: [cat, dog]",
        "train: train.txt\nval: lists/val.txt\nnames: [cat, dog]",
        "path: /home/else/set\ntrain: train/images\nval: valid/images\nnames: [cat, dog]",
        "train: D:/code/x/train/images\nval: D:\\code\\x\\valid\\images\nnames: [cat, dog]"}) {
    CAPTURE(description);
    const Dataset dataset = load_dataset(folder.write("set/data.yaml", description));
    CHECK(dataset.classes == Classes{{"cat", "dog"}, {0, 1}});
    REQUIRE(dataset.splits.size() == 2);
    CHECK(dataset.split("train").samples.at(0).image.filename() == "train.jpg");
    CHECK(dataset.split("val").samples.at(0).image.filename() == "valid.jpg");
    CHECK(distance(first_objects(dataset, "val").at(0).box, kBox) < 1e-9);
  }
  CHECK(contains(notes(load_dataset(folder.path() / "set/")),
                 "data.yaml:1: D:/code/x/train/images does not exist, so "));
}

TEST_CASE("a folder that is not found is never replaced by another split's") {
  Folder folder;
  folder.image("images/train/a.jpg");
  folder.write("labels/train/a.txt", kRow);
  const Dataset dataset = read_dataset(
      folder.write("data.yaml", "train: images/train\nval: D:/x/valid/images\nnames: [a, b]"));
  CHECK(first_objects(dataset).size() == 1);
  CHECK(dataset.find("val") == nullptr);
  CHECK(contains(errors(dataset), "data.yaml:2: D:/x/valid/images was not found; tried "));
  CHECK(contains(errors(dataset), (folder.path() / "valid/images").string()));
}

TEST_CASE("a description that contradicts itself is refused") {
  const Folder folder;
  const auto error_for = [&](const char* description) {
    return error_of([&] { read_dataset(folder.write("data.yaml", description)); });
  };
  CHECK(contains(error_for("train: x\nnc: 3\nnames: [a, b]"),
                 "data.yaml:2: nc is 3, but there are 2"));
  CHECK(contains(error_for("train: x\nnames: {1: a, 2: b}"), "0 is missing"));
  CHECK(contains(error_for("names: [a]"), "names no images"));
}

TEST_CASE("keypoints after a box are not taken for a polygon") {
  Folder folder;
  CHECK(contains(errors(folder.yolo("1 0.5 0.5 0.2 0.4 0.1 0.1 2 0.9 0.9 2")), "add 'kpt_shape'"));
  folder.write("data.yaml", "train: images\nkpt_shape: [2, 3]\nnames: [cat, dog]");
  CHECK(distance(first_objects(load_dataset(folder.path())).at(0).box, kBox) < 1e-9);
}

TEST_CASE("LabelImg's single folder works, with a seeded validation split") {
  Folder folder;
  folder.write("classes.txt", "cat\r\nhot dog\r\n");
  folder.image("runs/train/labels.jpg");
  for (int i = 0; i < 20; ++i) {
    folder.image(text("photo ", i, ".v2.png"));
    folder.write(text("photo ", i, ".v2.txt"), kRow);
  }
  const auto held_out = [&](std::uint64_t seed) {
    Dataset dataset = load_dataset(folder.path());
    CHECK(dataset.classes.names == std::vector<std::string>{"cat", "hot dog"});
    CHECK(ensure_validation_split(dataset, seed));
    CHECK(!ensure_validation_split(dataset, seed));
    CHECK(contains(notes(dataset), "4 of the 20 images"));
    CHECK(dataset.split("train").samples.size() == 16);
    std::string names;
    for (const Sample& sample : dataset.split("val").samples) names += sample.image.string();
    return names;
  };
  CHECK(held_out(1) == held_out(1));
  CHECK(held_out(1) != held_out(2));
}

TEST_CASE("Darknet's lists give the splits, whatever folders their lines start with") {
  Folder folder;
  folder.write("obj.names", "cat\ndog\n");
  for (const std::string name : {"a", "b"}) {
    folder.image("obj/" + name + ".jpg");
    folder.write("obj/" + name + ".txt", kRow);
  }
  folder.write("train.txt", "data/obj/b.jpg\n");
  folder.write("valid.txt", "C:\\darknet\\data\\obj\\a.jpg\r\n");
  const Dataset dataset = load_dataset(folder.path());
  CHECK(dataset.problems.empty());
  CHECK(dataset.split("train").samples.at(0).image.filename() == "b.jpg");
  CHECK(dataset.split("val").samples.at(0).image.filename() == "a.jpg");
  folder.write("valid.txt", "obj/a.jpg\nobj/c.jpg");
  CHECK(
      contains(errors(read_dataset(folder.path())), "valid.txt:2: there is no image 'obj/c.jpg'"));
}

TEST_CASE("an image that is labelled in another format than the rest is not taken for background") {
  Folder folder;
  folder.yolo(kRow);
  for (const std::string name : {"b", "c", "d", "e", "f"}) folder.image("images/" + name + ".jpg");
  for (const std::string name : {"b", "c", "d", "e"}) folder.write("labels/" + name + ".txt", kRow);
  folder.write("images/f.xml", "<annotation/>");
  CHECK(contains(errors(read_dataset(folder.path())), "f.xml: the other labels are read as YOLO"));
  CHECK(load_dataset(folder.path(), {Unlabelled::skip}).splits[0].samples.size() == 5);
}

TEST_CASE("files, paths and lists of classes past the limits are refused") {
  Folder folder;
  folder.yolo(kRow);
  const auto refusal = [&] { return error_of([&] { load_dataset(folder.path()); }); };
  fs::resize_file(folder.path() / "labels/a.txt", 300 << 20);  // a hole, which takes no room
  CHECK(contains(refusal(), "a.txt: larger than the limit of 256 MB"));
  folder.write("data.yaml", "train: " + std::string(2000, 'a'));
  CHECK(contains(refusal(), "data.yaml:1: a path is longer than the limit"));
  std::string names;
  for (Index i = 0; i <= kMaxClasses; ++i) names += "a\n";
  folder.write("names.txt", names);
  folder.write("data.yaml", "train: images\nnames: names.txt");
  CHECK(contains(refusal(), "names.txt: more than the limit of 100000 classes"));
}

TEST_CASE("splits with class lists of their own are matched by name") {
  Folder folder;
  add_split(folder, "train");
  add_split(folder, "val");
  CHECK(load_dataset(folder.path()).classes.names == std::vector<std::string>{"0", "1"});
  folder.write("train/labels/classes.txt", "cat\ndog\n");
  folder.write("val/labels/classes.txt", "dog\ncat\n");
  const Dataset dataset = load_dataset(folder.path());
  CHECK(first_objects(dataset, "train").at(0).label == 1);
  CHECK(first_objects(dataset, "val").at(0).label == 0);
  folder.write("val/labels/classes.txt", "dog\nfox\n");
  CHECK(contains(error_of([&] { load_dataset(folder.path()); }), "'fox'"));
}

}  // namespace
}  // namespace shrike::data
