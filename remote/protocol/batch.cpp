#include "remote/protocol/batch.hpp"

#include <array>

namespace kiln::remote {
namespace {

using platform::ByteReader;
using platform::ByteWriter;

template <class T>
concept EndsInBytes = std::same_as<decltype(T::bytes), Bytes>;

Bytes write(const LaunchCommand& launch, ByteWriter& out) {
  out.put(launch.image, launch.entry, static_cast<std::uint8_t>(launch.rank),
          std::uint8_t{launch.count.has_value()},
          static_cast<std::uint16_t>(launch.bindings.size()));
  if (launch.count) out.put(launch.count->location, launch.count->most);
  for (const Binding& binding : launch.bindings) out.put(binding.argument_offset, binding.location);
  out.put(std::uint64_t{launch.arguments.size()});
  return launch.arguments;
}

template <class T>
Bytes write(const T& record, ByteWriter& out) {
  if constexpr (EndsInBytes<T>) {
    const auto& [target, bytes] = record;
    out.put(target, std::uint64_t{bytes.size()});
    return bytes;
  } else if constexpr (!std::is_empty_v<T>) {
    static_assert(std::has_unique_object_representations_v<T>);
    out.put(record);
  }
  return {};
}

template <class T>
BatchRecord read(ByteReader& in, std::vector<Binding>& bindings) {
  T record{};
  if constexpr (std::same_as<T, LaunchCommand>) {
    record = {in.take<ImageId>(), in.take<std::uint32_t>(), in.take<std::uint8_t>()};
    const bool is_listed = in.take<std::uint8_t>() != 0;
    const auto count = in.take<std::uint16_t>();
    if (is_listed) record.count = {in.take<Location>(), in.take<std::uint32_t>()};
    bindings.clear();
    for (unsigned i = 0; i < count; ++i)
      bindings.push_back({in.take<std::uint32_t>(), in.take<Location>()});
    record.bindings = bindings;
    record.arguments = in.take_sized();
  } else if constexpr (EndsInBytes<T>) {
    auto& [target, bytes] = record;
    target = in.take<std::remove_cvref_t<decltype(target)>>();
    bytes = in.take_sized();
  } else if constexpr (!std::is_empty_v<T>) {
    record = in.take<T>();
  }
  return record;
}

template <class... T>
constexpr auto readers_of(std::type_identity<std::variant<T...>> /*kinds*/) {
  return std::array{&read<T>...};
}

}  // namespace

Bytes encode(const BatchRecord& record, ByteWriter& batch) {
  batch.put(static_cast<std::uint8_t>(record.index()));
  return std::visit([&](const auto& held) { return write(held, batch); }, record);
}

BatchRecord decode(ByteReader& batch, std::vector<Binding>& bindings) {
  static constexpr auto kReaders = readers_of(std::type_identity<BatchRecord>{});
  const auto kind = batch.take<std::uint8_t>();
  if (kind >= kReaders.size())
    fail(ErrorCode::invalid_file, "a batch has a record of the unknown kind {}", kind);
  return kReaders[kind](batch, bindings);
}

}  // namespace kiln::remote
