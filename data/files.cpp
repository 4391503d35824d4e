#include <shrike/data/files.h>

#include <algorithm>
#include <set>

#include <shrike/core/error.h>
#include <shrike/core/system.h>
#include <shrike/data/text.h>

namespace shrike::data {
namespace {

bool is_litter(const std::string& name) {
  static const std::set<std::string> kLitter = {"__macosx",     "thumbs.db",
                                                "desktop.ini",  "@eadir",
                                                "$recycle.bin", "system volume information",
                                                "lost+found"};
  return name.starts_with('.') || kLitter.contains(lower_case(name));
}

/// `above` holds the real paths of the folders being walked: a link to one of them is a loop.
void walk(const fs::path& folder, std::vector<fs::path>& above, std::vector<fs::path>& files) {
  std::error_code error;
  fs::directory_iterator listing(folder, error);
  require(!error, folder.string(), ": ", error.message());
  const fs::path real = fs::canonical(folder);
  if (std::find(above.begin(), above.end(), real) != above.end()) return;

  std::vector<std::pair<std::string, bool>> entries;
  for (const fs::directory_entry& entry : listing) {
    std::string name = entry.path().filename().string();
    if (!is_litter(name)) entries.emplace_back(std::move(name), entry.is_directory(error));
  }
  std::sort(entries.begin(), entries.end());
  above.push_back(real);
  for (const auto& [name, is_directory] : entries) {
    if (is_directory) {
      walk(folder / name, above, files);
    } else {
      files.push_back(folder / name);
    }
  }
  above.pop_back();
}

void create_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  require(!error, folder.string(), ": cannot make this folder: ", error.message());
}

}  // namespace

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

fs::path folder_of(const fs::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

bool has_image_extension(const fs::path& path) {
  static const std::set<std::string> kExtensions = {
      ".jpg",  ".jpeg", ".jpe",  ".jfif", ".mpo", ".png", ".bmp", ".webp", ".tif",
      ".tiff", ".heic", ".heif", ".avif", ".gif", ".jp2", ".jxl", ".dng"};
  return kExtensions.contains(extension_of(path));
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  const fs::path way =
      fs::weakly_canonical(fs::absolute(path)).lexically_relative(fs::canonical(folder));
  return !way.empty() && *way.begin() != "..";
}

std::vector<fs::path> list_files(const fs::path& folder) {
  std::vector<fs::path> above;
  std::vector<fs::path> files;
  walk(folder, above, files);
  return files;
}

std::vector<fs::path> list_images(const std::vector<fs::path>& sources) {
  std::vector<fs::path> images;
  for (const fs::path& source : sources) {
    if (is_file(source)) {
      images.push_back(source);
      continue;
    }
    require(is_folder(source), source.string(), ": no such file or folder");
    const std::size_t before = images.size();
    for (fs::path& file : list_files(source)) {
      if (has_image_extension(file)) images.push_back(std::move(file));
    }
    require(images.size() > before, source.string(), ": there are no images in this folder");
  }
  return images;
}

std::string read_at_most(const fs::path& file, std::size_t megabytes) {
  const std::size_t limit = megabytes << 20;
  const auto check = [&](std::size_t size) {
    if (size > limit) fail(file.string(), ": larger than the limit of ", megabytes, " MB");
  };
  std::error_code has_no_size;  // a pipe
  if (const std::size_t size = fs::file_size(file, has_no_size); !has_no_size) check(size);
  std::string bytes = read_file(file, limit + 1);
  check(bytes.size());
  return bytes;
}

fs::path first_unused(const fs::path& base) {
  fs::path candidate = base;
  for (int number = 2; fs::exists(fs::symlink_status(candidate)); ++number) {
    candidate = text(base.string(), number);
  }
  return candidate;
}

void require_new(const fs::path& file) {
  require(!fs::exists(fs::symlink_status(file)), file.string(),
          " exists already, and is not overwritten; choose another name");
}

void write_new_file(const fs::path& file, std::string_view bytes) {
  require_new(file);
  create_folder(folder_of(file));
  write_file(file, bytes);
}

void require_free_folder(const fs::path& folder) {
  require(!fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder)),
          folder.string(), " exists and is not an empty folder; choose another --out");
}

void create_empty_folder(const fs::path& folder) {
  require_free_folder(folder);
  create_folder(folder);
}

fs::path claim_folder(const fs::path& wanted, const fs::path& base) {
  if (!wanted.empty()) {
    create_empty_folder(wanted);
    return wanted;
  }
  // Of two processes that want one name, only one makes the folder.
  std::error_code problem;
  while (!problem) {
    fs::path folder = first_unused(base);
    if (fs::create_directories(folder, problem)) return folder;
  }
  fail(base.string(), ": cannot make this folder: ", problem.message());
}

}  // namespace shrike::data
