// This header is included first in every file. glibc 2.34 moved these functions and gave them a new symbol version,
// which the linker would pick by default. Binding to their original version lets a library that was built on a new
// system load on any system with glibc 2.17 or later.
#pragma once

#ifndef FL_SANITIZED
__asm__(".symver dladdr,dladdr@GLIBC_2.2.5");
__asm__(".symver dlclose,dlclose@GLIBC_2.2.5");
__asm__(".symver dlerror,dlerror@GLIBC_2.2.5");
__asm__(".symver dlopen,dlopen@GLIBC_2.2.5");
__asm__(".symver dlvsym,dlvsym@GLIBC_2.2.5");
#endif

#define EXPORTED __attribute__((visibility("default")))
