#include "formats/stored_options.h"

#include "base/text.h"

namespace nncore {
namespace {

std::string_view part_of(std::string_view whole, int64_t at, uint64_t count) {
  NNCORE_REQUIRE(uint64_t(at) <= whole.size() && count <= whole.size() - uint64_t(at),
                 "its options are corrupt");
  return whole.substr(at, count);
}

uint64_t unsigned_at(std::string_view whole, int64_t at, size_t width) {
  NNCORE_REQUIRE(width == 1 || width == 2 || width == 4 || width == 8, "its options are corrupt");
  uint64_t value = 0;
  std::memcpy(&value, part_of(whole, at, width).data(), width);
  return value;
}

double flexbuffer_scalar(uint64_t bits, int type, size_t width) {
  constexpr int kInt = 1, kUnsigned = 2, kFloat = 3, kBool = 26;
  if (type == kUnsigned || type == kBool) return bits;
  const int unused = 64 - 8 * width;
  if (type == kInt) return static_cast<int64_t>(bits << unused) >> unused;
  NNCORE_REQUIRE(type == kFloat && width >= sizeof(float), "an option is not a number");
  float single;
  double twice;
  std::memcpy(&single, &bits, sizeof single);
  std::memcpy(&twice, &bits, sizeof twice);
  return width == sizeof single ? single : twice;
}

}  // namespace

std::vector<int> OptionTable::integers(int field) const {
  const std::string_view stored = list(field, sizeof(int));
  std::vector<int> values(stored.size() / sizeof(int));
  stored.copy(reinterpret_cast<char*>(values.data()), stored.size());
  return values;
}

size_t OptionTable::find(int field) const {
  if (!position_) return 0;
  const int64_t offsets = static_cast<int64_t>(position_) - read<int32_t>(position_);
  const int entry = 4 + 2 * field;
  const int offset = entry < read<uint16_t>(offsets) ? read<uint16_t>(offsets + entry) : 0;
  return offset ? position_ + offset : 0;
}

std::string_view OptionTable::list(int field, size_t item_size) const {
  const int64_t at = find(field);
  if (!at) return {};
  const int64_t start = at + read<uint32_t>(at);
  return bytes(start + 4, uint64_t{read<uint32_t>(start)} * item_size);
}

std::string_view OptionTable::bytes(int64_t at, uint64_t count) const {
  return part_of(file_, at, count);
}

// The buffer ends with the offset, type and width of its root. Before a map's values lie the offset
// and width of its keys, and its size; after them, their types.
std::optional<double> flexbuffer_number(std::string_view map, std::string_view key) {
  constexpr uint64_t kMap = 9;
  const auto follow = [&](int64_t at, size_t width) {
    return at - static_cast<uint32_t>(unsigned_at(map, at, width));
  };
  const int64_t end = map.size(), root_width = unsigned_at(map, end - 1, 1);
  const uint64_t root_type = unsigned_at(map, end - 2, 1);
  NNCORE_REQUIRE(root_type >> 2 == kMap, "its options are not a map");
  const int64_t values = follow(end - 2 - root_width, root_width), width = 1 << (root_type & 3);
  const int64_t count = static_cast<uint32_t>(unsigned_at(map, values - width, width));
  const int64_t keys = follow(values - 3 * width, width);
  const int64_t key_width = static_cast<uint8_t>(unsigned_at(map, values - 2 * width, width));
  for (int64_t i = 0; i < count; ++i) {
    const int64_t at = follow(keys + i * key_width, key_width);
    const std::string_view name = part_of(map, at, end - at).substr(0, key.size() + 1);
    if (name.substr(0, name.find('\0')) != key) continue;
    return flexbuffer_scalar(unsigned_at(map, values + i * width, width),
                             unsigned_at(map, values + count * width + i, 1) >> 2, width);
  }
  return std::nullopt;
}

}  // namespace nncore
