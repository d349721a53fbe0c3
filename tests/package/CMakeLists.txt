cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(fuselage GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(fuselage)
else()
  find_package(fuselage REQUIRED)
endif()

add_executable(user user.cpp)
target_link_libraries(user PRIVATE fuselage::fuselage)

if(THRUST_PROGRAM)
  enable_language(CUDA)
  add_executable(thrust_user ${THRUST_PROGRAM})
  target_link_libraries(thrust_user PRIVATE fuselage::thrust)
endif()
