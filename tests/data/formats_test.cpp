// Pascal VOC, COCO and VisDrone, and matching classes.

#include <shrike/tests/data/fixtures.h>

namespace shrike::data {
namespace {

std::string voc_object(const std::string& name, const Box& box, int difficult = 0) {
  return text("<object><name> ", name, " </name><difficult>", difficult,
              "</difficult><bndbox><xmin>", box.x1, "</xmin><ymin>", box.y1, "</ymin><xmax>",
              box.x2, "</xmax><ymax>", box.y2, "</ymax></bndbox></object>\n");
}

std::string voc_file(int width, int height, const std::string& objects) {
  return text("<annotation><filename>wrong.jpg</filename>\n<size><width>", width,
              "</width><height>", height, "</height></size>\n", objects, "</annotation>");
}

std::string coco_file(const std::string& categories, const std::string& annotations) {
  return text(
      R"({"images": [{"id": 7, "file_name": "a.jpg", "width": 100, "height": 50}], "categories": [)",
      categories, R"(], "annotations": [)", annotations, "]}");
}

std::string coco_box(int category, const std::string& more = "") {
  return text(R"({"id": 0, "image_id": 7, "bbox": [10.1, 5, 20.2, 30], "category_id": )", category,
              more, "}");
}

TEST_CASE("VOC: size from the image, pairs by stem, corners as written, difficult ignored") {
  Folder folder;
  for (const std::string name : {"a", "b.1"}) {
    folder.image("JPEGImages/" + name + ".JPG");
    folder.write("Annotations/" + name + ".xml",
                 voc_file(0, 0,
                          voc_object("zebra", {1.5, 2, 30, 40}) +
                              voc_object("ant &amp; bee", {5, 5, 9, 9}, 1)));
  }
  folder.write("ImageSets/Main/trainval.txt", "a\r\nb.1\r\n");
  folder.write("ImageSets/Main/val.txt", "b.1");
  const Dataset dataset = load_dataset(folder.path());
  CHECK(dataset.format == Format::voc);
  CHECK(dataset.problems.empty());
  CHECK(dataset.classes.names == std::vector<std::string>{"ant & bee", "zebra"});
  REQUIRE(dataset.split("train").samples.size() == 1);
  const Sample& sample = dataset.split("val").samples.at(0);
  CHECK(sample.width == 100);
  CHECK(sample.objects.at(1).kind == ObjectKind::difficult);
  CHECK(targets_of(sample).objects == std::vector<LabelledBox>{{{1.5, 2, 30, 40}, 1}});
  CHECK(targets_of(sample).ignored == std::vector<LabelledBox>{{{5, 5, 9, 9}, 0}});
}

TEST_CASE("VOC: equal names in the folders of two splits keep their own labels") {
  Folder folder;
  for (const std::string split : {"train", "valid"}) {
    folder.image(split + "/1.jpg");
    folder.write(split + "/1.xml", voc_file(100, 50, voc_object(split, {1, 1, 9, 9})));
  }
  CHECK(first_objects(load_dataset(folder.path()), "val").at(0).label == 1);
}

TEST_CASE("VOC: faults have file, line and cause") {
  Folder folder;
  folder.image("a.jpg");
  const auto errors_of = [&](const std::string& content) {
    folder.write("a.xml", content);
    return errors(read_dataset(folder.path()));
  };
  const std::string good = voc_object("a", {1, 1, 9, 9});
  CHECK(contains(errors_of(voc_file(0, 0, good + "<object><name>b</name></object>")),
                 "a.xml:4: the object has no <bndbox>"));
  CHECK(contains(errors_of(voc_file(0, 0, good + "<object>")), "a.xml:4: not valid XML"));
  CHECK(contains(errors_of(voc_file(0, 0, voc_object("\xc3\xa8\xb9\xb7", {}))),
                 "a.xml:3: the object's name is not UTF-8"));
  CHECK(contains(errors_of(voc_file(200, 100, good)), "for 200x100 pixels, but a.jpg has 100x50"));
}

TEST_CASE("VOC: objects are found inside a wrapper, and fractions are not taken for pixels") {
  Folder folder;
  folder.image("a.jpg");
  folder.write("a.xml", voc_file(0, 0, "<objects>" + voc_object("a", {1, 2, 9, 8}) + "</objects>"));
  CHECK(first_objects(load_dataset(folder.path())).at(0).box == Box{1, 2, 9, 8});
  folder.write("a.xml", voc_file(0, 0, voc_object("a", {0.1, 0.2, 0.9, 1})));
  CHECK(contains(errors(read_dataset(folder.path())), "a.xml: the boxes look like fractions"));
}

TEST_CASE("a box that CVAT has turned gives its bounds") {
  Folder folder;
  folder.image("a.jpg");
  std::string object = voc_object("a", {10.1, 5, 30.3, 35});
  object.insert(
      object.find("</object>"),
      "<attributes><attribute><name>rotation</name><value>270.0</value></attribute></attributes>");
  folder.write("a.xml", voc_file(0, 0, object));
  CHECK(distance(first_objects(load_dataset(folder.path())).at(0).box, {5.2, 9.9, 35.2, 30.1}) <
        1e-9);
  const fs::path coco = folder.write(
      "a.json",
      coco_file(R"({"id": 1, "name": "a"})", coco_box(1, R"(, "attributes": {"rotation": 45})")));
  const double half = (20.2 + 30) / std::sqrt(8.0);
  CHECK(distance(first_objects(load_dataset(coco)).at(0).box,
                 {20.2 - half, 20 - half, 20.2 + half, 20 + half}) < 1e-9);
}

TEST_CASE("boxes drawn on the stored pixels of a turned photograph are turned with it") {
  // The test card's red quarter, as stored under each orientation that swaps the sides.
  const std::pair<int, Box> cases[] = {
      {5, {0, 0, 8, 16}}, {6, {0, 16, 8, 32}}, {7, {8, 16, 16, 32}}, {8, {8, 0, 16, 16}}};
  for (const auto& [orientation, stored] : cases) {
    const Folder folder;
    folder.write("a.jpg", read_file(stored_image(text("exif-", orientation, ".jpg"))));
    for (const std::string& labels : {voc_file(16, 32, voc_object("red", stored)),
                                      voc_file(32, 16, voc_object("red", {0, 0, 16, 8}))}) {
      folder.write("a.xml", labels);
      CHECK(first_objects(load_dataset(folder.path())).at(0).box == Box{0, 0, 16, 8});
    }
  }
}

TEST_CASE("COCO: a bare file keeps ids, areas and crowds, and needs no images") {
  const Folder folder;
  const fs::path file = folder.write(
      "truth.json",
      "\xEF\xBB\xBF" +
          coco_file(R"({"id": 90, "name": "c"}, {"id": 0, "name": "a"}, {"id": 5, "name": "b"})",
                    coco_box(90, R"(, "area": 123.5)") + "," + coco_box(0, R"(, "iscrowd": 1)")));
  const Dataset dataset = load_dataset(file, {.need_images = false});
  CHECK(dataset.classes == Classes{{"a", "b", "c"}, {0, 5, 90}});
  const Sample& sample = dataset.split("val").samples.at(0);
  CHECK(sample.id == 7);
  CHECK(sample.objects.at(0).label == 2);
  CHECK(sample.objects.at(0).area == 123.5);
  CHECK(sample.objects.at(0).box_area == 20.2 * 30);
  CHECK(sample.objects.at(1).kind == ObjectKind::crowd);
  CHECK(contains(error_of([&] { load_dataset(file); }), "a.jpg"));
}

TEST_CASE("COCO: Roboflow's group category goes, and splits are matched by name") {
  Folder folder;
  const auto write = [&](const std::string& split, const std::string& first,
                         const std::string& second) {
    folder.image(split + "/a.jpg");
    folder.write(
        split + "/_annotations.coco.json",
        coco_file(text(R"({"id": 0, "name": "cat", "supercategory": "none"}, {"id": 1, "name": ")",
                       first, R"(", "supercategory": "cat"}, {"id": 2, "name": ")", second, "\"}"),
                  coco_box(1)));
  };
  write("train", "cat", "dog");
  write("valid", "dog", "cat");
  const Dataset dataset = load_dataset(folder.path());
  CHECK(dataset.classes == Classes{{"cat", "dog"}, {1, 2}});
  CHECK(first_objects(dataset, "train").at(0).label == 0);
  CHECK(first_objects(dataset, "val").at(0).label == 1);
  CHECK(dataset.split("val").samples[0].image == folder.path() / "valid/a.jpg");
  CHECK(dataset.split("val").labels_by_own_id.at(2) == 0);
  write("valid", "dog", "fox");
  CHECK(contains(error_of([&] { load_dataset(folder.path()); }), "the class 'fox'"));
}

TEST_CASE("COCO: its own layout is found from the folder and from a file") {
  Folder folder;
  for (const std::string split : {"train2017", "val2017"}) {
    folder.image(split + "/a.jpg");
    for (const std::string task : {"instances_", "person_keypoints_"}) {
      folder.write("annotations/" + task + split + ".json",
                   coco_file(R"({"id": 1, "name": "a"})", coco_box(1)));
    }
  }
  for (const fs::path& source :
       {folder.path(), folder.path() / "annotations/instances_val2017.json"}) {
    CHECK(load_dataset(source).split("val").samples.at(0).image == folder.path() / "val2017/a.jpg");
  }
}

TEST_CASE("COCO: CVAT's images are found under the subset's name") {
  Folder folder;
  folder.image("images/default/a.jpg");
  folder.write("annotations/instances_default.json",
               coco_file(R"({"id": 1, "name": "a"})", coco_box(1)));
  CHECK(load_dataset(folder.path()).split("train").samples.at(0).image ==
        folder.path() / "images/default/a.jpg");
}

TEST_CASE("COCO: faults name the entry") {
  const Folder folder;
  const auto error_for = [&](const std::string& content) {
    return error_of([&] { load_dataset(folder.write("a.json", content), {.need_images = false}); });
  };
  const std::string category = R"({"id": 1, "name": "a"})";
  CHECK(contains(error_for(coco_file(category, coco_box(1) + "," + coco_box(3))),
                 "a.json: annotations[1]: there is no category 3"));
  CHECK(contains(error_for(coco_file(category, R"({"image_id": 8})")), "no image has this"));
  CHECK(contains(error_for(coco_file(category, R"({"image_id": 7, "category_id": 1, "bbox": []})")),
                 "\"bbox\" must be"));
  CHECK(contains(error_for("{\"images\": ["), "not valid JSON"));
  CHECK(contains(error_for("[]"), "not a COCO dataset"));
}

TEST_CASE("VisDrone: kinds of rows, trailing commas and the names of splits") {
  Folder folder;
  for (const std::string split : {"VisDrone2019-DET-train", "VisDrone2019-DET-test-dev"}) {
    folder.image(split + "/images/a.jpg");
    folder.write(split + "/annotations/a.txt",
                 "1,2,10,20,1,4,0,0,\r\n0,0,5,5,0,0,0,0\r\n5,5,5,5,0,11,0,0\r\n9,9,5,5,0,1,0,0");
  }
  const Dataset dataset = load_dataset(folder.path());
  CHECK(dataset.classes.names[3] == "car");
  CHECK(dataset.classes.ids[3] == 4);
  const Sample& sample = dataset.split("test").samples.at(0);
  CHECK(targets_of(sample).objects == std::vector<LabelledBox>{{{1, 2, 11, 22}, 3}});
  CHECK(sample.objects.at(1).kind == ObjectKind::ignored_region);
  CHECK(sample.objects.at(2).kind == ObjectKind::others);
  CHECK(sample.objects.at(3).kind == ObjectKind::unscored);
  CHECK(load_dataset(folder.path() / "VisDrone2019-DET-test-dev").splits.at(0).name == "test");
  CHECK(contains(error_of([&] { dataset.split("val"); }), "the splits are: train, test"));

  for (const std::string split : {"VisDrone2019-DET-train", "VisDrone2019-DET-test-dev"})
    folder.write(split + "/annotations/a.txt", "1\t2\t10\t20\t1\t12\t0\t0");
  CHECK(contains(errors(read_dataset(folder.path())), "a.txt:1: the category is 12"));
}

TEST_CASE("what is no dataset is said to be none") {
  Folder folder;
  CHECK(contains(error_of([&] { read_dataset(folder.path() / "absent"); }),
                 "no such file or folder"));
  CHECK(contains(error_of([&] { read_dataset(folder.path()); }), "no images"));
  folder.image("a.jpg");
  CHECK(contains(error_of([&] { read_dataset(folder.path()); }), "images but no labels"));
}

TEST_CASE("a model's classes are matched to a dataset's by name") {
  CHECK(match_classes({"dog", "cat"}, {"cat", "dog"}) == std::vector{1, 0});
  CHECK(match_classes({"dog", "fox", "cat"}, {"cat", "dog"}) == std::vector{1, -1, 0});
  CHECK(match_classes({"0", "1"}, {"cat", "dog"}) == std::vector{0, 1});
  CHECK(match_classes({"0", "1"}, {"1", "0"}) == std::vector{1, 0});
  CHECK(contains(error_of([] {
                   match_classes({"cat", "fox"}, {"cat", "dog"});
                 }),
                 "only the model has 'fox', and only the dataset has 'dog'"));
}

}  // namespace
}  // namespace shrike::data
