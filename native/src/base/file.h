#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace nncore {

/// A file's content, mapped for as long as `owner` lives.
struct MappedFile {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

MappedFile map_file(const std::string& path);

}  // namespace nncore
