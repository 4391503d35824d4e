// score, val and predict.

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include <shrike/core/system.h>
#include <shrike/data/text.h>
#include <shrike/detect/models/model_file.h>
#include <shrike/tests/cli/program.h>
#include <shrike/tests/eval/fixtures.h>

namespace shrike::test {
namespace {

namespace fs = std::filesystem;
using doctest::Approx;
using nlohmann::json;
using Words = std::vector<std::string>;

json json_of(Words words) {
  words.emplace_back("--json");
  const Outcome outcome = run_program(words);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return json::parse(outcome.out);
}

// tests/reference/coco.py makes the case: crowds, tied scores and IoUs, boxes on the borders of
// the size ranges, and over 100 detections of one class in an image.
TEST_CASE("score gives the figures of pycocotools, on any number of threads") {
  const fs::path folder = fs::path(SHRIKE_SOURCE_DIR) / "tests/cli/coco_case";
  const json expected = json::parse(read_file(folder / "figures.json"));
  REQUIRE(expected.size() == 12 + 4);
  for (const char* threads : {"1", "3"}) {
    json actual = json_of({"score", "--data", folder / "truth.json", "--pred",
                           folder / "results.json", "--threads", threads});
    for (const json& row : actual["classes"]) actual[row["name"].get<std::string>()] = row["ap"];
    for (const auto& figure : expected.items()) {
      CAPTURE(figure.key());
      CHECK(actual[figure.key()].get<double>() ==
            Approx(figure.value().get<double>()).epsilon(1e-12));
    }
  }
}

/// A YOLO dataset of the classes cat and dog whose images each show a dog at 10, 10, 20, 20.
struct Kennel : TempFolder {
  explicit Kennel(const Words& stems) {
    write("data/data.yaml", "val: images\nnames: [cat, dog]\n");
    fs::create_directory(path() / "data/images");
    for (const std::string& stem : stems) {
      write("data/labels/" + stem + ".txt", "1 0.25 0.25 0.25 0.25\n");
      data::save_image(path() / "data/images" / (stem + ".png"), data::Image(80, 80));
    }
  }

