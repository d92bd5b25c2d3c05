cmake_minimum_required(VERSION 3.21)
project(slope CXX)

find_package(kshard REQUIRED)
add_executable(slope slope.cpp)
target_link_libraries(slope PRIVATE kshard::kshard)
