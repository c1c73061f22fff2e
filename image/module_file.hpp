// The module file: ModuleContents as bytes. docs/modules.md describes the format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "image/module_contents.hpp"

namespace kiln {

/// The format that this release writes. It covers the layouts that images rely on too: raise it for
/// any change to kernel/abi.hpp, cpu_abi.hpp or argument_layout.hpp.
inline constexpr std::uint32_t kModuleFormat = 1;

inline constexpr std::uint64_t kMaxModuleBytes = std::uint64_t{1} << 30U;
inline constexpr std::size_t kMaxModuleListLength = 65536;
inline constexpr std::size_t kMaxModuleTextBytes = std::size_t{1} << 20U;
inline constexpr std::size_t kMaxParameterNameBytes = 1024;
inline constexpr int kMaxPackDepth = 16;

/// Whether the bytes start as a module file does.
bool has_module_magic(std::span<const std::byte> bytes);

/// Throws invalid_file, naming `name`, for contents that decode_module() would refuse.
std::vector<std::byte> encode_module(const ModuleContents& contents, std::string_view name);

/// Throws invalid_file with `name` and the reason. `format` receives the file's version.
ModuleContents decode_module(std::span<const std::byte> bytes, std::string_view name,
                             std::uint32_t* format = nullptr);

/// Reads a file that this build made and embedded, with the images for `targets` alone. It skips
/// the checksum and never touches the other images' code, so that they cost a start no time.
ModuleContents decode_own_module(std::span<const std::byte> bytes, std::string_view name,
                                 const std::vector<std::string>& targets);

/// One image as a module file holds it, for a device on another machine. Throws invalid_file.
std::vector<std::byte> encode_image(const Image& image);
Image decode_image(std::span<const std::byte> bytes);

/// Puts the header and checksum around a body.
std::vector<std::byte> seal_module(std::span<const std::byte> body,
                                   std::uint32_t format = kModuleFormat);

/// Checks the header and checksum, and returns what lies between them.
std::span<const std::byte> unseal_module(std::span<const std::byte> bytes, std::string_view name,
                                         std::uint32_t& format);

/// Throws, with the reason alone, unless the runtime can rely on `contents`.
void validate_module(const ModuleContents& contents);

}  // namespace kiln
