# ipcscope's agent, for a project that has unpacked its archive:
#
#   add_subdirectory(ipcscope-c-0.1.0)
#   target_link_libraries(app ipcscope::ipcscope)
cmake_minimum_required(VERSION 3.18)

option(IPCSCOPE_ENABLED "Trace with ipcscope. If not, every call to it compiles to nothing." ON)
option(IPCSCOPE_COUNT_DOWN "The counter that ipcscope is given counts down" OFF)
set(IPCSCOPE_CPU "" CACHE STRING "The folder of ipcscope's lib to link, or empty to ask the compiler")

include(${CMAKE_CURRENT_LIST_DIR}/shims/shims.cmake OPTIONAL)

add_library(ipcscope INTERFACE)
add_library(ipcscope::ipcscope ALIAS ipcscope)
target_include_directories(ipcscope INTERFACE include freertos)
if(NOT IPCSCOPE_ENABLED)
  target_compile_definitions(ipcscope INTERFACE IPCSCOPE_ENABLED=0)
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/choose.cmake)
_ipcscope_choose_library(library)
target_link_libraries(ipcscope INTERFACE ${library})
# The host reads types from the debug information, which takes no flash.
target_compile_options(ipcscope INTERFACE -g)
