# Builds aetimers::aetimers from a checkout, for add_subdirectory and for FetchContent with
# SOURCE_SUBDIR lib/cmake. It installs nothing: meson does that.
cmake_minimum_required(VERSION 3.18)

get_filename_component(root "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)

# Sets `result` to the first group of `pattern`, for each line of the file that has a match.
function(aetimers_read result file pattern)
  file(STRINGS "${root}/${file}" lines REGEX "${pattern}")
  string(REPLACE "\\" "" lines "${lines}") # A backslash at a line's end would join two items.
  list(TRANSFORM lines REPLACE ".*${pattern}.*" "\\1")
  set(${result} "${lines}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${root}/${file}")
endfunction()

aetimers_read(version meson.build "  version: '([0-9.]+)'")
project(aetimers VERSION ${version} LANGUAGES C)

# These take the values of meson's options. A parent project may set them as plain variables.
function(aetimers_option name default description)
  if(NOT DEFINED ${name})
    set(${name} "${default}" CACHE STRING "${description}")
  endif()
  if(ARGN AND NOT "${${name}}" IN_LIST ARGN)
    string(REPLACE ";" ", " choices "${ARGN}")
    message(FATAL_ERROR "${name} is \"${${name}}\". The choices are: ${choices}")
  endif()
endfunction()

aetimers_read(strategies timers/built_in.h " X[(]([a-z_0-9]+), ae")
aetimers_read(usual_strategy meson_options.txt "option[(]'timer',.* value: '([a-z_0-9]+)'")
aetimers_option(AETIMERS_TIMER ${usual_strategy} "The default strategy" ${strategies})
aetimers_option(AETIMERS_CLOCK precise "What a delay counts from" precise cached)
aetimers_option(AETIMERS_POLLER auto "The poller" auto epoll kqueue evport select)
aetimers_option(AETIMERS_GRANULARITY 1000000 "Sleeps round up to this many nanoseconds")
aetimers_option(AETIMERS_KERNEL_TIMER OFF "Give each loop on epoll a timerfd")
aetimers_option(AETIMERS_ENVIRONMENT ON "Let AE_TIMER, AE_TRACE and their kin steer the library")
aetimers_option(AETIMERS_TRACE ON "Compile in the recorder")

set(poller ${AETIMERS_POLLER})
if(poller STREQUAL "auto")
  if(CMAKE_SYSTEM_NAME STREQUAL "SunOS")
    set(poller evport)
  elseif(CMAKE_SYSTEM_NAME MATCHES "Linux|Android")
    set(poller epoll)
  elseif(APPLE OR CMAKE_SYSTEM_NAME MATCHES "BSD|DragonFly")
    set(poller kqueue)
  else()
    set(poller select)
  endif()
endif()

# The checkout's path may hold characters that mean something to a pattern.
string(REGEX REPLACE "([][*?])" "[\\1]" root_pattern "${root}")
file(GLOB sources RELATIVE "${root}" CONFIGURE_DEPENDS
  "${root_pattern}/lib/loop/*.c" "${root_pattern}/lib/trace/*.c" "${root_pattern}/timers/*.c")
list(APPEND sources backends/${poller}.c)
foreach(feature environment trace)
  string(TOUPPER AETIMERS_${feature} option)
  if(NOT ${option})
    list(FILTER sources EXCLUDE REGEX "/${feature}[._]")
    list(APPEND sources lib/without/${feature}.c)
  endif()
endforeach()
list(TRANSFORM sources PREPEND "${root}/")

set(MAJOR ${PROJECT_VERSION_MAJOR})
set(MINOR ${PROJECT_VERSION_MINOR})
set(PATCH ${PROJECT_VERSION_PATCH})
configure_file("${root}/lib/include/ae.h" include/ae.h COPYONLY)
configure_file("${root}/timers/include/ae_queue.h" include/ae_queue.h COPYONLY)
configure_file("${root}/lib/include/ae_ext.h" include/ae_ext.h @ONLY)

add_library(aetimers ${sources})
add_library(aetimers::aetimers ALIAS aetimers)
set_target_properties(aetimers PROPERTIES
  C_STANDARD 11
  C_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR})
# Before the parent's own folders, which may still hold its old ae.h or a loop.h of its own.
target_include_directories(aetimers BEFORE
  PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>"
  PRIVATE "${root}/lib/loop" "${root}/lib/trace" "${root}/timers" "${root}/backends")
string(TOUPPER ${AETIMERS_CLOCK} clock)
target_compile_definitions(aetimers PRIVATE
  AE_DEFAULT_TIMER="${AETIMERS_TIMER}"
  AE_DEFAULT_CLOCK=AE_CLOCK_${clock}
  AETIMERS_GRANULARITY=${AETIMERS_GRANULARITY}
  $<$<BOOL:${AETIMERS_KERNEL_TIMER}>:AE_DEFAULT_KERNEL_TIMER=true>)

# lib/meson.build says what these buy.
target_compile_options(aetimers PRIVATE
  $<$<C_COMPILER_ID:GNU>:-fno-tree-slp-vectorize> $<$<PLATFORM_ID:Linux>:-fno-plt>)