  Outcome score(const fs::path& pred) const {
    return run_program({"score", "--data", path() / "data", "--pred", pred, "--json"});
  }
  /// Scores one detection of that box, with these further members.
  Outcome score_row(const std::string& members) const {
    return score(
        write("results.json", R"([{"bbox": [10, 10, 20, 20], "score": 0.9, )" + members + "}]"));
  }
};

double recall_of(const Outcome& outcome) {
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return json::parse(outcome.out)["ar100"];
}

TEST_CASE("COCO results may name images and classes in the ways that tools do") {
  const Kennel kennel({"0139", "rex"});
  for (const char* members :
       {R"("image_id": 2, "category_id": 1)", R"("image_id": 139, "category_id": 1.0)",
        R"("image_id": "rex", "category_id": 1)",
        R"("image_id": 9, "file_name": "D:\\x\\rex.png", "category_id": 1)",
        R"("image_id": 1, "category_id": 0, "category_name": "dog")",
        R"("image_id": 1, "category_id": 2)"}) {
    CAPTURE(members);
    CHECK(recall_of(kennel.score_row(members)) == 0.5);
  }
  CHECK(recall_of(kennel.score(kennel.write("none.json", "\xEF\xBB\xBF[]\r\n"))) == 0);
  const Outcome unknown = kennel.score_row(R"("image_id": 1, "category_id": 7)");
  CHECK(recall_of(unknown) == 0);
  CHECK(contains(unknown.err, "1 of the detections have a category"));
}

TEST_CASE("COCO results that are wrong or ambiguous are refused") {
  const Kennel kennel({"2", "3"});
  const auto refusal = [&](const std::string& members) {
    const Outcome outcome = kennel.score_row(members);
    CHECK(outcome.status == 1);
    return outcome.err;
  };
  CHECK(contains(refusal(R"("image_id": 7, "category_id": 1)"),
                 "results.json: detection 1: the labels have no image with the id 7"));
  CHECK(contains(refusal(R"("image_id": 1, "file_name": "1.png", "category_id": 1)"), "'1.png'"));
  CHECK(contains(refusal(R"("image_id": 1)"), "category_id"));
  CHECK(contains(refusal(R"("image_id": 2, "category_id": 1)"), "names or their positions"));
  CHECK(contains(kennel.score(kennel.write("object.json", "{}")).err, "list of detections"));
}

TEST_CASE("a long results file loses no row to its cuts, whatever looks like a place for one") {
  const Kennel kennel({"a", "b"});
  constexpr int kRows = 9000;
  for (const char* extra : {"0", R"("}, {")", R"([{"a": 1}, {"b": 2}])"}) {
    CAPTURE(extra);
    std::string rows = "[";
    for (int i = 0; i < kRows; ++i) {
      rows += text(R"({"image_id": )", 1 + i / 7 % 2,
                   R"(, "category_id": 1, "category_name": "cow", "note": )", extra,
                   R"(, "bbox": [1, 2, 3, 4], "score": 0.5})", i % 2 == 0 ? "," : " ,\r\n");
    }
    // Only the last row shows that the classes count from 1.
    const std::string last = R"({"image_id": 2, "category_id": 2, "bbox": [10, 10, 20, 20])";
    const Outcome outcome =
        kennel.score(kennel.write("long.json", rows + last + R"(, "score": 1}])"));
    CHECK(recall_of(outcome) == 0.5);
    CHECK(contains(outcome.err, text("warning: ", kRows, " of the detections")));
    CHECK(contains(kennel.score(kennel.write("bad.json", rows + last + "}]")).err,
                   text("bad.json: detection ", kRows + 1, ": \"score\" is missing")));
  }
}

TEST_CASE("a folder of VisDrone results is read as people save it") {
  const Kennel kennel({"a", "b"});
  const fs::path folder = kennel.path() / "results";
  kennel.write("results/other.txt", "");
  CHECK(contains(kennel.score(folder).err, "has no results for the val split"));

  kennel.write("results/a.txt", "\xEF\xBB\xBF\r\n10,10,20,20,9e-1,2,-1,-1,\r\n");
  const Outcome half = kennel.score(folder);
  CHECK(recall_of(half) == 0.5);
  CHECK(contains(half.err, "1 of 2 result files, such as b.txt"));

  kennel.write("results/b.txt", "10,10,20,20,0.9,2,-1,-1\n10,10,20,20\n");
  CHECK(contains(kennel.score(folder).err, "b.txt:2: found 4 numbers"));
}

/// A model file and a folder of three photographs.
struct Workshop : TempFolder {
  explicit Workshop(const Words& names = data::scene_classes()) {
    const auto model = tiny_model();
    model->set_classes(names);
    detect::save_model(*model, weights);
    fs::create_directories(images);
    for (Index i = 0; i < 3; ++i) {
      data::save_image(images / text("photo", i, ".png"), photograph(100, 60 + 30 * i, i));
    }
  }

  Outcome predict(Words words) const {
    words.insert(words.begin(), {"predict", "--weights", weights});
    return run_program(words);
  }

