#include "image/module_file.hpp"

#include <algorithm>
#include <functional>

#include "tests/modules/support.hpp"

namespace kiln::test {
namespace {

const ElementType kFloat{DataType::scalar(TypeKind::floating, 4), {}};
const ElementType kInt{DataType::scalar(TypeKind::signed_int, 4), {}};

// Every field has a value other than its default somewhere.
ModuleContents sample() {
  const ElementType particle{{TypeKind::structure, 36, 4, 0x123456789abcdef0}, {}};
  const Parameter state{.name = "state",
                        .kind = ParameterKind::pack,
                        .members = {{"p", ParameterKind::view, particle, 1, true},
                                    {"m", ParameterKind::value, {kFloat.scalar, {3, 3}}}}};
  const Signature step{"sim::step<float>",
                       2,
                       {{"grid", ParameterKind::view, kFloat, 2, true},
                        {"r", ParameterKind::constant, kInt},
                        state,
                        {"total", ParameterKind::sum, kFloat, 0, true},
                        {"mass", ParameterKind::field, kFloat, 2, true, {}, true, true}},
                       {},
                       {4, 8},
                       {48, 20}};
  // Layout(2).dense({2, 4}) of floats.
  const std::vector<std::uint32_t> layout{0, 0, 0, 0, 1, 1, 2, 4, 1, 1, 0, 4,  32, 0, 0,
                                          8, 1, 1, 2, 4, 1, 1, 1, 1, 0, 8, 32, 0,  0, 0};
  const Variant special{{{true, true},
                         {.fixed = true, .value = 0xfffffffe},
                         {},
                         {},
                         {},
                         {.layout = layout, .tiled = true}},
                        true,
                        true,
                        true,
                        {2, 4}};
  const std::vector<std::byte> code{std::byte{0x7f}, std::byte{0}, std::byte{0xff}};
  return {{false, true, true, 8, {"N=4"}, {"include"}},
          {{step, {{"sim.cpp", 12, "index {} of {} at {:.2f}", "iv[fd]"}}},
           {{"count", 0, {}, kInt}, {}}},
          code,
          {{{"x86-64-v3", {"cpu=abc"}},
            {{.kernel = step.name, .symbol = "a", .group_items = 32},
             {step.name, special, "b", 8, 16, {"a note"}, 32, 96}},
            code,
            true}},
          {{"/src/a.hpp", "0123"}, {"/src/b.hpp", ""}},
          "warning: unused"};
}

std::string refusal(std::span<const std::byte> bytes) {
  return error_of(ErrorCode::invalid_file, [&] { decode_module(bytes, "sim.kiln"); });
}

std::vector<std::byte> body_of(const ModuleContents& contents) {
  std::uint32_t format = 0;
  const std::vector<std::byte> file = encode_module(contents, "sim.kiln");
  const std::span<const std::byte> body = unseal_module(file, "sim.kiln", format);
  return {body.begin(), body.end()};
}

TEST(ModuleFile, RoundTripsEveryField) {
  EXPECT_EQ(decode_module(encode_module(sample(), "a"), "a"), sample());
  EXPECT_EQ(decode_module(encode_module({}, "a"), "a"), ModuleContents{});
}

TEST(ModuleFile, ReadsEveryFieldOfFormat1) {
  std::uint32_t format = 0;
  const std::string file = read_text(KILN_FILES "/format1_every_field.kiln");
  EXPECT_EQ(decode_module(bytes_of(file), "a", &format), sample());
  EXPECT_EQ(format, 1U);
}

TEST(ModuleFile, AnEmbeddedOneYieldsOnlyTheImagesAskedFor) {
  ModuleContents contents = sample();
  contents.images.insert(contents.images.begin(), contents.images[0])->target.name = "sm_75";
  EXPECT_EQ(decode_own_module(encode_module(contents, "a"), "a", {"x86-64-v4", "x86-64-v3"}),
            sample());
  EXPECT_THAT(
      error_of(ErrorCode::invalid_file, [] { decode_own_module(seal_module({}, 2), "a", {}); }),
      HasSubstr("newer"));
}

TEST(ModuleFile, EveryTruncationIsCalledOne) {
  const std::vector<std::byte> file = encode_module(sample(), "a");
  for (std::size_t size = 0; size < file.size(); ++size) {
    ASSERT_THAT(refusal(std::span(file).first(size)), HasSubstr("'sim.kiln' is truncated")) << size;
  }
}

TEST(ModuleFile, EveryFlippedBitIsRefusedAndNeverTakenForANewerFormat) {
  std::vector<std::byte> file = encode_module(sample(), "a");
  for (std::size_t bit = 0; bit < 8 * file.size(); ++bit) {
    file[bit / 8] ^= std::byte{1} << (bit % 8);
    ASSERT_THAT(refusal(file), AllOf(HasSubstr("'sim.kiln'"), Not(HasSubstr("newer")))) << bit;
    file[bit / 8] ^= std::byte{1} << (bit % 8);
  }
}

TEST(ModuleFile, SaysWhyAFileIsRefused) {
  EXPECT_THAT(refusal(seal_module({}, 2)),
              HasSubstr("is newer than this Kiln: it has format 2, and this release reads up to"));
  EXPECT_THAT(refusal(seal_module(body_of(sample()), 0)), HasSubstr("no format 0"));
  EXPECT_THAT(refusal(bytes_of("#include <kiln/kernel.hpp>")), HasSubstr("not a Kiln module"));
  std::vector<std::byte> file = encode_module(sample(), "a");
  file[100] ^= std::byte{1};
  EXPECT_THAT(refusal(file), HasSubstr("checksum"));
  file.push_back({});
  EXPECT_THAT(refusal(file), HasSubstr("its header says"));
  file[19] = std::byte{1};
  EXPECT_THAT(refusal(file), HasSubstr("the limit is 1073741824"));
}

TEST(ModuleFile, ABodyOfTheWrongLengthIsRefusedDespiteItsChecksum) {
  std::vector<std::byte> body = body_of(sample());
  for (std::size_t size = 0; size < body.size(); ++size) {
    ASSERT_THAT(refusal(seal_module(std::span(body).first(size))), HasSubstr("past the end"));
  }
  body.push_back({});
  EXPECT_THAT(refusal(seal_module(body)), HasSubstr("bytes follow"));
}

TEST(ModuleFile, TheReaderRefusesHugeListsAndValidatesWhatItReads) {
  std::vector<std::byte> body = body_of(sample());
  const auto name = std::ranges::search(body, bytes_of("sim::step<float>"));
  *name.end() = std::byte{5};
  EXPECT_THAT(refusal(seal_module(body)), HasSubstr("its index has an impossible rank"));
  std::ranges::fill(std::span(body).subspan(7, 4), std::byte{0xff});
  EXPECT_THAT(refusal(seal_module(body)), HasSubstr("a list has a length of 4294967295"));
}

ModuleContents nested(int depth) {
  Parameter parameter{"x", ParameterKind::view, {kFloat.scalar, {3}}, 1};
  for (int level = 0; level < depth; ++level) {
    parameter = {.name = "pack", .kind = ParameterKind::pack, .members = {parameter}};
  }
  return {.kernels = {{{"k", 1, {parameter}}, {}}}};
}

TEST(ModuleFile, PacksNestUpToTheLimit) {
  EXPECT_EQ(decode_module(encode_module(nested(kMaxPackDepth), "a"), "a"), nested(kMaxPackDepth));
  EXPECT_THAT(
      error_of(ErrorCode::invalid_file, [] { encode_module(nested(kMaxPackDepth + 1), "a"); }),
      HasSubstr("nest too deep"));
}

TEST(ModuleFile, EndlessNestingDoesNotOverflowTheStack) {
  std::vector<std::byte> body = body_of(nested(2));
  const auto outer = std::ranges::search(body, bytes_of("pack")).begin();
  const auto inner =
      std::ranges::search(std::span(outer + 1, body.end()), bytes_of("pack")).begin();
  const std::vector<std::byte> level(&*outer, &*inner);
  body.erase(outer, body.end());
  for (int depth = 0; depth < 100'000; ++depth) body.insert(body.end(), level.begin(), level.end());
  EXPECT_THAT(refusal(seal_module(body)), HasSubstr("packs nest more than 16 deep"));
}

TEST(ModuleFile, ImpossibleContentsAreRefused) {
  ModuleContents contents;
  const auto signature = [&]() -> Signature& { return contents.kernels[0].signature; };
  const auto parameter = [&](int index) -> Parameter& { return signature().parameters[index]; };
  const auto site = [&]() -> Site& { return contents.kernels[0].sites[0]; };
  const auto entry = [&]() -> Entry& { return contents.images[0].entries[1]; };
  const std::vector<std::pair<std::string, std::function<void()>>> cases{
      {"impossible rank", [&] { signature().index_rank = -1; }},
      {"impossible rank", [&] { parameter(0).rank = 5; }},
      {"impossible rank", [&] { parameter(1).rank = 1; }},
      {"both an index and a result", [&] { signature().result = kInt; }},
      {"unknown kind", [&] { parameter(0).kind = static_cast<ParameterKind>(99); }},
      {"size or alignment", [&] { parameter(0).element.scalar.size = 0; }},
      {"size or alignment", [&] { parameter(0).element.scalar.size = 16; }},
      {"size or alignment", [&] { parameter(0).element.scalar.alignment = 0; }},
      {"no elements", [&] { parameter(0).element.shape = {0}; }},
      {"too large", [&] { parameter(0).element.shape = {1LL << 32, 1LL << 32}; }},
      {"the limit is 16384", [&] { parameter(2).members[1].element.shape = {100, 100}; }},
      {"Const is not a scalar", [&] { parameter(1).element.shape = {3}; }},
      {"name is too long", [&] { parameter(1).name.resize(2000, 'r'); }},
      {"not a kind of value", [&] { site().kinds = "iz[fd]"; }},
      {"fewer {} fields", [&] { site().format = "{}"; }},
      {"too many values", [&] { site().kinds.resize(40, 'i'); }},
      {"the same name", [&] { contents.kernels[1].signature.name = signature().name; }},
      {"no signature", [&] { entry().kernel = "other"; }},
      {"one slot for each", [&] { entry().variant.slots.pop_back(); }},
      {"cannot hold", [&] { entry().variant.slots[0].fixed = true; }},
      {"impossible number of lanes", [&] { entry().lanes = 0; }},
      {"impossible number of lanes", [&] { contents.options.lanes = 3; }},
      {"group has an impossible rank", [&] { signature().group = {32}; }},
      {"group has an impossible size", [&] { signature().group = {1LL << 62, 4}; }},
      {"shared memory, but no group", [&] { signature().group = {}; }},
      {"Shared array has an impossible size", [&] { signature().shared_bytes = {~0ULL}; }},
      {"group is not its kernel's", [&] { entry().group_items = 0; }},
      {"no symbol", [&] { entry().symbol.clear(); }},
      {"no code", [&] { contents.images[0].code.clear(); }},
  };
  for (const auto& [reason, damage] : cases) {
    contents = sample();
    damage();
    EXPECT_THAT(error_of(ErrorCode::invalid_file, [&] { validate_module(contents); }),
                HasSubstr(reason));
  }
}

}  // namespace
}  // namespace kiln::test
