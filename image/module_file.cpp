#include "image/module_file.hpp"

#include <algorithm>
#include <concepts>
#include <optional>
#include <string>
#include <type_traits>

#include "platform/bytes.hpp"
#include "platform/fail.hpp"
#include "platform/hash.hpp"

namespace kiln {
namespace {

// The envelope is the same in every format, so any release can tell damage from a newer file.
constexpr std::string_view kMagic = "\x89KILN\r\n\x1a";
constexpr std::size_t kHeaderBytes = kMagic.size() + sizeof(std::uint32_t) + sizeof(std::uint64_t);
constexpr std::size_t kChecksumBytes = 32;

template <class T, class Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

template <class T>
concept Number = std::integral<T> || std::is_enum_v<T>;

// Each record's fields in file order, for both directions. A later format adds its fields under
// `if (io.format() >= N)`, which leaves their defaults in place for an older file.
template <class Io, class T>
void transfer_fields(Io& io, T& x) {
  if constexpr (Is<T, CompileOptions>) {
    io(x.bounds_checks, x.fast_math, x.debug, x.lanes, x.defines, x.include_dirs);
  } else if constexpr (Is<T, ElementType>) {
    io(x.scalar.kind, x.scalar.size, x.scalar.alignment, x.scalar.members, x.shape);
  } else if constexpr (Is<T, Parameter>) {
    io(x.name, x.kind, x.element, x.rank, x.writable, x.members, x.activates, x.deactivates);
  } else if constexpr (Is<T, Signature>) {
    io(x.name, x.index_rank, x.parameters, x.result, x.group, x.shared_bytes);
  } else if constexpr (Is<T, Site>) {
    io(x.file, x.line, x.format, x.kinds);
  } else if constexpr (Is<T, KernelInfo>) {
    io(x.signature, x.sites);
  } else if constexpr (Is<T, Assumptions>) {
    io(x.unit_stride, x.unaliased, x.fixed, x.value, x.layout, x.tiled);
  } else if constexpr (Is<T, Entry>) {
    io(x.kernel, x.variant.slots, x.variant.narrow, x.variant.aligned, x.variant.listed);
    io(x.variant.box, x.symbol, x.partial_bytes, x.lanes, x.notes, x.group_items, x.shared_bytes);
  } else if constexpr (Is<T, Image>) {
    io(x.target.name, x.target.features, x.debug, x.entries, x.code);
  } else if constexpr (Is<T, Dependency>) {
    io(x.path, x.digest);
  } else {
    static_assert(Is<T, ModuleContents>);
    io(x.options, x.kernels, x.images, x.portable, x.dependencies, x.warnings);
  }
}

void check_length(std::size_t length, std::size_t limit, std::string_view what) {
  if (length > limit) {
    fail(ErrorCode::invalid_file, "{} has a length of {}, and the limit is {}", what, length,
         limit);
  }
}

class Writer {
 public:
  static std::uint32_t format() { return kModuleFormat; }
  std::vector<std::byte>& bytes() { return bytes_; }

  template <class... Fields>
  void operator()(const Fields&... fields) {
    (put(fields), ...);
  }

  void append(std::span<const std::byte> more) {
    bytes_.insert(bytes_.end(), more.begin(), more.end());
  }

 private:
  void put_length(std::size_t length, std::size_t limit, std::string_view what) {
    check_length(length, limit, what);
    put(static_cast<std::uint32_t>(length));
  }

  template <class T>
  void put(const T& value) {
    if constexpr (Number<T>) {
      for (std::size_t at = 0; at < sizeof(T); ++at) {
        bytes_.push_back(static_cast<std::byte>(static_cast<std::uint64_t>(value) >> (8 * at)));
      }
    } else {
      transfer_fields(*this, value);
    }
  }
  void put(const std::string& text) {
    put_length(text.size(), kMaxModuleTextBytes, "a text");
    append(std::as_bytes(std::span(text)));
  }
  void put(const std::vector<std::byte>& code) {
    put_length(code.size(), kMaxModuleBytes, "some code");
    append(code);
  }
  void put(const Shape& shape) {
    put(static_cast<std::uint32_t>(shape.rank()));
    for (const std::int64_t extent : shape) put(extent);
  }
  template <class T>
  void put(const std::vector<T>& list) {
    put_length(list.size(), kMaxModuleListLength, "a list");
    for (const T& item : list) put(item);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  std::vector<std::byte> bytes_;
};

class Reader {
 public:
  /// With `targets`, the code of images for any other is passed over, and left empty.
  Reader(std::span<const std::byte> bytes, std::uint32_t format,
         const std::vector<std::string>* targets = nullptr)
      : rest_(bytes), format_(format), targets_(targets) {}

