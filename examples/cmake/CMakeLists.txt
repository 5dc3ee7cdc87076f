cmake_minimum_required(VERSION 3.20)
project(histogram CXX)

find_package(OpenCL REQUIRED)
find_package(GTest REQUIRED)

add_library(histogram histogram.cpp)
target_compile_definitions(histogram PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_link_libraries(histogram PUBLIC OpenCL::OpenCL)

enable_testing()
include(GoogleTest)
add_executable(histogram_test histogram_test.cpp)
target_link_libraries(histogram_test histogram GTest::gtest_main)
# CTest runs each test in a process of its own, which `cleat check --per-process` can then fail.
gtest_discover_tests(histogram_test)
