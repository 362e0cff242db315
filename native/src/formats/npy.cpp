#include "formats/npy.h"

#include <charconv>

#include "base/buffer.h"
#include "base/file.h"
#include "base/strided_copy.h"
#include "base/text.h"
#include "nncore/files.h"

namespace nncore {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
// In the order of DataType.
constexpr const char* kDescriptors[] = {"<f4", "<f2", "<i8", "<i4", "|u1", "|i1",
                                        "<f8", "<i2", "<u2", "<u4", "<u8", "|b1"};

/// The header is a Python dict. This is the text of one value, between its delimiters.
std::string_view field(std::string_view header, const char* key, const char* open,
                       const char* close) {
  const size_t first = header.find_first_of(open, header.find(':', header.find(key)));
  const size_t end = first == header.npos ? first : header.find_first_of(close, first + 1);
  NNCORE_REQUIRE(end != header.npos, "the header has no ", key);
  return header.substr(first + 1, end - first - 1);
}

DataType parse_type(std::string_view descriptor) {
  for (size_t i = 0; i < std::size(kDescriptors); ++i) {
    if (descriptor == kDescriptors[i]) return static_cast<DataType>(i);
  }
  fail({"dtype '", std::string(descriptor.substr(0, 16)),
        "' is not supported: save the array as little-endian numbers, such as float32"});
}

Shape parse_shape(std::string_view text) {
  Shape shape;
  for (size_t at = 0; (at = text.find_first_not_of(", ", at)) != text.npos;) {
    const auto [end, error] =
        std::from_chars(&text[at], text.data() + text.size(), shape.emplace_back());
    NNCORE_REQUIRE(error == std::errc(), "the shape is malformed or too large");
    at = end - text.data();
  }
  return shape;
}

std::string_view take(std::string_view& bytes, size_t count) {
  NNCORE_REQUIRE(count <= bytes.size(), "the header is truncated");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

}  // namespace

Tensor parse_npy(std::string_view bytes) {
  NNCORE_REQUIRE(bytes.substr(0, kMagic.size()) == kMagic, "not a .npy file");
  const int version = take(bytes, kMagic.size() + 2)[kMagic.size()];
  NNCORE_REQUIRE(version >= 1 && version <= 3, ".npy version ", version, " is not supported");
  uint32_t length = 0;
  take(bytes, version == 1 ? 2 : 4).copy(reinterpret_cast<char*>(&length), sizeof length);
  const std::string_view header = take(bytes, length);

  const TensorInfo info{parse_type(field(header, "descr", "'\"", "'\"")),
                        parse_shape(field(header, "shape", "(", ")"))};
  NNCORE_REQUIRE(bytes.size() == info.bytes(), info, " needs ", info.bytes(),
                 " bytes but the file has ", bytes.size());
  StridedView stored(const_cast<char*>(bytes.data()), info.type, info.shape);
  if (field(header, "fortran_order", ":", ",}").find("True") != header.npos) {
    ptrdiff_t stride = size_of(info.type);
    for (int axis = 0; axis < kMaxRank; stride *= stored.extents[axis++])
      stored.strides[axis] = stride;
  }
  const Tensor tensor(info);
  strided_copy(stored, StridedView(tensor));
  return tensor;
}

std::string format_npy(const Tensor& tensor) {
  std::string header = join({"{'descr': '", kDescriptors[static_cast<int>(tensor.type)],
                             "', 'fortran_order': False, 'shape': ("});
  for (const int extent : tensor.shape) header += join({extent, ","});
  header += ")}";
  const size_t preamble = kMagic.size() + 4;
  header.resize(round_up(preamble + header.size() + 1, kAlignment) - preamble, ' ');
  header.back() = '\n';
  std::string file(kMagic);
  file += {1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  return file.append(header).append(tensor.data<char>(), tensor.bytes());
}

Tensor load_npy(const std::string& path) {
  const MappedFile file = map_file(path);
  return in_context(path, [&] { return parse_npy(file.bytes); });
}

void save_npy(const std::string& path, const Tensor& tensor) {
  write_file(path, format_npy(tensor));
}

}  // namespace nncore
