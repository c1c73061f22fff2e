// The float instructions that math libraries use and portable IR lacks, as AMD's ISA manuals define
// them. Those that the hardware only approximates are exact here. A float is passed as a double.
#pragma once

#include <cstdint>

namespace standin::hip::isa {

double rcp(double x);
double rsq(double x);
double sqrt(double x);
double exp2(double x);
double log2(double x);
double fract_f32(double x);
double fract_f64(double x);
double frexp_mant(double x);
std::int32_t frexp_exp(double x);
double med3(double a, double b, double c);
/// 53 bits of 2/pi, from a place chosen by `segment` and the exponent of `x`.
double trig_preop(double x, std::uint32_t segment);

}  // namespace standin::hip::isa
