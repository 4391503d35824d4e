#pragma once

// Pages are single HTML files: the sources in pages/, and one JSON value that their scripts draw.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <shrike/cli/json.h>
#include <shrike/data/image.h>
#include <shrike/detect/analysis/history.h>

namespace shrike::cli {

/// A file of pages/, as it was at build time.
std::string_view page_source(std::string_view name);

/// The HTML file of that name with the files that it names and the data inside it.
std::string render_page(std::string_view name, const Json& data);

std::string base64(std::span<const std::uint8_t> bytes);
/// {url, width, height}, with the image as a JPEG in the URL.
Json picture_json(const data::Image& image);
/// [x1, y1, x2, y2], to a tenth of a pixel.
Json box_json(const data::Box& box);
/// To four decimals, which is more than a chart can show.
Json rounded_json(const std::vector<double>& values);
/// An array for each column.
Json history_json(const detect::History& history);

}  // namespace shrike::cli
