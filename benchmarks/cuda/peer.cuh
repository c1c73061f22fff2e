// What the two CUDA peers share: arrays, timing and their command line.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

struct Result {
  double seconds;
  double check;
};

inline void require(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

inline int device = 0;
inline cudaStream_t queue;

inline void finish() {
  require(cudaGetLastError());
  require(cudaStreamSynchronize(queue));
}

// An array on the device.
template <class T>
class Array {
 public:
  explicit Array(std::size_t size) : Array(std::vector<T>(size)) {}
  explicit Array(const std::vector<T>& values) : size_(values.size()) {
    require(cudaMalloc(&data_, bytes()));
    require(cudaMemcpyAsync(data_, values.data(), bytes(), cudaMemcpyHostToDevice, queue));
    finish();
  }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() { cudaFree(data_); }

  operator T*() const { return data_; }
  template <class Record>
  Record* as() const {
    return reinterpret_cast<Record*>(data_);
  }

  void clear() { require(cudaMemsetAsync(data_, 0, bytes(), queue)); }
  void read(T* to) const {
    require(cudaMemcpyAsync(to, data_, bytes(), cudaMemcpyDeviceToHost, queue));
  }
  std::vector<T> values() const {
    std::vector<T> all(size_);
    read(all.data());
    finish();
    return all;
  }

 private:
  std::size_t bytes() const { return size_ * sizeof(T); }

  std::size_t size_;
  T* data_ = nullptr;
};

// Runs `step` and waits, once to warm up and `runs` times more; returns the median time.
template <class Step>
double median_seconds(int runs, Step step) {
  step();
  finish();
  std::vector<double> times(runs);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    step();
    finish();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  return times[runs / 2];
}

struct Workload {
  const char* name;
  Result (*run)();
};

inline Workload find_workload(const std::vector<Workload>& workloads, const std::string& name) {
  for (const Workload& workload : workloads) {
    if (workload.name == name) return workload;
  }
  throw std::runtime_error("no workload is named '" + name + "'");
}

inline int run_peer(const std::vector<Workload>& workloads, int argc, char** argv) try {
  std::vector<Workload> chosen;
  for (int i = 1; i < argc; ++i) {
    if (std::sscanf(argv[i], "--device=%d", &device) != 1)
      chosen.push_back(find_workload(workloads, argv[i]));
  }
  if (chosen.empty()) chosen = workloads;

  require(cudaSetDevice(device));
  require(cudaStreamCreateWithFlags(&queue, cudaStreamNonBlocking));
  for (const Workload& workload : chosen) {
    const Result result = workload.run();
    std::printf("{\"workload\": \"%s\", \"seconds\": %.6g, \"check\": %.9g}\n", workload.name,
                result.seconds, result.check);
  }
  require(cudaStreamDestroy(queue));
  require(cudaDeviceReset());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "cuda: %s\n", error.what());
  return 1;
}
