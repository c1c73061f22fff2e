#include "slab.hpp"

#include <stdexcept>
#include <utility>

namespace heat3d {

Slab::Slab(const kiln::Executor& executor, const std::string& kernels, int size, MPI_Comm ranks)
    : executor_(executor), kernels_(executor.compile_file(kernels)), ranks_(ranks), size_(size) {
  int rank = 0;
  int count = 0;
  MPI_Comm_rank(ranks, &rank);
  MPI_Comm_size(ranks, &count);
  if (count > size) {
    throw std::runtime_error(std::to_string(count) + " ranks cannot share " + std::to_string(size) +
                             " planes");
  }
  first_plane_ = size * rank / count;
  planes_ = (size * (rank + 1) / count) - first_plane_;

  heat_ = executor.zeros<double>({planes_ + 2, size + 2, size + 2});
  next_ = executor.zeros<double>(heat_.shape());
  const std::vector<double> plane(heat_.select(0, 0).size());
  sides_ = {Side{rank > 0 ? rank - 1 : MPI_PROC_NULL, 1, 0, plane, plane},
            Side{rank + 1 < count ? rank + 1 : MPI_PROC_NULL, planes_, planes_ + 1, plane, plane}};

  kernels_.kernel("start").launch(cells(1, planes_ + 1), heat_, first_plane_, size_);
  read_edges(heat_);
  exchange_halos(heat_);
}

kiln::Range Slab::cells(int begin, int end) const {
  return {{begin, 1, 1}, {end, size_ + 1, size_ + 1}};
}

void Slab::step() {
  const kiln::Kernel diffuse = kernels_.kernel("diffuse");
  diffuse.launch(cells(1, 2), next_, heat_);
  diffuse.launch(cells(planes_, planes_ + 1), next_, heat_);
  read_edges(next_);
  if (planes_ > 2) diffuse.launch(cells(2, planes_), next_, heat_);
  exchange_halos(next_);  // It waits for the edges alone, while the device runs the interior.
  std::swap(heat_, next_);
  ++steps_;
}

void Slab::read_edges(const kiln::Tensor& heat) {
  for (Side& side : sides_) {
    if (side.neighbour == MPI_PROC_NULL) continue;
    side.is_read = heat.select(0, side.edge).copy_to_async(side.sent);
  }
}

void Slab::exchange_halos(const kiln::Tensor& heat) {
  std::array<MPI_Request, 4> requests{};
  MPI_Request* request = requests.data();
  for (Side& side : sides_) {
    const auto count = static_cast<int>(side.sent.size());
    MPI_Irecv(side.received.data(), count, MPI_DOUBLE, side.neighbour, 0, ranks_, request++);
    side.is_read.wait();
    MPI_Isend(side.sent.data(), count, MPI_DOUBLE, side.neighbour, 0, ranks_, request++);
  }
  MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE);
  for (const Side& side : sides_) {
    if (side.neighbour != MPI_PROC_NULL) heat.select(0, side.halo).copy_from(side.received);
  }
}

double Slab::error() const {
  const kiln::Tensor largest = executor_.zeros<double>({});
  kernels_.kernel("compare").launch(cells(1, planes_ + 1), heat_, first_plane_, size_, steps_,
                                    largest);
  auto error = largest.item<double>();
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, ranks_);
  return error;
}

void Slab::save(const std::string& path) const {
  const auto check = [&](int status) {
    if (status != MPI_SUCCESS) throw std::runtime_error("cannot write " + path);
  };
  const MPI_Offset plane_bytes = MPI_Offset{size_} * size_ * MPI_Offset{sizeof(double)};
  MPI_File file = MPI_FILE_NULL;
  check(
      MPI_File_open(ranks_, path.c_str(), MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
  check(MPI_File_set_size(file, plane_bytes * size_));
  for (int plane = 0; plane < planes_; ++plane) {
    const std::vector<double> values = heat_.select(0, plane + 1)
                                           .slice(0, 1, size_ + 1)
                                           .slice(1, 1, size_ + 1)
                                           .to_vector<double>();
    check(MPI_File_write_at(file, plane_bytes * (first_plane_ + plane), values.data(),
                            size_ * size_, MPI_DOUBLE, MPI_STATUS_IGNORE));
  }
  check(MPI_File_close(&file));
}

}  // namespace heat3d
