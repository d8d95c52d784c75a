# shellcheck shell=sh
# Sourced by ./run: CMake builds the library itself, with no meson.

# cmake_builds FOLDER OPTION...
cmake_builds() {
    folder=$1
    shift
    cmake -S "${consumer:?}" -B "$folder" -G Ninja -Werror=dev -DCMAKE_C_FLAGS="${strict:?}" "$@" &&
        cmake --build "$folder"
}

cmake_fetches_a_git_url() {
    cmake_builds fetched -DURL="file://${scratch:?}/source" -DTAG="$(git -C source rev-parse HEAD)" &&
        fetched/ae-consumer epoll wheel && ! grep -q AE_DEFAULT_KERNEL_TIMER fetched/build.ninja &&
        [ "$(AE_TIMER=list fetched/ae-describe)" = 'epoll list precise' ] &&
        version_macros_are_the_projects fetched/_deps/aetimers-build/include
}

cmake_takes_a_checkout_and_options() {
    cp -R source 'a [copy]' && export AE_TIMER=typo &&
        cmake_builds added -DCHECKOUT="$scratch/a [copy]" -DBUILD_SHARED_LIBS=ON \
            -DAETIMERS_TIMER=heap -DAETIMERS_POLLER=select -DAETIMERS_CLOCK=cached \
            -DAETIMERS_ENVIRONMENT=OFF -DAETIMERS_TRACE=OFF -DAETIMERS_GRANULARITY=50000000 \
            -DAETIMERS_KERNEL_TIMER=ON && grep -q AE_DEFAULT_KERNEL_TIMER added/build.ninja &&
        [ "$(added/ae-describe)" = 'select heap cached' ] &&
        added/ae-configured | grep 'no recorder, coarse' &&
        nm --dynamic --defined-only --format=just-symbols added/aetimers/libaetimers.so.1 |
        sort | diff declared -
}

cmake_refuses_a_mistyped_option() {
    ! cmake_builds mistyped-cmake -DCHECKOUT="$scratch/source" -DAETIMERS_TIMER=typo >refusal 2>&1 &&
        grep 'AETIMERS_TIMER is "typo"' refusal
}

check 'CMake builds it from a git URL' cmake_fetches_a_git_url
check 'CMake builds it from a checkout, with options' cmake_takes_a_checkout_and_options
check 'CMake refuses a mistyped option' cmake_refuses_a_mistyped_option
