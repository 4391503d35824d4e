#include <cmath>

#include <shrike/detect/train/pace.h>
#include <shrike/tests/support/support.h>

namespace shrike::test {

using namespace detect;

namespace {

TrainSettings with(const TypedSettings& typed) {
  TrainSettings settings;
  settings.data = "somewhere";
  settings.imgsz = 640;
  apply_settings(settings, typed);
  return completed(settings);
}

}  // namespace

TEST_CASE("any settings survive being written and read") {
  Rng rng(1);
  for (int trial = 0; trial < 10; ++trial) {
    TrainSettings settings;
    settings.data = "a: \"b\" #c/\\지단";
    settings.model = "no";
    for (const Setting& setting : table_of(settings)) {
      const double value = rng.uniform(setting.limits.low, setting.limits.high);
      std::visit(
          [&]<class T>(T* variable) {
            if constexpr (std::is_same_v<T, Span>)
              *variable = {rng.uniform(0, 100), rng.chance(0.5)};
            if constexpr (std::is_same_v<T, Duration>) variable->seconds = value;
            if constexpr (std::is_convertible_v<double, T>) *variable = value;
          },
          setting.variable);
    }
    const TrainSettings back = settings_from_yaml(settings_to_yaml(settings), "args.yaml");
    CHECK(settings_to_yaml(back) == settings_to_yaml(settings));
    CHECK(back.data == settings.data);
    CHECK(back.lr0 == settings.lr0);
    CHECK(back.augmentation.hsv_h == settings.augmentation.hsv_h);
  }
}

TEST_CASE("a setting that is given wins over an automatic one") {
  CHECK(with({}).lr0 == 0.01);
  CHECK(with({{"weights", "trained.pt"}}).lr0 == 0.01);
  CHECK(with({{"optimizer", "adamw"}}).weight_decay == 5e-4);
  CHECK(with({{"optimizer", "SGD"}}).lr0 == 0.01);
  CHECK(with({{"lr0", "3e-4"}, {"optimizer", "sgd"}}).lr0 == 3e-4);
  CHECK(with({}).epochs == 100);
  CHECK(!with({{"time", "1.5m"}}).epochs);
  CHECK(with({{"time", "1.5m"}}).time.seconds == 90);
}

TEST_CASE("scale is a zoom if it is a number, and a model's scale if it is a letter") {
  const TrainSettings settings = with({{"scale", "0.2"}, {"scale", "s"}});
  CHECK(settings.augmentation.scale == 0.2);
  CHECK(settings.model_scale == "s");
}

TEST_CASE("bad settings are refused with their name and cause") {
  const auto refusal = [](const std::string& name, const std::string& value) {
    return error_of([&] { with({{name, value}}); });
  };
  CHECK(contains(refusal("lr0", "0,01"), "lr0: '0,01' is not a number"));
  CHECK(contains(refusal("lr0", "nan"), "not between"));
  CHECK(contains(refusal("batch", "2.5"), "whole number"));
  CHECK(contains(refusal("time", "20"), "units"));
  CHECK(contains(refusal("hold", "120%"), "between 0 and 100"));
  CHECK(contains(refusal("optimizer", "lion"), "sgd or adamw or muon"));

  TrainSettings from_code = with({});
  from_code.batch = 0;
  CHECK(contains(error_of([&] { completed(from_code); }), "batch: 0 is not between"));
}

TEST_CASE("a config's paths count from its folder, and its errors have a line") {
  const TempFolder folder;
  TrainSettings settings;
  apply_config(settings, folder.write("a/c.yaml",
                                      "\xEF\xBB\xBF"
                                      "data: photos\r\nmodel: tea\r\ncos_lr: True\r\n"));
  CHECK(settings.data == folder.path() / "a/photos");
  CHECK(settings.model == "tea");
  CHECK(settings.cos_lr);

  const auto refusal = [&](const std::string& yaml) {
    return error_of([&] { apply_config(settings, folder.write("c.yaml", yaml)); });
  };
  CHECK(contains(refusal("epochs: 3\nepoch: 4\n"), "c.yaml:2: there is no setting named 'epoch'"));
  CHECK(contains(refusal("\n\nmosaic: 2\n"), "c.yaml:3: mosaic: 2 is not between 0 and 1"));
}

TEST_CASE("the configs that ship name settings and models that exist") {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(SHRIKE_SOURCE_DIR "/configs")) {
    TrainSettings settings = with({});
    apply_config(settings, entry.path());
    CHECK(load_table(settings.model).name == settings.model);
    ++count;
  }
  CHECK(count >= 3);
}

TEST_CASE("the rate warms up, holds and falls, and mosaics end on time") {
  const TrainSettings settings = with({{"optimizer", "sgd"},
                                       {"lr0", "1"},
                                       {"lrf", "0.2"},
                                       {"warmup_epochs", "2"},
                                       {"warmup_bias_lr", "3"},
                                       {"hold", "50%"},
                                       {"close_mosaic", "5"}});
  const auto at = [&](double epochs) { return pace_at(settings, epochs, 20, 0); };
  CHECK(at(1).learning_rate == doctest::Approx(0.5));
  CHECK(at(1).bias_learning_rate == doctest::Approx(2));
  CHECK(at(1).momentum == doctest::Approx((0.8 + 0.937) / 2));
  CHECK(at(10).learning_rate == doctest::Approx(1));
  CHECK(at(15).learning_rate == doctest::Approx(0.6));
  CHECK(at(20).bias_learning_rate == doctest::Approx(0.2));
  CHECK(at(14.9).stage.mosaic);
  CHECK(!at(15.1).stage.mosaic);
}

TEST_CASE("images grow to their size, never from under 128 pixels, and progress counts pixels") {
  const auto size = [](const char* imgsz, double epochs) {
    return pace_at(with({{"imgsz", imgsz}}), epochs, 20, 0).stage.size;
  };
  CHECK(size("640", 0) == 0.5);
  CHECK(size("640", 7.5) == 0.75);
  CHECK(size("640", 15) == 1);
  CHECK(size("160", 0) == 0.8);
  CHECK(size("64", 0) == 1);

  std::vector<double> pixels = {0};
  for (int step = 0; step < 200; ++step) {
    pixels.push_back(pixels.back() + std::pow(size("640", (step + 0.5) / 10), 2));
  }
  for (const int step : {0, 40, 150, 180, 200}) {
    CHECK(share_of_work(with({}), step / 200.0) == doctest::Approx(pixels[step] / pixels.back()));
  }
}

TEST_CASE("averages forget their starting values at once, and lengthen with the run") {
  const TrainSettings settings = with({{"average", "10%"}, {"bn_momentum", "0.03"}});
  CHECK(pace_at(settings, 0, 10, 0).average_decay == 0);
  CHECK(pace_at(settings, 0, 10, 0).norm_momentum == 1);
  CHECK(pace_at(settings, 10, 10, 999).average_decay == doctest::Approx(0.99));
  CHECK(pace_at(settings, 10, 10, 999).norm_momentum == 0.03);
}

TEST_CASE("validation is rare where it is dear") {
  const auto period = [](const TypedSettings& typed, Index train, Index val) {
    const TrainSettings settings = with(typed);
    return validation_period(settings,
                             validation_cost(settings, train, std::vector<data::Sample>(val)));
  };
  CHECK(period({}, 6000, 500) == 1);
  CHECK(period({}, 200, 200) > 5);
  CHECK(period({{"patience", "3"}}, 200, 200) == 3);
  CHECK(period({{"val_period", "1"}}, 200, 200) == 1);
}

}  // namespace shrike::test
