# A project of a user's, which has the unpacked archive, the board's support and first.c beside it.
cmake_minimum_required(VERSION 3.18)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(app C)

add_executable(app first.c startup.c an521.c)
target_link_options(app PRIVATE -nostartfiles -T${CMAKE_SOURCE_DIR}/an521.ld
  LINKER:--gc-sections,--fatal-warnings)

add_subdirectory(ipcscope-c-0.1.0)
target_link_libraries(app ipcscope::ipcscope)
