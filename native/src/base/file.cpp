#include "base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/text.h"
#include "nncore/files.h"

namespace nncore {
namespace {

/// FlatBuffers offsets end here.
constexpr int64_t kMaxFileBytes = (int64_t{1} << 31) - 2;

void check(bool succeeded, const std::string& path) {
  NNCORE_REQUIRE(succeeded, path, ": ", std::strerror(errno));
}

struct Descriptor {
  int number;
  ~Descriptor() {
    if (number >= 0) close(number);
  }
};

bool write_all(const std::string& path, std::string_view content) {
  std::FILE* file = std::fopen(path.c_str(), "wbe");
  if (!file) return false;
  const bool written = std::fwrite(content.data(), 1, content.size(), file) == content.size();
  return std::fclose(file) == 0 && written;
}

}  // namespace

MappedFile map_file(const std::string& path) {
  // O_NONBLOCK, or opening a pipe would wait for a writer.
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status;
  check(file.number >= 0 && fstat(file.number, &status) == 0, path);
  NNCORE_REQUIRE(S_ISREG(status.st_mode), path, ": not a regular file");
  NNCORE_REQUIRE(status.st_size > 0, path, ": the file is empty");
  NNCORE_REQUIRE(status.st_size <= kMaxFileBytes, path, ": over the limit of 2 GiB for a file");
  const size_t size = status.st_size;
  void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number, 0);
  check(data != MAP_FAILED, path);
  return {{static_cast<const char*>(data), size},
          std::shared_ptr<void>(data, [size](void* mapped) { munmap(mapped, size); })};
}

void write_file(const std::string& path, std::string_view content) {
  struct stat status;
  const bool exists = lstat(path.c_str(), &status) == 0;
  // Renaming would replace a link or a device itself.
  if (exists && !S_ISREG(status.st_mode)) return check(write_all(path, content), path);
  const std::string partial = join({path, ".", getpid(), ".partial"});
  if (write_all(partial, content) && (!exists || chmod(partial.c_str(), status.st_mode) == 0) &&
      std::rename(partial.c_str(), path.c_str()) == 0) {
    return;
  }
  const int cause = errno;
  unlink(partial.c_str());
  fail({path, ": ", std::strerror(cause)});
}

}  // namespace nncore
