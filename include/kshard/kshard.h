// kshard from C. Link `kshard::c`, or take the flags of `pkg-config kshard`.
//
// Results come first, and are written only on success. Options come last, in a struct that may be NULL: set its `size`
// to its `sizeof`, and leave zero what is to have its default. Indices and axes count from 0. Only the thread that
// called `kshard_init` calls the others.
#ifndef KSHARD_H
#define KSHARD_H

#include <kshard/c/array.h>
#include <kshard/c/core.h>
#include <kshard/c/fft.h>
#include <kshard/c/halo.h>
#include <kshard/c/io.h>
#include <kshard/c/linalg.h>

#endif
