#include "paraview.hpp"

#include <bit>
#include <cstdint>
#include <fstream>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "common/program.hpp"

namespace mpm3d {
namespace {

static_assert(std::endian::native == std::endian::little);

void save_vtk(const std::filesystem::path& path, const char* type, const std::string& content) {
  std::ofstream file(path, std::ios::binary);
  file << "<?xml version='1.0'?>\n<VTKFile type='" << type
       << "' version='1.0' byte_order='LittleEndian' header_type='UInt64'>\n"
       << content << "</VTKFile>\n";
  file.close();
  if (!file) throw std::runtime_error("cannot write " + path.string());
}

/// Adds an array to the bytes that follow the XML, and returns the element that points to it.
template <class T>
std::string append_array(std::string& bytes, const char* name, const char* type, int components,
                         const std::vector<T>& values) {
  std::ostringstream element;
  element << "<DataArray Name='" << name << "' type='" << type << "' NumberOfComponents='"
          << components << "' format='appended' offset='" << bytes.size() << "'/>\n";
  const std::uint64_t size = values.size() * sizeof(T);
  bytes.append(reinterpret_cast<const char*>(&size), sizeof size);
  bytes.append(reinterpret_cast<const char*>(values.data()), size);
  return element.str();
}

std::string poly_data(const std::vector<Particle>& particles) {
  std::vector<Vec3> positions;
  std::vector<Vec3> velocities;
  std::vector<float> volumes;
  for (const Particle& p : particles) {
    positions.push_back(p.position);
    velocities.push_back(p.velocity);
    volumes.push_back(determinant(p.deformation));
  }
  // ParaView draws only the points that belong to a cell, so one cell holds them all.
  std::vector<std::int32_t> members(particles.size());
  std::iota(members.begin(), members.end(), 0);
  const std::vector<std::int32_t> ends{static_cast<std::int32_t>(members.size())};

  std::string bytes;
  std::ostringstream xml;
  xml << "<PolyData>\n<Piece NumberOfPoints='" << particles.size() << "' NumberOfVerts='1'>\n"
      << "<Points>\n"
      << append_array(bytes, "position", "Float32", 3, positions) << "</Points>\n"
      << "<PointData Scalars='volume' Vectors='velocity'>\n"
      << append_array(bytes, "velocity", "Float32", 3, velocities)
      << append_array(bytes, "volume", "Float32", 1, volumes) << "</PointData>\n"
      << "<Verts>\n"
      << append_array(bytes, "connectivity", "Int32", 1, members)
      << append_array(bytes, "offsets", "Int32", 1, ends) << "</Verts>\n</Piece>\n</PolyData>\n";
  return xml.str() + "<AppendedData encoding='raw'>\n_" + bytes + "\n</AppendedData>\n";
}

}  // namespace

FrameSeries::FrameSeries(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::filesystem::create_directories(folder_);
}

void FrameSeries::add(double time, const std::vector<Particle>& particles) {
  const std::string name = examples::frame_name(frames_++, ".vtp");
  save_vtk(folder_ / name, "PolyData", poly_data(particles));
  entries_ += "<DataSet timestep='" + std::to_string(time) + "' file='" + name + "'/>\n";
  save_vtk(folder_ / kIndexName, "Collection", "<Collection>\n" + entries_ + "</Collection>\n");
}

}  // namespace mpm3d
