#!/bin/sh
# Stands in for $REAL_COMPILER under `cargo freia c++`.
case "$*" in
*opencv-helpers.c*)
    # A helper that differs from OpenCV on its sample would quietly be left out. Less work is shared
    # among threads than usual, so that the largest image can be small.
    exec $REAL_COMPILER "$@" -DCV_REPORTS_DIFFERENCES -DFR_BAND_WORK=32768 $HELPER_FLAGS
    ;;
*"cases.cpp -c -o cases.o"*)
    # This is the file as written, which need not be compiled once more.
    $REAL_COMPILER "$@" && cp cases.o plain.o
    ;;
*) exec $REAL_COMPILER "$@" ;;
esac
