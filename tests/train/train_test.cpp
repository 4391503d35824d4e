#include <cmath>

#include <shrike/detect/models/model_file.h>
#include <shrike/detect/train/learner.h>
#include <shrike/detect/train/setup.h>
#include <shrike/tests/train/workshop.h>

namespace shrike::test {

using namespace detect;
namespace fs = std::filesystem;

namespace {

std::string bytes_of(const NamedTensors& tensors) { return encode_safetensors({tensors, {}}); }

/// The message with which training is refused, after checking that it left nothing behind.
std::string refusal(Workshop& shop) {
  std::string message = error_of([&] { shop.train("runs/refused"); });
  CHECK(!fs::exists(shop.path() / "runs"));
  return message;
}

}  // namespace

TEST_CASE("both families learn to find what they are shown, also in bf16") {
  for (const auto& [family, precision] : {std::pair(Family::anchor_free, "f32"),
                                          {Family::anchor, "f32"},
                                          {Family::anchor_free, "bf16"}}) {
    Workshop shop(family, "C2f", 4);
    shop.settings.precision = precision;
    shop.write("scenes/data.yaml", "train: train/images\nval: train/images\nnames: [a, b, c]\n");
    shop.settings.augmentation = data::Augmentation::none();
    apply_settings(shop.settings,
                   {{"epochs", "150"}, {"batch", "4"}, {"lr0", "0.02"}, {"val_period", "150"}});
    const TrainResult result = shop.train("run");
    CHECK(contains(shop.recorder.log, "is also in train"));
    CHECK(result.best.value().ap50 > 0.7);
  }
}

TEST_CASE("objects of 3 x 3 pixels have a box loss, which vanishes at the published eps") {
  Workshop shop;
  shop.label_all("0 0.375 0.5 0.046875 0.046875\n");
  shop.settings.augmentation = data::Augmentation::none();
  shop.train("run");
  const double by_default = shop.recorder.epochs.back().losses[0];
  shop.settings.loss.alignment = {};
  shop.train("published");
  CHECK(by_default > 100 * shop.recorder.epochs.back().losses[0]);
}

TEST_CASE("every optimiser lowers the loss") {
  Workshop shop(Family::anchor, "C2f", 3);
  shop.settings.augmentation = data::Augmentation::none();
  shop.settings.epochs = 12;
  for (const char* optimizer : {"sgd", "adamw", "muon"}) {
    shop.settings.optimizer = optimizer;
    shop.recorder = {};
    shop.train(optimizer);
    CHECK(shop.recorder.epochs.back().losses[0] < shop.recorder.epochs.front().losses[0]);
  }
}

TEST_CASE("a run leaves its files, and its args.yaml repeats it to the byte") {
  Workshop shop(Family::anchor_free, "C2f_Faster");
  apply_settings(shop.settings,
                 {{"epochs", "3"}, {"val_period", "2"}, {"degrees", "10"}, {"noise", "0.1"}});
  shop.train("first");
  auto files = shop.files("first");
  CHECK(files.size() == 5);
  CHECK(shop.recorder.validated == std::vector<Index>{2, 3});
  CHECK(files[kResultsFile].starts_with("epoch,lr,box_loss,cls_loss,dfl_loss,precision"));
  CHECK(std::count(files[kResultsFile].begin(), files[kResultsFile].end(), '\n') == 4);
  const auto best = decode_model(files[kBestFile]);
  CHECK(best->class_names() == data::scene_classes());
  CHECK(best->image_size() == 64);

  shop.settings = {};
  apply_config(shop.settings, shop.path() / "first" / kArgsFile);
  shop.train("again");
  CHECK((shop.files("again") == files));
  shop.settings.seed = 1;
  shop.train("other");
  CHECK((shop.files("other")[kLastFile] != files[kLastFile]));
  apply_settings(shop.settings, {{"seed", "0"}, {"precision", "bf16"}});
  shop.train("rounded");
  shop.train("rounded again");
  CHECK((shop.files("rounded")[kLastFile] != files[kLastFile]));
  CHECK((shop.files("rounded") == shop.files("rounded again")));
}

TEST_CASE("a run overwrites nothing, but takes an empty folder") {
  Workshop shop;
  shop.write("taken/notes.txt", "mine");
  CHECK(contains(error_of([&] { shop.train("taken"); }), "not an empty folder"));
  CHECK(contains(error_of([&] { shop.train("taken/notes.txt"); }), "not an empty folder"));
  CHECK(shop.files("taken").size() == 1);

  fs::create_directory(shop.path() / "empty");
  CHECK(shop.train("empty").best_epoch == 2);
  CHECK(shop.train("new/nested/").best_epoch == 2);
  CHECK(contains(error_of([&] { shop.train("empty"); }), "--resume"));
}

TEST_CASE("a folder whose first files cannot be written is not left behind") {
  const TempFolder folder;
  const auto full_disk = [](const fs::path&) { fail("no space"); };
  CHECK(
      contains(error_of([&] { RunFolder::create(folder.path() / "run", full_disk); }), "no space"));
  CHECK(fs::is_empty(folder.path()));
}

TEST_CASE("bad data is refused by name before anything is written") {
  Workshop shop;
  SUBCASE("a cut image") {
    for (const std::string split : {"val", "train"}) {
      const std::string folder = "scenes/" + split + "/images";
      const auto [name, bytes] = *shop.files(folder).begin();
      const fs::path image =
          shop.write(fs::path(folder) / name, bytes.substr(0, bytes.size() * 7 / 10));
      CHECK(contains(refusal(shop), image.string()));
    }
  }
  SUBCASE("a class beyond the names") {
    shop.label_all("9 0.5 0.5 0.2 0.2\n");
    CHECK(contains(refusal(shop), ".txt:1"));
  }
  SUBCASE("no boxes") {
    shop.label_all("");
    CHECK(contains(refusal(shop), "no boxes"));
  }
  SUBCASE("boxes that the head cannot express") {
    shop.label_all("0 0.5 0.5 1 0.5\n");
    shop.settings.reg_max = 2;  // a side is at most 2 x 32 pixels
    shop.settings.imgsz = 128;
    CHECK(contains(refusal(shop), "use --imgsz 64 or --reg-max 3"));
    shop.settings.reg_max = 3;
    CHECK(shop.train("mended").best.has_value());
  }
  SUBCASE("more frozen layers than there are") {
    shop.settings.freeze = 7;
    CHECK(contains(refusal(shop), "freeze"));
  }
}

TEST_CASE("batches of one image, without objects or larger than the dataset have finite losses") {
  for (const Family family : {Family::anchor_free, Family::anchor}) {
    Workshop shop(family, "C2f", 3);
    shop.write("scenes/train/labels/" + shop.files("scenes/train/labels").begin()->first, "");
    shop.settings.augmentation.mosaic = 0;
    shop.settings.imgsz = 32;  // the last map of a lone image is a single cell
    for (const Index batch : {1, 2, 16}) {
      shop.settings.batch = batch;
      const fs::path folder = shop.train(text("batch", batch)).folder;
      for (const auto& tensor : load_model(folder / kLastFile)->state()) {
        const std::vector<float> values = tensor.second.to_vector();
        CHECK(std::all_of(values.begin(), values.end(), [](float x) { return std::isfinite(x); }));
      }
    }
    CHECK(shop.recorder.log.find("skipped") == std::string::npos);
  }
}

TEST_CASE("a step with a gradient that is not finite changes nothing") {
  Learner learner(tiny_model(Family::anchor_free), {.weight_decay = 0.05});
  learner.set_pace({.learning_rate = 0.01,
                    .bias_learning_rate = 0.01,
                    .momentum = 0.9,
                    .norm_momentum = 0.1,
                    .average_decay = 0.5});
  const data::Batch batch{random_uniform({1, 64, 64, 3}), {{{{{8, 8, 50, 40}, 0}}, {}}}};
  const auto everything = [&] {
    return bytes_of(learner.state()) + encode_model(learner.average());
  };
  const std::string start = everything();
  learner.learn(batch);
  CHECK(learner.step());
  const std::string good = everything();
  CHECK((good != start));

  learner.learn({batch.images.clone(), batch.targets});
  learner.learn({Tensor::full({1, 64, 64, 3}, NAN), batch.targets});
  CHECK(!learner.step());
  CHECK((everything() == good));
  learner.learn(batch);
  CHECK(learner.step());
}

TEST_CASE("a run whose gradients stay bad stops with its last files") {
  Workshop shop;
  const auto broken = tiny_model(Family::anchor_free);
  broken->parameters().front().second.fill(3e38);
  shop.settings.weights = shop.path() / "broken.safetensors";
  save_model(*broken, shop.settings.weights);
  shop.settings.epochs = 10;
  CHECK(contains(error_of([&] { shop.train("run"); }), "not finite"));
  CHECK(contains(shop.recorder.log, "warning: skipped a step"));
  CHECK(load_model(shop.path() / "run" / kLastFile)->classes() == 3);
  shop.settings.epochs = 1;
  CHECK(contains(error_of([&] { shop.train("short"); }), "nothing was learnt"));
}

TEST_CASE("fine-tuning keeps frozen layers, and matches classes by name") {
  Workshop shop;
  const auto source = tiny_model(Family::anchor_free);
  std::vector<std::string> names = data::scene_classes();
  std::rotate(names.begin(), names.begin() + 1, names.end());
  source->set_classes(names);
  source->set_image_size(96);
  shop.settings.weights = shop.path() / "source.safetensors";
  save_model(*source, shop.settings.weights);
  apply_settings(shop.settings,
                 {{"model", ""}, {"imgsz", "auto"}, {"freeze", "3"}, {"average", "100%"}});

  const auto tuned = load_model(shop.train("run").folder / kLastFile);
  CHECK(contains(shop.recorder.log, "Copied 100.0%"));
  CHECK(tuned->image_size() == 96);
  CHECK(tuned->class_names() == names);
  CHECK(tuned->class_ids() == std::vector<Index>{1, 2, 0});
  CHECK((bytes_of(tuned->layer(2).state()) == bytes_of(source->layer(2).state())));
  CHECK((bytes_of(tuned->layer(3).state()) != bytes_of(source->layer(3).state())));

  TrainData data{data::Classes::numbered(data::scene_classes()), {{.objects = {{.label = 0}}}}};
  relabel_for(*tuned, data);
  CHECK(data.train[0].objects[0].label == 2);
}

TEST_CASE("anchors are refitted only if they cover the boxes badly") {
  Workshop shop(Family::anchor);
  const Anchors stock = tiny_model(Family::anchor)->table().anchors;
  const auto anchors_after = [&](const std::string& run) {
    return load_model(shop.train(run).folder / kBestFile)->table().anchors;
  };
  shop.label_all("0 0.5 0.5 0.3 0.3\n");
  CHECK(anchors_after("squares") == stock);
  shop.label_all("0 0.5 0.5 0.046875 1\n");
  CHECK(anchors_after("poles")[0][0].width == doctest::Approx(3));
  shop.settings.autoanchor = false;
  CHECK(anchors_after("kept") == stock);
}

TEST_CASE("a dataset without a validation split gets one, which is listed in the run") {
  Workshop shop(Family::anchor_free, "C2f", 10);
  fs::remove_all(shop.path() / "scenes/val");
  shop.write("scenes/data.yaml", "train: train/images\nnames: [a, b, c]\n");
  CHECK(shop.train("run").best.value().images == 2);
  CHECK(contains(shop.files("run")[kValListFile], "train/images"));
}

TEST_CASE("a time that is up at once leaves one step and a validation") {
  Workshop shop;
  apply_settings(shop.settings, {{"epochs", "auto"}, {"time", "1e-6s"}});
  CHECK(shop.train("run").best.has_value());
  CHECK(shop.recorder.steps == 1);
}

}  // namespace shrike::test
