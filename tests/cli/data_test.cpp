#include <shrike/core/system.h>
#include <shrike/data/dataset.h>
#include <shrike/data/scenes.h>
#include <shrike/tests/cli/program.h>

namespace shrike::test {
namespace {

struct Scenes : TempFolder {
  Scenes() { data::write_scenes(set, {.size = 48, .train = 8, .val = 2}); }

  std::string set = path() / "set";
  std::string out = path() / "out";
};

TEST_CASE_FIXTURE(Scenes, "data check counts, and draws a contact sheet outside the dataset") {
  const Outcome plain = run_program({"data", "check", "--data", set, "--out", out + ".jpg"});
  CHECK(plain.status == 0);
  CHECK(contains(plain.out, "images                      8    2\n"));
  CHECK(data::read_image_info(out + ".jpg").width > 1000);
  CHECK(contains(run_program({"data", "check", "--data", set, "--out", out + ".jpg"}).err,
                 "exists already"));
  CHECK(contains(run_program({"data", "check", "--data", set, "--out", set + "/a.jpg"}).err,
                 "inside the dataset"));
}

TEST_CASE_FIXTURE(Scenes, "a class's name stays one cell of a table") {
  write("set/data.yaml", R"({train: train/images, names: [a, "b\nc", "\e[2J"]})");
  const Outcome outcome =
      run_program({"data", "convert", "--data", set, "--to", "coco", "--out", out});
  CHECK(contains(outcome.out, "  b c  "));
  CHECK(outcome.out.find('\x1b') == std::string::npos);
}

TEST_CASE_FIXTURE(Scenes, "data check lists every fault, and fails") {
  write("set/train/labels/scene-00001.txt", "0 0.5 0.5 0.1 0.1\n9 0.5 0.5 0.1 0.1\n");
  write("set/val/images/scene-00008.jpg", read_file(set + "/val/images/scene-00008.jpg", 900));
  write("set/val/images/scene-00009.jpg", "");
  const Outcome outcome =
      run_program({"data", "check", "--data", set, "--json", "--out", out + ".jpg"});
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.out, R"("ball")"));
  CHECK(contains(outcome.out, "the class is 9"));
  CHECK(contains(outcome.out, "cut short"));
  CHECK(contains(outcome.out, "the file is empty"));
}

TEST_CASE_FIXTURE(Scenes, "data convert and data split write new datasets") {
  write("set/train/labels/scene-00001.txt", "0 nan 0.5 0.1 0.1\n");
  const Outcome converted =
      run_program({"data", "convert", "--data", set, "--to", "coco", "--out", out});
  CHECK(converted.status == 0);
  CHECK(contains(converted.err, "scene-00001.txt:1: the box is not finite, and is left out"));
  CHECK(data::load_dataset(out + "/val.json").split("val").samples.size() == 2);
  CHECK(run_program({"data", "convert", "--data", set, "--to", "yolo", "--out", out}).status == 1);
  CHECK(run_program({"data", "convert", "--data", set, "--out", out + "2"}).status == 2);

  CHECK(run_program({"data", "split", "--data", out, "--val", "0.3", "--out", out + "2"}).status ==
        0);
  const data::Dataset dealt = data::load_dataset(out + "2");
  CHECK(dealt.split("val").samples.size() == 3);
  CHECK(dealt.split("test").samples.size() == 1);
  CHECK(run_program({"data", "split", "--data", set, "--val", "0.95", "--out", out + "3"}).status ==
        2);
}

}  // namespace
}  // namespace shrike::test
