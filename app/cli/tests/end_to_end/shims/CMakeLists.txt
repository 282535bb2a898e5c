# idle.c under LTO, with the stand-in as a library of its own.
cmake_minimum_required(VERSION 3.18)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_FLAGS "-mcpu=cortex-m33+nodsp -O2 -g -flto -ffunction-sections")
project(idle C)

include(${IPCSCOPE}/shims/shims.cmake)

add_library(stand_in INTERFACE)
file(GLOB sources stand_ins/rpmsg_lite/*.c)
target_sources(stand_in INTERFACE ${sources})
target_include_directories(stand_in INTERFACE stand_ins/rpmsg_lite)

add_executable(idle idle.c ${BOARD}/startup.c ${BOARD}/an521.c)
target_include_directories(idle PRIVATE ${IPCSCOPE}/include ${BOARD})
target_link_libraries(idle stand_in ${LIBRARY})
target_link_options(idle PRIVATE -nostartfiles --specs=nano.specs -Wl,--gc-sections -T${BOARD}/an521.ld)
ipcscope_shim(idle rpmsg_lite)