  fs::path weights = path() / "model.safetensors";
  fs::path images = path() / "data/images";
  fs::path out = path() / "out";
};

std::vector<json> json_lines(const std::string& output) {
  std::vector<json> lines;
  for (const data::Line& line : data::lines_of(output)) lines.push_back(json::parse(line.text));
  return lines;
}

TEST_CASE("predict prints a line per image, with the same boxes alone as in a folder") {
  const Workshop shop;
  const std::vector<json> lines = json_lines(shop.predict({shop.images, "--json"}).out);
  REQUIRE(lines.size() == 3);
  CHECK(lines[1]["image"] == (shop.images / "photo1.png").string());
  CHECK(lines[1]["width"] == 100);
  CHECK(lines[1]["height"] == 90);
  const json& best = lines[1]["detections"].at(0);
  CHECK(best["name"] == data::scene_classes().at(best["class"]));
  CHECK(best["box"].size() == 4);
  CHECK(json::parse(shop.predict({shop.images / "photo1.png", "--json"}).out) == lines[1]);
}

TEST_CASE("what predict writes is what val finds, in every format") {
  const Workshop shop;
  const fs::path data = shop.images.parent_path();
  REQUIRE(shop.predict({shop.images, "--out", data, "--save", "yolo,coco,visdrone", "--conf",
                        "0.001", "--max-det", "30"})
              .status == 0);
  const Words truth{"--data", data, "--split", "train"};
  const auto ap = [&](Words words) {
    words.insert(words.end(), truth.begin(), truth.end());
    return json_of(words)["ap"].get<double>();
  };
  // The YOLO labels have made a dataset of the folder, on which the model is flawless.
  CHECK(ap({"val", "--weights", shop.weights, "--max-det", "30", "--save-results", shop.out}) == 1);
  CHECK(ap({"score", "--pred", shop.out}) == 1);
  CHECK(ap({"score", "--pred", data / "results.json"}) == 1);
  CHECK(ap({"score", "--pred", data / "visdrone", "--protocol", "visdrone"}) == Approx(1));

  const Outcome capped = run_program(
      {"val", "--weights", shop.weights, "--data", data, "--split", "train", "--max-det", "10"});
  CHECK(contains(capped.out, "AP50"));
  CHECK(contains(capped.err, "up to 30: 60 of the objects"));
  CHECK(run_program({"val", "--weights", shop.weights, "--data", data, "--split", "train",
                     "--save-results", shop.out})
            .status == 1);
}

TEST_CASE("val saves results beside its report or in a new folder, but not in the dataset") {
  const Workshop shop({"cat", "dog", "bird"});
  const Kennel kennel({"a"});
  const auto val = [&](const fs::path& results, Words words = {}) {
    words.insert(words.begin(), {"val", "--json", "--weights", shop.weights, "--data",
                                 kennel.path() / "data", "--save-results", results});
    return run_program(words);
  };
  CHECK(val(shop.out / "found.json", {"--out", shop.out}).status == 0);
  CHECK(fs::exists(shop.out / "report.html"));
  CHECK(val(shop.path() / "new/found.json").status == 0);
  CHECK(read_file(shop.path() / "new/found.json") == read_file(shop.out / "found.json"));
  CHECK(val(shop.path() / "coarse.json", {"--precision", "bf16", "--out", shop.path() / "coarse"})
            .status == 0);
  CHECK(contains(read_file(shop.path() / "coarse/report.html"), " --precision bf16"));
  CHECK(contains(val(kennel.path() / "data/found.json").err, "inside the dataset"));
  fs::create_symlink("nowhere", shop.path() / "link");
  CHECK(contains(val(shop.path() / "link").err, "exists already"));
}

TEST_CASE("predict draws the boxes and counts them, keeping names as text") {
  const Workshop shop({"=1+1", "a,b", "c"});
  const fs::path image = shop.images / "photo0.png";
  const Outcome outcome = shop.predict({image, "--out", shop.out, "--max-det", "4", "--json"});
  CHECK(contains(outcome.err, "--max-det 4 leaves out"));
  std::vector<int> counts(3);
  const json line = json::parse(outcome.out);
  for (const json& found : line["detections"]) ++counts.at(found["class"]);
  CHECK(read_file(shop.out / "counts.csv") ==
        text("image,", data::csv_field("=1+1"), ",\"a,b\",c,total\n", image.string(), ',',
             counts[0], ',', counts[1], ',', counts[2], ",4\n"));

  REQUIRE(shop.predict({image, "--out", shop.out / "bare", "--conf", "1"}).status == 0);
  const data::Image drawn = data::load_image(shop.out / "photo0.jpg");
  CHECK(drawn.width == 100);
  CHECK(drawn != data::load_image(shop.out / "bare/photo0.jpg"));
}

TEST_CASE("predict overwrites nothing") {
  const Workshop shop;
  data::save_image(shop.images / "PHOTO0.jpg", photograph(40, 40));
  data::save_image(shop.images / "photo0-2.png", photograph(50, 40));
  REQUIRE(shop.predict({shop.images, "--out", shop.out}).status == 0);
  CHECK(data::load_image(shop.out / "PHOTO0.jpg").width == 40);
  CHECK(data::load_image(shop.out / "photo0-2.jpg").width == 50);
  CHECK(data::load_image(shop.out / "photo0-3.jpg").width == 100);

  const std::string source = read_file(shop.images / "PHOTO0.jpg");
  for (const fs::path& folder : {shop.out, shop.images}) {
    const Outcome again = shop.predict({shop.images, "--out", folder});
    CHECK(again.status == 1);
    CHECK(contains(again.err, "exists already"));
  }
  CHECK(read_file(shop.images / "PHOTO0.jpg") == source);
}

TEST_CASE("predict names the images that it cannot read, and does the rest") {
  const Workshop shop;
  shop.write("data/images/broken.jpg", "not a picture");
  data::save_image(shop.images / "caf\xE9.png", photograph(40, 40));
  const Outcome outcome =
      shop.predict({"[raw]", shop.images, "--out", shop.out, "--json", "--", "-absent.jpg"});
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "broken.jpg"));
  CHECK(contains(outcome.err, "[raw]"));
  CHECK(contains(outcome.err, "-absent.jpg"));
  CHECK(json_lines(outcome.out).size() == 4);
  CHECK(data::lines_of(read_file(shop.out / "counts.csv")).size() == 1 + 4);
}

}  // namespace
}  // namespace shrike::test
