// Smooths a signal in SYCL. Its output looks right, but the last work-item reads past the end of the input.
//
//   icpx -fsycl -g -O0 smooth.cpp -o smooth
//   cleat check ./smooth

#include <sycl/sycl.hpp>

#include <cstdio>

constexpr int length = 256;

float mean_around(const float *signal, int at) {
  int left = sycl::max(at - 1, 0);
  int right = sycl::min(at + 1, length); // The defect: this should be `length - 1`.
  return (signal[left] + signal[at] + signal[right]) / 3;
}

int main() {
  sycl::queue queue;
  float *signal = sycl::malloc_shared<float>(length, queue);
  float *smooth = sycl::malloc_shared<float>(length, queue);
  for (int i = 0; i < length; i++) signal[i] = i % 2 ? 3 : 0;

  queue.parallel_for<class Smooth>(length, [=](sycl::id<1> i) { smooth[i] = mean_around(signal, i); }).wait();

  std::printf("%g %g %g ...\n", smooth[1], smooth[2], smooth[3]);
  sycl::free(signal, queue);
  sycl::free(smooth, queue);
}
