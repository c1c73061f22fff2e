// The compiler's own code objects load, and each with a planted fault is refused.
#include <elf.h>

#include "tests/standins/hip/tests/support.hpp"

namespace standin::hip {
namespace {

using testing::HasSubstr;

class HipCodeObject : public HipStandin {
 protected:
  /// Why it does not load.
  std::string refusal_of(const Bytes& object, hipError_t expected = hipErrorInvalidImage) {
    hipModule_t module = nullptr;
    const hipError_t error = HIP_CALL(hipModuleLoadData)(&module, object.data());
    EXPECT_EQ(error, expected);
    if (error == hipSuccess) {
      EXPECT_EQ(HIP_CALL(hipModuleUnload)(module), hipSuccess);
    }
    return control.take_violations();
  }

  std::string refusal_with_flip(std::size_t offset, unsigned char bits) {
    Bytes object = image.code;
    object.at(offset) ^= std::byte{bits};
    return refusal_of(object);
  }

  std::string refusal_with(const std::string& right, const std::string& wrong,
                           hipError_t expected = hipErrorInvalidImage) {
    Bytes object = image.code;
    replace_all(object, right, wrong);
    return refusal_of(object, expected);
  }

  kiln::Image image = image_for(chip);
};

TEST_F(HipCodeObject, TheRightOneLoads) { EXPECT_EQ(refusal_of(image.code, hipSuccess), ""); }

TEST_F(HipCodeObject, AWrongChipIsRefused) {
  EXPECT_THAT(refusal_of(image_for(other_chip).code, hipErrorNoBinaryForGpu),
              HasSubstr("is for " + other_chip + ", and the device is " + chip));
}

TEST_F(HipCodeObject, AVersionThatTheRuntimeLacksIsRefused) {
  EXPECT_THAT(refusal_with_flip(EI_ABIVERSION, 1),
              HasSubstr(major == 5 ? "HIP 5 cannot load a code object of version 5"
                                   : "the metadata is not that of version 5"));
  image.code[EI_ABIVERSION] = std::byte{4};  // What LLVM makes unless it is told otherwise.
  EXPECT_THAT(refusal_of(image.code), HasSubstr("a code object of version 6"));
}

TEST_F(HipCodeObject, AWrongHeaderIsRefused) {
  EXPECT_THAT(refusal_with_flip(EI_MAG1, 1), HasSubstr("no ELF file"));
  EXPECT_THAT(refusal_with_flip(EI_CLASS, 3), HasSubstr("ELF class"));
  EXPECT_THAT(refusal_with_flip(EI_OSABI, 1), HasSubstr("OS ABI"));
  EXPECT_THAT(refusal_with_flip(offsetof(Elf64_Ehdr, e_machine), 1), HasSubstr("not AMDGPU"));
  EXPECT_THAT(refusal_with_flip(offsetof(Elf64_Ehdr, e_type), 2), HasSubstr("not linked"));
}

TEST_F(HipCodeObject, AWrongWaveWidthIsRefused) {
  // In MessagePack, 32 is a space and 64 an at sign.
  EXPECT_THAT(refusal_with(major == 5 ? ".wavefront_size@" : ".wavefront_size ",
                           major == 5 ? ".wavefront_size " : ".wavefront_size@"),
              HasSubstr(", and " + chip + " has waves of"));
}

TEST_F(HipCodeObject, AWrongDescriptorIsRefused) {
  const std::size_t descriptor = section_offset(image.code, ".rodata");
  EXPECT_THAT(refusal_with_flip(descriptor + 8, 8), HasSubstr("sizes of segments"));
  EXPECT_THAT(refusal_with_flip(descriptor + 16, 4), HasSubstr("does not lead to its"));
  EXPECT_THAT(refusal_with_flip(descriptor + 57, 4), HasSubstr(".kd asks for waves of"));
  EXPECT_THAT(refusal_with_flip(descriptor + 57, 8), HasSubstr("dynamic stack"));
}

TEST_F(HipCodeObject, WrongSymbolsAreRefused) {
  const std::string symbol = image.entries.at(0).symbol;
  EXPECT_THAT(refusal_with(symbol + ".kd", symbol + ".kx"), HasSubstr("has no symbol"));
  const std::size_t second = section_offset(image.code, ".dynsym") + sizeof(Elf64_Sym);
  image.code[second + offsetof(Elf64_Sym, st_shndx)] = std::byte{SHN_UNDEF};
  EXPECT_THAT(refusal_of(image.code), HasSubstr("is undefined"));
}

TEST_F(HipCodeObject, AnArgumentPastItsSegmentIsRefused) {
  EXPECT_THAT(refusal_with(std::string(".offset") + '\0', ".offset\x7f"),
              HasSubstr("overlaps another or the end"));
}

TEST_F(HipCodeObject, OneWithoutItsIrIsRefused) {
  EXPECT_THAT(refusal_with(".kiln.ir", ".kiln.no", hipErrorNotSupported),
              HasSubstr("KILN_AMDGPU_KEEP_IR=1"));
}

}  // namespace
}  // namespace standin::hip
