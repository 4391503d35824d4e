#pragma once

// Finding files in users' folders.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace shrike::data {

namespace fs = std::filesystem;

/// In lower case, with its dot.
std::string extension_of(const fs::path& path);

/// The folder that holds a file: "." for a bare name.
fs::path folder_of(const fs::path& file);

/// Also true for formats that Shrike cannot decode, so that they are reported and not overlooked.
bool has_image_extension(const fs::path& path);

/// Unlike those of std::filesystem, these do not throw on a name that the system rejects.
bool is_file(const fs::path& path);
bool is_folder(const fs::path& path);

/// Whether `path`, which need not exist, is `folder` or lies below it once links are followed.
bool is_inside(const fs::path& path, const fs::path& folder);

/// The files in a folder and below it, sorted, through symbolic links, and without hidden files
/// and the litter of operating systems.
std::vector<fs::path> list_files(const fs::path& folder);

/// The given files, and the images in the given folders and below them, each folder's sorted by
/// name. Hidden files and system litter are skipped. Throws if a source is missing or has no image.
std::vector<fs::path> list_images(const std::vector<fs::path>& sources);

/// The whole file. One of more than `megabytes` (of 2^20 bytes) is refused without being read.
std::string read_at_most(const fs::path& file, std::size_t megabytes);

/// The first of base, base2, base3, ... that does not exist.
fs::path first_unused(const fs::path& base);

/// Throws if there is anything at the path, even a link that leads nowhere.
void require_new(const fs::path& file);
/// Writes a file that require_new() accepts, and makes the folders on the way to it.
void write_new_file(const fs::path& file, std::string_view bytes);

/// Throws unless there is nothing at the path, or an empty folder.
void require_free_folder(const fs::path& folder);
/// Makes a folder that require_free_folder() accepts.
void create_empty_folder(const fs::path& folder);
/// Makes and returns the folder `wanted` or, without one, the first of base, base2, ... that is
/// new.
fs::path claim_folder(const fs::path& wanted, const fs::path& base);

}  // namespace shrike::data
