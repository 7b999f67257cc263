// Linked into the released prebuilds. libc++ would bring a demangler, half the size of each file,
// only to spell the type of an uncaught exception. Without one it prints the mangled name.

#include <stddef.h>

extern "C" char* __cxa_demangle(const char*, char*, size_t*, int* status) {
  constexpr int kNotDemangled = -2;
  if (status) *status = kNotDemangled;
  return nullptr;
}
