// Names, specialisations and the choice of an image. None of it needs a compiler.
#include "core/modules/program.hpp"

#include <kiln/module_file.hpp>

#include "core/modules/kernel_names.hpp"
#include "core/modules/variant_text.hpp"
#include "tests/modules/support.hpp"

namespace kiln::test {
namespace {

std::vector<KernelInfo> kernels_named(const std::vector<std::string>& names) {
  std::vector<KernelInfo> kernels;
  kernels.reserve(names.size());
  for (const std::string& name : names) kernels.push_back({{name}, {}});
  return kernels;
}

TEST(KernelNames, SpellingsOfOneTypeAreOneName) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases{
      {"f<int32_t>", {"f<int>", " f < signed int > ", "::f<std::int32_t>", "f<int32>"}},
      {"f<uint32_t>", {"f<unsigned>", "f<int unsigned>"}},
      {"f<int64_t>", {"f<long>", "f<long long int>", "f<ptrdiff_t>"}},
      {"f<uint64_t>", {"f<unsigned long long>", "f<::std::size_t>"}},
      {"f<int8_t, uint8_t, int16_t>", {"f<signed char,unsigned char,short>"}},
      {"f<kiln::Vec<int32_t, 3>>", {"f<Vec<int,3> >", "f<Vec<int, 3u>>"}},
      {"f<kiln::Mat<float, 3, 3>>", {"f<Mat<float,3>>", "f<::kiln::Mat<float, 3u> >"}},
      {"f<kiln::Mat<float, 3, 2>>", {"f<Mat<float,3,2>>"}},
      {"f<kiln::View<const kiln::Mat<int32_t, 12, 12>, 1>, 2>", {"f<View<const Mat<int,12>>,2>"}},
      {"f<float, -1, true>", {"f<float32,-1L,true>"}},
      {"sim::f<sim::Point>", {"::sim::f<::sim::Point>"}},
      {"size_t", {" size_t"}},
  };
  std::vector<KernelInfo> kernels;
  kernels.reserve(cases.size());
  for (const auto& entry : cases) kernels.push_back({{entry.first}, {}});
  for (std::size_t index = 0; index < cases.size(); ++index) {
    for (const std::string& spelling : cases[index].second) {
      EXPECT_EQ(find_kernel(kernels, spelling, "m"), index) << spelling;
    }
  }
}

TEST(KernelNames, DifferentNamesStayApart) {
  const auto kernels = kernels_named({"f<int32_t>", "a::f", "uint64_t", "g<Point>"});
  for (const char* name : {"f<long>", "f", "a::std::f", "size_t", "g<Poin>", "", "<", "::"}) {
    EXPECT_THAT(error_of(ErrorCode::not_found, [&] { find_kernel(kernels, name, "sim.cpp"); }),
                AllOf(HasSubstr("'sim.cpp' has no kernel"), HasSubstr("f<int32_t>, a::f")));
  }
}

TEST(KernelNames, OnlyKilnsOwnDefaultArgumentsMayBeLeftOut) {
  const auto kernels = kernels_named(
      {"f<kiln::Mat<float, 3, 2>>", "f<my::Mat<float, 3, 3>>", "View<float, 1>", "g<View<A, 2>>"});
  for (const char* name : {"f<Mat<float,3>>", "f<my::Mat<float,3>>", "View<float>", "g<View<A>>"}) {
    EXPECT_THAT(error_of(ErrorCode::not_found, [&] { find_kernel(kernels, name, "m"); }),
                HasSubstr(name));
  }
}

Parameter constant(const char* name, const char* type) {
  return {name, ParameterKind::constant, {DataType::parse(type), {}}};
}

const std::vector<KernelInfo> kConstants{
    {{"sim::f<int32_t, 2>",
      1,
      {constant("i", "int8"),
       constant("u", "uint64"),
       constant("x", "float32"),
       {.name = "p", .kind = ParameterKind::pack, .members = {constant("on", "bool")}},
       {"v", ParameterKind::value}}},
     {}}};

TEST(Specializations, ValuesBecomeTheirBytesAndReadBack) {
  const Variant variant =
      parse_specialization("sim::f<int,2>: i=-128, u=18446744073709551615,x=0.1,p.on=true",
                           kConstants, "m")
          .variant;
  EXPECT_EQ(variant.slots.at(0).value, 0x80U);
  EXPECT_EQ(variant.slots.at(2).value, 0x3dcccccdU);
  EXPECT_EQ(describe_variant(kConstants[0].signature, variant),
            "i=-128, u=18446744073709551615, x=0.1, p.on=true");
}

TEST(Specializations, MistakesAreNamed) {
  for (const auto& entry : std::vector<std::pair<std::string, std::string>>{
           {"", "write KERNEL:NAME=VALUE"},
           {":", "is not NAME=VALUE"},
           {":v=1", "not a Const parameter; the kernel has i, u, x, p.on"},
           {":i=128", "int8, which cannot hold '128'"},
           {":i=1.5", "cannot hold"},
           {":u=-1", "cannot hold"},
           {":x=1e39", "cannot hold"},
           {":p.on=2", "cannot hold"},
           {":i=1,i=2", "given twice"}}) {
    const std::string text = "sim::f<int,2>" + entry.first;
    EXPECT_THAT(
        error_of(ErrorCode::invalid_argument, [&] { parse_specialization(text, kConstants, "m"); }),
        AllOf(HasSubstr(text), HasSubstr(entry.second)));
  }
}

Variant facts(bool plain, std::optional<std::uint64_t> value) {
  return {{{plain, plain}, {.fixed = value.has_value(), .value = value.value_or(0)}}};
}

Program program_for(const std::vector<Target>& targets, std::vector<std::byte> portable = {}) {
  ModuleContents contents{.kernels = kernels_named({"k"}), .portable = std::move(portable)};
  for (const Target& target : targets) {
    contents.images.push_back({target,
                               {{"k", {}, "general"},
                                {"k", facts(true, 2), "plain 2"},
                                {"k", facts(true, {}), "plain"},
                                {"k", facts(false, 2), "2"}}});
  }
  return {"sim.kiln", contents, {}};
}

std::string chosen(const Program& program, const Variant& known, const DeviceInfo& device) {
  const Program::Code code = program.code_for(0, known, device);
  return code.image->target.to_string() + " " + code.image->entries.at(code.entry).symbol;
}

TEST(ImageChoice, TakesTheBestTargetThatTheDeviceRuns) {
  const Program program = program_for({{"v1"}, {"v4"}, {"v3"}, {"v3", {"cpu=a"}}});
  EXPECT_EQ(chosen(program, {}, {.targets = {"v4", "v3", "v2", "v1"}}), "v4 general");
  EXPECT_EQ(chosen(program, {}, {.targets = {"v2", "v1"}}), "v1 general");
  EXPECT_EQ(chosen(program, {}, {.targets = {"v3", "v1"}, .features = {"cpu=b"}}), "v3 general");
  EXPECT_EQ(chosen(program, {}, {.targets = {"v3"}, .features = {"cpu=a"}}), "v3+cpu=a general");
}

TEST(ImageChoice, TakesTheMostSpecificVariantThatHolds) {
  const Program program = program_for({{"v1"}});
  const DeviceInfo device{.targets = {"v1"}};
  EXPECT_EQ(chosen(program, facts(true, 2), device), "v1 plain 2");
  EXPECT_EQ(chosen(program, facts(true, 3), device), "v1 plain");
  EXPECT_EQ(chosen(program, facts(false, 2), device), "v1 2");
  EXPECT_EQ(chosen(program, facts(false, 3), device), "v1 general");
}

TEST(ImageChoice, AFileWithNoFittingImageSaysWhatItHoldsAndWhatIsNeeded) {
  const DeviceInfo device{.id = "cpu", .targets = {"v2", "v1"}};
  const Program program = program_for({{"v4"}, {"sm_90"}});
  EXPECT_FALSE(program.compiles_for(device));
  EXPECT_THAT(error_of(ErrorCode::unsupported, [&] { program.check_runs_on(device); }),
              HasSubstr("'sim.kiln' has no image for device 'cpu': it holds v4, sm_90, and the "
                        "device runs v2, v1. Build it with --target v2"));
  EXPECT_TRUE(program_for({{"v4"}}, {std::byte{1}}).compiles_for(device));
  EXPECT_FALSE(program_for({{"v1"}}, {std::byte{1}}).compiles_for(device));
}

}  // namespace
}  // namespace kiln::test
