#version 450

layout(local_size_x_id = 0) in;
layout(std430, binding = 0) restrict writeonly buffer A { float a[]; };
layout(std430, binding = 1) restrict readonly buffer B { float b[]; };
layout(std430, binding = 2) restrict readonly buffer C { float c[]; };

// The groups cover the arrays exactly. They come in rows, since one axis may hold only 65,535.
void main() {
  uint i = gl_GlobalInvocationID.y * gl_NumWorkGroups.x * gl_WorkGroupSize.x +
           gl_GlobalInvocationID.x;
  a[i] = b[i] + 3.0 * c[i];
}