  std::uint32_t format() const { return format_; }
  bool at_end() const { return rest_.empty(); }

  template <class... Fields>
  void operator()(Fields&... fields) {
    (get(fields), ...);
  }

 private:
  // A kernel's parameters are already a list within a list.
  static constexpr int kMaxListDepth = kMaxPackDepth + 3;

  std::span<const std::byte> take(std::size_t count) {
    if (count > rest_.size()) fail(ErrorCode::invalid_file, "a field runs past the end");
    const std::span<const std::byte> taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  std::size_t get_length(std::size_t limit, std::string_view what) {
    std::uint32_t length = 0;
    get(length);
    check_length(length, limit, what);
    return length;
  }

  template <class T>
  void get(T& value) {
    if constexpr (Number<T>) {
      std::uint64_t bits = 0;
      const std::span<const std::byte> bytes = take(sizeof(T));
      for (std::size_t at = 0; at < sizeof(T); ++at) {
        bits |= static_cast<std::uint64_t>(bytes[at]) << (8 * at);
      }
      if (std::is_same_v<T, bool> && bits > 1) {
        fail(ErrorCode::invalid_file, "a flag has the value {}", bits);
      }
      value = static_cast<T>(bits);
    } else {
      transfer_fields(*this, value);
    }
  }
  void get(std::string& text) {
    const std::span<const std::byte> bytes = take(get_length(kMaxModuleTextBytes, "a text"));
    text.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  void get(std::vector<std::byte>& code) {
    const std::span<const std::byte> bytes = take(get_length(kMaxModuleBytes, "some code"));
    if (image_ == nullptr || targets_ == nullptr ||
        std::ranges::count(*targets_, image_->target.name) != 0) {
      code.assign(bytes.begin(), bytes.end());
    }
  }
  void get(Image& image) {
    image_ = &image;
    transfer_fields(*this, image);
    image_ = nullptr;
  }
  void get(Shape& shape) {
    for (std::size_t left = get_length(Shape::kMaxRank, "a shape"); left > 0; --left) {
      std::int64_t extent = 0;
      get(extent);
      shape.push_back(extent);
    }
  }
  // Lists grow as their items are read, so a false length reserves nothing.
  template <class T>
  void get(std::vector<T>& list) {
    if (++depth_ > kMaxListDepth) {
      fail(ErrorCode::invalid_file, "packs nest more than {} deep", kMaxPackDepth);
    }
    for (std::size_t left = get_length(kMaxModuleListLength, "a list"); left > 0; --left) {
      get(list.emplace_back());
    }
    --depth_;
  }
  template <class T>
  void get(std::optional<T>& value) {
    bool present = false;
    get(present);
    if (present) get(value.emplace());
  }

  std::span<const std::byte> rest_;
  std::uint32_t format_;
  const std::vector<std::string>* targets_;
  const Image* image_ = nullptr;  // The one being read.
  int depth_ = 0;
};

using platform::as_text;

}  // namespace

bool has_module_magic(std::span<const std::byte> bytes) {
  return as_text(bytes).starts_with(kMagic);
}

std::vector<std::byte> seal_module(std::span<const std::byte> body, std::uint32_t format) {
  const std::uint64_t size = kHeaderBytes + body.size() + kChecksumBytes;
  check_length(size, kMaxModuleBytes, "the file");
  Writer file;
  file.bytes().reserve(size);
  file.append(std::as_bytes(std::span(kMagic)));
  file(format, size);
  file.append(body);
  const std::string checksum = platform::digest(file.bytes());
  file.append(std::as_bytes(std::span(checksum)));
  return std::move(file.bytes());
}

std::span<const std::byte> unseal_module(std::span<const std::byte> bytes, std::string_view name,
                                         std::uint32_t& format) {
  if (!kMagic.starts_with(as_text(bytes).substr(0, kMagic.size()))) {
    fail(ErrorCode::invalid_file, "'{}' is not a Kiln module file; `kiln build` makes one", name);
  }
  if (bytes.size() < kHeaderBytes + kChecksumBytes) {
    fail(ErrorCode::invalid_file, "'{}' is truncated: it has only {} bytes", name, bytes.size());
  }
  std::uint64_t size = 0;
  Reader(bytes.subspan(kMagic.size()), 0)(format, size);
  if (size > kMaxModuleBytes) {
    fail(ErrorCode::invalid_file,
         "'{}' is damaged or too large: it claims {} bytes, and the limit is {}", name, size,
         kMaxModuleBytes);
  }
  if (bytes.size() < size) {
    fail(ErrorCode::invalid_file, "'{}' is truncated: it has {} of its {} bytes", name,
         bytes.size(), size);
  }
  if (bytes.size() > size) {
    fail(ErrorCode::invalid_file, "'{}' is damaged: it has {} bytes, and its header says {}", name,
         bytes.size(), size);
  }
  const std::span<const std::byte> summed = bytes.first(bytes.size() - kChecksumBytes);
  if (platform::digest(summed) != as_text(bytes.last(kChecksumBytes))) {
    fail(ErrorCode::invalid_file, "'{}' is damaged: its checksum does not match", name);
  }
  if (format > kModuleFormat) {
    fail(ErrorCode::invalid_file,
         "'{}' is newer than this Kiln: it has format {}, and this release reads up to format {}",
         name, format, kModuleFormat);
  }
  if (format == 0) fail(ErrorCode::invalid_file, "'{}' is damaged: there is no format 0", name);
  return summed.subspan(kHeaderBytes);
}

std::vector<std::byte> encode_module(const ModuleContents& contents, std::string_view name) {
  try {
    validate_module(contents);
    Writer body;
    body(contents);
    return seal_module(body.bytes());
  } catch (const Error& error) {
    fail(ErrorCode::invalid_file, "'{}' does not fit a module file: {}", name, error.what());
  }
}

ModuleContents decode_module(std::span<const std::byte> bytes, std::string_view name,
                             std::uint32_t* format) {
  std::uint32_t found = 0;
  const std::span<const std::byte> body = unseal_module(bytes, name, found);
  if (format != nullptr) *format = found;
  try {
    ModuleContents contents;
    Reader reader(body, found);
    reader(contents);
    if (!reader.at_end()) fail(ErrorCode::invalid_file, "bytes follow its last field");
    validate_module(contents);
    return contents;
  } catch (const Error& error) {
    fail(ErrorCode::invalid_file, "'{}' is not a valid module: {}", name, error.what());
  }
}

std::vector<std::byte> encode_image(const Image& image) {
  Writer writer;
  writer(image);
  return std::move(writer.bytes());
}

Image decode_image(std::span<const std::byte> bytes) {
  Image image;
  Reader(bytes, kModuleFormat)(image);
  return image;
}

ModuleContents decode_own_module(std::span<const std::byte> bytes, std::string_view name,
                                 const std::vector<std::string>& targets) {
  std::uint32_t format = 0;
  std::uint64_t size = 0;
  if (has_module_magic(bytes)) Reader(bytes.subspan(kMagic.size()), 0)(format, size);
  // A runtime built alone is handed the file, which may be the wrong one.
  if (format != kModuleFormat || size != bytes.size()) return decode_module(bytes, name);
  ModuleContents contents;
  Reader(bytes.subspan(kHeaderBytes), format, &targets)(contents);
  std::erase_if(contents.images, [](const Image& image) { return image.code.empty(); });
  validate_module(contents);
  return contents;
}

}  // namespace kiln
